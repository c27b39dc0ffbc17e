"""Records, one in full or many in a table."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from gitork.ledger import messages
from gitork.ledger.records import Decision, DimensionResult, Kind, Recheck, Record, Trend, Verdict
from gitork.skills.history import HistoryStep
from gitork.skills.summaries import Summary
from gitork.tally import Tally
from gitork.text import one_line, shell_word
from gitork.translation import chosen_language
from gitork.views.accounting import accounting_line
from gitork.views.terminal import Cell, command, say, styled, table

Tone = Literal["good", "bad", "open", "plain"]

_OF_DECISION: dict[Decision, Tone] = {
    Decision.PROMOTED: "good",
    Decision.REJECTED: "bad",
    Decision.INCONCLUSIVE: "open",
}
_OF_TREND: dict[Trend, Tone] = {Trend.FELL: "bad", Trend.ROSE: "good"}
COLOURS = {"good": "green", "bad": "red", "open": "yellow", "plain": ""}


def show_record(record: Record, *, with_origin: bool = False) -> None:
    say(messages.subject(record), f"bold {_colour(record)}")
    if record.shown_reason:
        say(one_line(record.shown_reason))
    if isinstance(record, Verdict) and record.per_dimension:
        say()
        rows = dimension_cells(record.per_dimension)
        table(["dimension", "champion", "challenger", "gain"], rows, numeric=(1, 2, 3))
    lines = [("Record", record.short_id), *messages.facts(record, chosen_language())]
    if with_origin:
        lines[1:1] = [("Made", f"{_local_time(record):%Y-%m-%d %H:%M} by {record.author}")]
    say()
    show_facts(lines)


def show_facts(facts: Iterable[tuple[str, str]]) -> None:
    table(["", ""], [(styled(label, "dim"), text) for label, text in facts])


def show_log(records: Iterable[Record]) -> None:
    rows = [
        (
            record.short_id,
            _date(record),
            record.skill,
            styled(messages.headline(record), _colour(record)) + styled(_why(record)),
        )
        for record in records
    ]
    if rows:
        table(["record", "date", "skill", "what happened"], rows)
    else:
        say("No records yet.")


def show_history(name: str, steps: list[HistoryStep]) -> None:
    if not steps:
        command(f"git ork release {shell_word(name)} -m baseline", "No versions yet. Make one: ")
        return
    rows = []
    for step in steps:
        marks = ["waiver"] if step.record.waiver else []
        if not step.on_this_branch:
            marks.append("not on this branch")
        if step.lacks_content:
            marks.append(f"content {step.lacks_content}")
        record = step.record
        detail = record.shown_reason
        if isinstance(record, Verdict):
            detail = messages.score_change(record)
        rows.append(
            (
                styled(
                    f"{'*' if step.current else ' '} v{step.label}", "bold" if step.current else ""
                ),
                _date(record),
                record.short_id,
                messages.how(record),
                styled("".join(f"[{mark}] " for mark in marks), "yellow")
                + styled(one_line(detail)),
            )
        )
    table(["  version", "date", "record", "how", "why"], rows)


def show_skills(skills: list[Summary]) -> None:
    if not skills:
        say("No skills here. A skill is a folder with a SKILL.md in it.")
        command("git ork demo", "To see the gate at work: ")
        return
    rows = [
        (
            skill.name,
            f"v{skill.version}" if skill.version else "-",
            _holdout_state(skill),
            _remark(skill),
            skill.path,
        )
        for skill in skills
    ]
    table(["skill", "version", "holdout", "state", "path"], rows)
    sealed = sum(skill.sealed for skill in skills)
    say()
    say(accounting_line(Tally(len(skills), {"sealed": sealed}, remainder_label="not sealed")))
    if step := _next_step(skills):
        command(step, "Next: ")


def tone_of(record: Record) -> Tone:
    if isinstance(record, Recheck):
        return _OF_TREND.get(record.trend, "plain")
    return _OF_DECISION[record.decision] if isinstance(record, Verdict) else "plain"


def dimension_cells(dimensions: dict[str, DimensionResult]) -> list[tuple[str, str, str, str]]:
    return [
        (one_line(name), f"{each.champion:.2f}", f"{each.challenger:.2f}", f"{each.delta:+.2f}")
        for name, each in dimensions.items()
    ]


def _why(record: Record) -> str:
    """What follows a headline. A verdict's has its scores already."""
    return f": {one_line(record.reason)}" if record.reason and record.kind != Kind.VERDICT else ""


def _remark(skill: Summary) -> Cell:
    if skill.problem:
        return styled(skill.problem, "red")
    return "edited" if skill.edited else ""


def _holdout_state(skill: Summary) -> str:
    if skill.sealed:
        return f"{skill.cases} sealed" if skill.cases else "sealed"
    return "not sealed" if skill.has_holdout else "-"


def _next_step(skills: list[Summary]) -> str | None:
    for skill in skills:
        if skill.sealed and skill.edited:
            return f"git ork promote {shell_word(skill.name)}"
    for skill in skills:
        if skill.has_holdout and not skill.sealed and not skill.retired:
            return f"git ork seal {shell_word(skill.name)}"
    return None if any(skill.version for skill in skills) else "git ork release --all -m baseline"


def _colour(record: Record) -> str:
    return COLOURS[tone_of(record)]


def _local_time(record: Record) -> datetime:
    return datetime.fromisoformat(record.created_at).astimezone()


def _date(record: Record) -> str:
    return f"{_local_time(record):%Y-%m-%d}"
