"""`handoff`."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import click

from gitork.cli.common import json_option, on_terminal, print_json, seconds, tell
from gitork.cli.lessons import scan_aloud
from gitork.cli.protocol_options import (
    EXISTING_FILE,
    NEW_FILE,
    lang_option,
    memory_option,
    repo_if_any,
    set_option,
)
from gitork.errors import FileError, OrkError
from gitork.files import read_text, replace_file
from gitork.protocols.decisions.decision_set import DecisionSet
from gitork.protocols.forms import assigned, filled, template
from gitork.protocols.handoffs import batches, checking, drafting, follow_ups
from gitork.protocols.handoffs.agents import Executor
from gitork.protocols.handoffs.checking import HandoffFinding
from gitork.protocols.handoffs.papers import BRIEF_FIELDS, REPORT_FIELDS, Paper
from gitork.protocols.handoffs.running import report_path, run_brief
from gitork.repo.git import Repo
from gitork.text import printable
from gitork.translation import spoken_language, tr
from gitork.views import handoffs as views
from gitork.views.terminal import lines

_batch_option = click.option(
    "--batch/--no-batch",
    default=None,
    help="Whether the report needs a tally.  [default: what the brief's BATCH says]",
)


@click.group("handoff")
def handoff_command() -> None:
    """Write a brief for another agent, run it, and check its report."""


def _warn(path: Path, findings: Sequence[HandoffFinding]) -> None:
    for finding in findings:
        tell(
            tr(
                "warning: {message}",
                message=FileError(str(path), finding.line, finding.message).message,
            )
        )


def _as_json(findings: Sequence[HandoffFinding]) -> list[dict[str, object]]:
    return [{"rule": each.rule, "message": each.message, "line": each.line} for each in findings]


def _chosen(offers: list[str], yes: bool) -> list[str]:
    """The offers that the user lets into the brief.

    Lessons are private and a brief gets sent, so nothing goes in unasked.
    """
    if yes or not offers:
        return offers
    if on_terminal():
        question = tr("Put this in CONTEXT?")
        return [
            each
            for each in offers
            if click.confirm(printable(f"{each}\n{question}"), True, err=True)
        ]
    tell(
        "\n".join(
            [
                tr("Related, and not in the brief (--yes puts them in CONTEXT):"),
                *(f"- {each}" for each in offers),
            ]
        )
    )
    return []


def _batch_answer(values: dict[str, str], batch: bool | None, yes: bool) -> str:
    """The brief's BATCH field: as given, as answered on a terminal, or as its wording suggests."""
    if batch is None and (given := values.get("BATCH")):
        if batches.read_answer(given) is None:
            raise OrkError(tr("BATCH is {value}", value=given), tr("set it to yes or no"))
        return given
    if batch is None:
        suggested = batches.sounds_like_a_batch(
            values.get("OBJECTIVE", ""), values.get("INPUT", "")
        )
        if on_terminal() and not yes and values.get("OBJECTIVE"):
            question = tr("Is this batch work, whose report must account for every input?")
            batch = click.confirm(question, suggested, err=True)
        elif suggested:
            tell(
                tr("This sounds like batch work, so BATCH says yes. If it is not, write no there.")
            )
            batch = True
        else:
            return ""
    return batches.YES if batch else batches.NO


def _follow_ups(repo: Repo | None, report: Paper, memory_dir: Path | None) -> list[views.FollowUp]:
    found: list[views.FollowUp] = []
    try:
        if follow_ups.items_of(report, "LEARNING"):
            found += map(views.after_learning, follow_ups.learnings(report, scan_aloud(memory_dir)))
        if repo and follow_ups.items_of(report, "DECISIONS"):
            choices = follow_ups.choices(report, DecisionSet.in_work_tree(repo))
            found += map(views.after_choice, choices)
    except (OrkError, OSError) as error:  # the exit code is about the report
        tell(tr("warning: the lessons and decisions could not be searched: {error}", error=error))
    return found


def _tell_follow_ups(found: Sequence[views.FollowUp]) -> None:
    for each in found:
        tell(views.follow_up_lines(each))


@handoff_command.command()
@click.argument("objective", required=False)
@set_option
@click.option(
    "-o",
    "--out",
    type=NEW_FILE,
    metavar="PATH",
    help="Where to write it; - for stdout.  [default: handoffs/TASK_ID.md]",
)
@click.option("--report", is_flag=True, help="Write a report's form instead.")
@click.option(
    "--batch/--no-batch",
    default=None,
    help="Whether the report needs a tally.  [default: asked, or else guessed]",
)
@click.option("-y", "--yes", is_flag=True, help="Put every related decision and lesson in CONTEXT.")
@memory_option
@lang_option
def new(
    objective: str | None,
    assignments: tuple[str, ...],
    out: Path | None,
    report: bool,
    batch: bool | None,
    yes: bool,
    memory_dir: Path | None,
) -> None:
    """Write a brief, and print its path.

    The executor inherits no memory, so this offers the related decisions and lessons for CONTEXT.
    """
    repo = repo_if_any()
    folder = repo.root / drafting.FOLDER if repo else Path(drafting.FOLDER)
    if report:
        text = filled(
            template("REPORT.md", spoken_language()), assigned(assignments, REPORT_FIELDS)
        )
        out = out or Path("-")
    else:
        values = {"TASK_ID": drafting.new_task_id(folder)}
        values |= ({"OBJECTIVE": objective} if objective else {}) | assigned(
            assignments, BRIEF_FIELDS
        )
        if answer := _batch_answer(values, batch, yes):
            values["BATCH"] = answer
        out = out or Path(os.path.relpath(drafting.file_for(folder, values["TASK_ID"])))
        topic = values.get("OBJECTIVE", "")
        offers = drafting.related(repo, scan_aloud(memory_dir), topic) if topic else []
        text = drafting.brief_text(repo, spoken_language(), values, _chosen(offers, yes))
    if str(out) == "-":
        lines([text.rstrip("\n")])
    elif out.exists():
        raise FileError(str(out), None, tr("already exists"), tr("give --out another path"))
    else:
        replace_file(out, text)
        lines([str(out)])


@handoff_command.command()
@click.argument("file", type=EXISTING_FILE)
@click.option("--brief", type=EXISTING_FILE, help="The brief that the report FILE answers.")
@_batch_option
@click.option("--strict", is_flag=True, help="Exit 1 on a warning.")
@memory_option
@json_option
def check(
    file: Path,
    brief: Path | None,
    batch: bool | None,
    strict: bool,
    memory_dir: Path | None,
    as_json: bool,
) -> None:
    """Warn about what a brief or a report lacks.

    Warnings go to stderr, and change the exit code only with --strict. For a report, it also names
    the lessons to bump and the decisions to record.
    """
    repo = repo_if_any()
    paper, templates = Paper(read_text(file)), checking.known_templates(repo)
    brief = brief or checking.brief_beside(file)
    if is_report := bool(brief or paper.is_report):
        asked = Paper(read_text(brief)) if brief else None
        findings = checking.report_findings(paper, asked, templates, batch)
    else:
        findings = checking.brief_findings(paper, templates, batch)
    kind = "report" if is_report else "brief"
    _warn(file, findings)
    following = _follow_ups(repo, paper, memory_dir) if is_report else []
    if as_json:
        facts = {"ok": not findings, "kind": kind, "warnings": _as_json(findings)}
        print_json(facts | {"follow_ups": [each._asdict() for each in following]})
    else:
        if not findings and is_report:
            lines([tr("{file}: the report is in order.", file=file)])
        elif not findings:
            lines([tr("{file}: the brief is in order.", file=file)])
        _tell_follow_ups(following)
    sys.exit(1 if strict and checking.are_faults(findings) else 0)


@handoff_command.command()
@click.option("--prompt-file", type=EXISTING_FILE, required=True, help="The brief.")
@click.option(
    "--cwd",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    required=True,
    help="Where the agent works.",
)
@click.option(
    "--agent",
    type=click.Choice(["codex", "claude"]),
    default="codex",
    show_default=True,
    help="Who does the work.",
)
@click.option("--model", metavar="MODEL", help="The model.  [default: the agent's own]")
@click.option("--read-only", is_flag=True, help="The agent may not change files.")
@click.option(
    "--timeout",
    type=float,
    callback=seconds,
    metavar="SECONDS",
    help="Stop it after this long.",
)
@click.option(
    "--report",
    type=NEW_FILE,
    metavar="PATH",
    help="Where to save the report.  [default: BRIEF.report.md]",
)
@_batch_option
@click.option("--strict", is_flag=True, help="Treat warnings as errors.")
@memory_option
@json_option
def run(
    prompt_file: Path,
    cwd: Path,
    agent: Literal["codex", "claude"],
    model: str | None,
    read_only: bool,
    timeout: float | None,
    report: Path | None,
    batch: bool | None,
    strict: bool,
    memory_dir: Path | None,
    as_json: bool,
) -> None:
    """Give a brief to an agent, and save its report.

    Exits 0 for DONE, 1 for FAILED, 3 for PARTIAL, 4 for BLOCKED, and 5 when no valid report came.
    A brief with no TASK_ID is free-form: the agent's output and exit code are passed on.
    """
    repo = repo_if_any()
    brief, templates = Paper(read_text(prompt_file)), checking.known_templates(repo)
    if not brief.text.strip():
        raise FileError(str(prompt_file), None, tr("is empty"))
    findings = checking.brief_findings(brief, templates, batch)
    _warn(prompt_file, findings)
    if strict and checking.are_faults(findings):
        raise OrkError(
            tr("the brief was not sent"), tr("mend what is named above, or leave out --strict")
        )
    executor = Executor(
        agent, cwd, model, read_only, timeout, lambda data: click.echo(data, nl=False, err=True)
    )
    if not brief.is_structured_brief:
        if report or as_json:
            raise OrkError(
                tr("a free-form brief gets no report"), tr("give it a TASK_ID and an OBJECTIVE")
            )
        finished = executor.run(brief.text)
        click.echo(finished.stdout, nl=False)
        sys.exit(finished.status if finished.status >= 0 else 128 - finished.status)
    outcome = run_brief(executor, brief, report_path(prompt_file, report), templates, batch)
    code = outcome.exit_code(strict=strict)
    following = _follow_ups(repo, outcome.report, memory_dir)
    if as_json:
        facts = {"status": outcome.report.status, "exit_code": code, "path": str(outcome.path)}
        found = {"report": outcome.report.fields, "warnings": _as_json(outcome.findings)}
        print_json(facts | found | {"follow_ups": [each._asdict() for each in following]})
    else:
        lines([outcome.report.text.rstrip("\n")])
        _tell_follow_ups(following)
    _warn(outcome.path, outcome.findings)
    tell(tr("Saved the report as {path}.", path=outcome.path))
    sys.exit(code)
