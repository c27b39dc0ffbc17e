"""Rechecks as a table of skills by models, for the terminal, Markdown and HTML."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rich.text import Text

from gitork.errors import OrkError
from gitork.gate.recheck import RecheckPlan, Unmeasured
from gitork.gate.recheck_all import Measured, Rechecks, has_fallen, is_unclear
from gitork.ledger import messages
from gitork.ledger.records import BackendUsed, Recheck, Trend
from gitork.skills.layout import Skill
from gitork.text import count, one_line, shell_word, some
from gitork.views.changes import describe_backends, describe_calls
from gitork.views.markdown import escaped, markdown_table
from gitork.views.records import COLOURS, Tone, tone_of
from gitork.views.sheet import Sheet, record_sheet
from gitork.views.terminal import command, lines, say, styled, table

FIGURES = ("score", "lift", "change")
_WIDTH = 6  # of a figure
_MOST_ROWS = 200  # GitHub refuses a comment of more than 65,536 characters
_MOST_NOTES = 50


class Cell(NamedTuple):
    """One skill on one model."""

    figures: tuple[str, ...] = ("", "", "")
    remark: str = ""
    tone: Tone = "plain"


class Matrix(NamedTuple):
    """A row for each skill, with a cell for each model."""

    models: list[str]
    rows: dict[str, list[Cell]]


def matrix_of(results: Sequence[Measured]) -> Matrix:
    answered = [each.runner for each in results if each.runner.models]

    def runner_of(result: Measured) -> BackendUsed:
        """One that never answered goes in the column that its runner has for the other skills."""
        alike = (each for each in answered if each.spec_key == result.runner.spec_key)
        return result.runner if result.runner.models else next(alike, result.runner)

    def column(runner: BackendUsed) -> object:
        return runner.backend, runner.model_key

    runners = {column(runner): runner for runner in map(runner_of, results)}
    cells = {(each.skill, column(runner_of(each))): _cell(each) for each in results}
    rows = {
        skill: [cells.get((skill, key), Cell()) for key in runners]
        for skill in dict.fromkeys(each.skill for each in results)
    }
    return Matrix(model_titles(list(runners.values())), rows)


def model_titles(runners: Sequence[BackendUsed]) -> list[str]:
    """Two commands can have one name. Then the end of each fingerprint tells them apart."""
    names = list(map(messages.model_of, runners))
    repeated = {name for name, times in Counter(names).items() if times > 1}
    return [
        f"{name} ({runner.fingerprint[-6:]})" if name in repeated else name
        for name, runner in zip(names, runners, strict=True)
    ]


def show_rechecks(results: Sequence[Measured]) -> None:
    if not results:
        return
    matrix = matrix_of(results)
    header = ["\nskill", *(f"{model}\n{_spaced(FIGURES)}" for model in matrix.models)]
    rows: list[list[str | Text]] = [
        [skill, *(styled(f"{_spaced(c.figures)}  {c.remark}", COLOURS[c.tone]) for c in cells)]
        for skill, cells in matrix.rows.items()
    ]
    table(header, rows)
    say()
    if notes := _notes(results):
        lines([*notes, ""])


def show_next_steps(rechecks: Rechecks) -> None:
    if not (fallen := rechecks.fallen()):
        return
    say("A fall is reported until the skill is mended, or its lower score is accepted:")
    for (runner, judge), skills in fallen.items():
        words = ["git", "ork", "recheck", *skills]
        for option, spec in (("--runner", runner), ("--judge", judge)):
            if spec:
                words += [option, spec]
        command(" ".join(map(shell_word, [*words, "--accept", "-m", "REASON"])), "  ")
    say()


def advice_on_unmeasured(rechecks: Rechecks) -> str | None:
    if any(each.needs_mending for each in rechecks.unmeasured):
        return (
            "Mend what stopped it, or it will stop in the same way again. Finished calls are kept."
        )
    if rechecks.can_continue:
        return "Run the same command to continue; finished calls are kept."
    if rechecks.unmeasured:
        return "Something that the champion needs may be missing here."
    return None


def recheck_comment(results: Sequence[Measured], errors: Mapping[Skill, OrkError]) -> str:
    matrix = matrix_of(results)
    fell = {each.skill for each in results if has_fallen(each)}
    parts = [f"### Recheck: {len(fell)} of {count(len(matrix.rows), 'skill')} fell\n"]
    if unknown := {each.skill for each in results if is_unclear(each)} - fell:
        parts.append(f"For {len(unknown)} of the others, it cannot tell.\n")
    if matrix.rows:
        header = ["skill"]
        for model in matrix.models:
            header += [escaped(model), *FIGURES[1:], ""]
        rows = [
            [skill, *(text for cell in cells for text in (*cell.figures, cell.remark))]
            for skill, cells in sorted(matrix.rows.items(), key=lambda row: row[0] not in fell)
        ]
        parts.append(markdown_table(header, rows[:_MOST_ROWS]))
        if len(rows) > _MOST_ROWS:
            parts.append(f"And {count(len(rows) - _MOST_ROWS, 'more skill')}.\n")
    notes = _notes(results) + [f"{skill.name}: {errors[skill].message}" for skill in sorted(errors)]
    if len(notes) > _MOST_NOTES:
        notes[_MOST_NOTES:] = [f"And {len(notes) - _MOST_NOTES} more."]
    if notes:
        parts.append("".join(f"- {escaped(note)}\n" for note in notes))
    return "\n".join(parts)


def recheck_sheets(results: Sequence[Measured]) -> list[Sheet]:
    return [
        record_sheet(each)
        if isinstance(each, Recheck)
        else Sheet(_subject(each), f"{_subject(each)}: unmeasured", each.reason, "open", [], True)
        for each in results
    ]


def describe_recheck(plan: RecheckPlan) -> str:
    calls, backends = plan.calls, describe_backends(plan.runner, plan.judge)
    what = f"{plan.skill}: v{plan.champion_version} on {count(plan.holdout_n, 'case')}"
    if not calls.most:
        return f"{what}, with {backends}, is done already."
    return f"{what}, with {backends}. {describe_calls(calls.fewest, calls.most, {}, {})}"


def _cell(result: Measured) -> Cell:
    if isinstance(result, Unmeasured):
        return Cell(("-", "-", "-"), "unmeasured", "open")
    changes = (result.lift, result.last.delta if result.last else None)
    figures = (
        f"{result.score:.2f}",
        *("-" if each is None else f"{each:+.2f}" for each in changes),
    )
    remarks = [] if result.trend in (Trend.FIRST, Trend.STEADY) else [str(result.trend)]
    if result.is_needed is False:
        remarks.append("no lift")
    return Cell(figures, ", ".join(remarks), tone_of(result))


def _notes(results: Sequence[Measured]) -> list[str]:
    """Why each did not simply hold, falls first. Skills that have the same reason share a line."""
    skills: dict[tuple[str, str], list[str]] = {}
    for result in sorted(results, key=has_fallen, reverse=True):
        if isinstance(result, Unmeasured) or result.trend is Trend.FIRST or _cell(result).remark:
            reason = one_line(result.reason)
            if isinstance(result, Recheck) and has_fallen(result):
                reason += f" `git ork show {result.short_id}` has the cases."
            skills.setdefault((_model_name(result), reason), []).append(result.skill)
    return [f"{some(names)} on {model}: {reason}" for (model, reason), names in skills.items()]


def _model_name(result: Measured) -> str:
    """Of what was asked for, if it is not certain what answered."""
    return (
        messages.model_of(result.runner) if isinstance(result, Recheck) else result.runner.backend
    )


def _subject(result: Measured) -> str:
    return f"{result.skill} on {_model_name(result)}"


def _spaced(figures: Sequence[str]) -> str:
    return " ".join(figure.rjust(_WIDTH) for figure in figures)
