"""`learn`."""

from pathlib import Path

import click

from gitork.cli.common import json_option, on_terminal, print_json, tell
from gitork.cli.protocol_options import (
    NEW_FILE,
    lang_option,
    memory_option,
    memory_words,
    repo_if_any,
)
from gitork.errors import OrkError
from gitork.protocols.lessons import counting
from gitork.protocols.lessons.destinations import DestinationKind
from gitork.protocols.lessons.lesson import LessonStage
from gitork.protocols.lessons.memory import Scan, find_memory, memory_folders, scan
from gitork.text import printable, shell_word
from gitork.translation import tr
from gitork.views.lessons import lesson_json, show_bump, show_lessons, show_progress, show_similar
from gitork.views.terminal import lines


def _question(stage: LessonStage, target: str) -> str:
    return {
        LessonStage.IMPLEMENT: tr("does {target} now hold the lesson?", target=target),
        LessonStage.TEST: tr("did you try the mistake, and see it stopped?"),
        LessonStage.REVIEW: tr("has someone read the change?"),
        LessonStage.ACTIVATE: tr("is it in effect for everyone who needs it?"),
    }[stage]


@click.group("learn")
def learn_command() -> None:
    """Count repeated lessons in an agent's memory, and turn them into mechanisms."""


def _folders(memory_dir: Path | None) -> list[Path]:
    return [memory_dir] if memory_dir else memory_folders(repo_if_any())


def scan_aloud(memory_dir: Path | None) -> Scan:
    found = scan(*_folders(memory_dir))
    for error in found.unparsable:
        tell(tr("warning: {message}", message=error.message))
    return found


def _end(found: Scan, results: list[dict[str, object]] | None) -> None:
    """Ends a scan's output with its tally. Beside JSON, that goes to stderr."""
    if not any(folder.exists() for folder in found.folders):
        tell(
            tr(
                "There is no memory folder {folder}. Name another with --memory-dir.",
                folder=found.folders[0],
            )
        )
    if results is None:
        lines([found.tally.line()])
    else:
        broken = [error.message for error in found.unparsable]
        print_json({"lessons": results, **found.tally.as_json(), "problems": broken})
        tell(found.tally.line())


@learn_command.command("list")
@memory_option
@lang_option
@json_option
def list_lessons(memory_dir: Path | None, as_json: bool) -> None:
    """List the lessons, most urgent first."""
    found = scan_aloud(memory_dir)
    if not as_json:
        show_lessons(found.lessons)
    _end(found, list(map(lesson_json, found.lessons)) if as_json else None)


@learn_command.command()
@click.argument("file")
@click.option("--critical", is_flag=True, help="Mark it critical, which makes it due at once.")
@click.option("--dry", "--dry-run", is_flag=True, help="Show the change, and write nothing.")
@memory_option
@json_option
def bump(file: str, critical: bool, dry: bool, memory_dir: Path | None, as_json: bool) -> None:
    """Count a lesson once more. At 3 it is due.

    FILE is a path, or a memory's name. Critical lessons are about data loss, a failed backup,
    security, permissions, a wrong send, an irreversible act or lost money.
    """
    edit = counting.bump(find_memory(_folders(memory_dir), file), critical=critical, dry=dry)
    if as_json:
        print_json(lesson_json(edit.after) | {"dry": dry})
    else:
        show_bump(edit, shell_word(file) + memory_words(memory_dir), dry=dry)


@learn_command.command()
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@click.option(
    "-n",
    "--max-count",
    type=click.IntRange(min=1),
    default=5,
    show_default=True,
    metavar="N",
    help="The most to show.",
)
@memory_option
@lang_option
@json_option
def similar(
    words: tuple[str, ...],
    max_count: int,
    memory_dir: Path | None,
    as_json: bool,
) -> None:
    """Find a lesson to bump before you write a new one."""
    found = scan_aloud(memory_dir)
    matches = counting.similar(found, " ".join(words))[:max_count]
    if not as_json:
        show_similar(found, matches)
    scored = [lesson_json(lesson) | {"score": round(score, 3)} for lesson, score in matches]
    _end(found, scored if as_json else None)


@learn_command.command()
@click.option("--out", type=NEW_FILE, metavar="PATH", help="Also write the queue to this file.")
@memory_option
@lang_option
@json_option
def queue(out: Path | None, memory_dir: Path | None, as_json: bool) -> None:
    """List the lessons that are due.

    Those are critical, counted 3 times, or back after their promotion.
    """
    found = scan_aloud(memory_dir)
    if out:
        counting.save_queue(found, out)
    if not as_json:
        lines(counting.queue_lines(found))
    goals = [lesson_json(each) | {"goal": counting.goal(each)} for each in counting.due(found)]
    _end(found, goals if as_json else None)


@learn_command.command()
@click.argument("file")
@click.option("--to", "wanted", metavar="PATH|SKILL|TAG", help="Where the lesson goes.")
@click.option(
    "--kind",
    type=click.Choice(DestinationKind, case_sensitive=False),
    metavar="KIND",
    help=f"The kind, weakest first: {', '.join(DestinationKind)}.  [default: from the path]",
)
@click.option(
    "--done",
    type=click.Choice(LessonStage, case_sensitive=False),
    multiple=True,
    metavar="STAGE",
    help="This stage is done. Repeatable, in order.",
)
@click.option("-y", "--yes", is_flag=True, help="Every remaining stage is done.")
@memory_option
@json_option
def promote(
    file: str,
    wanted: str | None,
    kind: DestinationKind | None,
    done: tuple[LessonStage, ...],
    yes: bool,
    memory_dir: Path | None,
    as_json: bool,
) -> None:
    """Turn a lesson into a mechanism.

    Walks DESIGN, IMPLEMENT, TEST, REVIEW and ACTIVATE, and goes on from where it stopped. Only
    after the last is the lesson PROMOTED. Naming the destination with --to completes DESIGN.
    """
    from gitork.protocols.lessons.promotion import (
        LessonPromotion,  # loads the ledger, which is slow
    )

    promotion = LessonPromotion(
        repo_if_any(), find_memory(_folders(memory_dir), file), wanted, kind
    )
    next_stage, skill = promotion.stages_left[0], promotion.evolvable_skill

    def ask(stage: LessonStage) -> bool:
        question = _question(stage, promotion.destination.target)
        return click.confirm(printable(f"{stage}: {question}"), err=True)

    if yes or done:
        promotion.complete(promotion.stages_left if yes else done)
    elif on_terminal() and not skill:
        promotion.walk(ask)
    elif wanted or skill:
        promotion.complete([])
    else:
        raise OrkError(
            tr("cannot ask without a terminal"),
            tr("pass --done {stage} if it is done", stage=next_stage),
        )
    if as_json:
        print_json(lesson_json(promotion.lesson))
    else:
        show_progress(promotion.lesson, shell_word(file), memory_words(memory_dir), skill)
