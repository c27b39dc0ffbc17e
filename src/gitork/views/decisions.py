"""Decision records: as a list, one in full, as a lineage and as a graph."""

import re
import textwrap
from collections.abc import Sequence
from typing import Literal

from gitork.files import plain
from gitork.protocols.decisions.decision_set import Answer, DecisionSet
from gitork.protocols.decisions.record import FIELDS, DecisionRecord
from gitork.protocols.decisions.saving import Saved
from gitork.protocols.decisions.status import SUPERSEDED
from gitork.text import listed, one_line
from gitork.translation import tr
from gitork.views.terminal import columns, command, lines, say

Act = Literal["record", "amend", "renumber"]

_WIDEST_STATUS = 24


def decision_json(decisions: DecisionSet, record: DecisionRecord) -> dict[str, object]:
    return {
        "id": record.id,
        "path": record.path,
        "date": record.date and record.date.isoformat(),
        "status": record.status,
        "status_text": record.status_text,
        "partly_superseded": decisions.is_partly_superseded(record),
        "summary": record.summary,
        "supersedes": [each.id for each in decisions.predecessors(record)],
        "superseded_by": [each.id for each in decisions.successors(record)],
        "assumptions": record.field("ASSUMPTIONS"),
    }


def full_json(decisions: DecisionSet, record: DecisionRecord) -> dict[str, object]:
    fields = {name: record.field(name) for name in FIELDS} | record.other_fields()
    in_force = [each.id for each in decisions.in_force(record)]
    return decision_json(decisions, record) | {"in_force": in_force, "fields": fields}


def _facts(decisions: DecisionSet, record: DecisionRecord) -> list[str]:
    status = tr("PARTLY SUPERSEDED") if decisions.is_partly_superseded(record) else record.status
    # A status may be a whole sentence, which would push every summary off the screen.
    status = textwrap.shorten(status, _WIDEST_STATUS, placeholder="…")
    return [decisions.name_of(record), str(record.date or "-"), status or "-"]


def show_decisions(decisions: DecisionSet, records: Sequence[DecisionRecord]) -> None:
    def row(record: DecisionRecord) -> list[str]:
        return [*_facts(decisions, record), record.summary]

    if records:
        columns([tr("id"), tr("date"), tr("status"), tr("summary")], map(row, records))
    elif not decisions.records:
        command("git ork decision new TITLE", tr("No decisions yet. Record one: "))


def show_answers(answers: Sequence[Answer]) -> None:
    for record, through in answers:
        facts = ", ".join(filter(None, [record.status, str(record.date or "")]))
        say(f"{record.id} ({facts}): {record.summary}", "bold")
        details = {
            tr("Replaces"): "; ".join(f"{each.id} ({each.summary})" for each in through),
            tr("Decision"): record.field("DECISION"),
            tr("Assumptions"): record.field("ASSUMPTIONS"),
            tr("Revisit when"): record.field("REVISIT_TRIGGER"),
            tr("File"): record.path,
        }
        for label, text in details.items():
            if "\n" in text:
                lines([f"  {label}:", textwrap.indent(text, "    ")])
            elif text:
                lines([f"  {label}: {text}"])
        say()
    if not answers:
        say(tr("No decision matches."))


def show_decision(decisions: DecisionSet, record: DecisionRecord) -> None:
    if decisions.successors(record):
        current = "; ".join(f"{each.id} ({each.summary})" for each in decisions.in_force(record))
        say(tr("Superseded. Now in force: {records}", records=current or tr("none")), "yellow")
        say()
    lines([plain(record.text).rstrip()])


def show_lineage(decisions: DecisionSet, records: Sequence[DecisionRecord]) -> None:
    def row(record: DecisionRecord) -> list[str]:
        replaced = ", ".join(map(decisions.name_of, decisions.predecessors(record)))
        return [*_facts(decisions, record), replaced or "-", record.summary]

    if records:
        columns(
            [tr("id"), tr("date"), tr("status"), tr("supersedes"), tr("summary")], map(row, records)
        )
    else:
        show_decisions(decisions, records)


def mermaid(decisions: DecisionSet, records: Sequence[DecisionRecord]) -> str:
    nodes = {r.path: re.sub(r"\W", "_", decisions.name_of(r)) for r in records}
    graph = ["flowchart LR"]
    for record in records:
        label = re.sub(r'["#&<>`]', lambda c: f"#{ord(c[0])};", f"{record.id}: {record.summary}")
        style = ":::old" if record.status == SUPERSEDED else ""
        graph.append(f'    {nodes[record.path]}["{label}"]{style}')
    for old, new, partial in decisions.supersessions:
        if old.path in nodes and new.path in nodes:
            graph.append(f"    {nodes[old.path]} {'-.->' if partial else '-->'} {nodes[new.path]}")
    return "\n".join([*graph, "    classDef old stroke-dasharray: 4 4"])


def verdict(errors: int, warnings: int) -> str:
    return listed(
        [
            tr("1 error") if errors == 1 else tr("{number} errors", number=errors),
            tr("1 warning") if warnings == 1 else tr("{number} warnings", number=warnings),
        ]
    )


def show_saved(saved: Saved, act: Act) -> None:
    first, *others = saved.records
    headlines = {
        "record": tr("Recorded {id}: {summary}", id=first.id, summary=first.summary),
        "amend": tr("Amended {id}: {summary}", id=first.id, summary=first.summary),
        "renumber": tr("Renumbered to {id}: {summary}", id=first.id, summary=first.summary),
    }
    say(headlines[act], "bold green")
    lines(f"  {one_line(each.path)} ({each.status})" for each in (first, *others))
    say(
        tr("Committed as {commit}.", commit=saved.commit[:12])
        if saved.commit
        else tr("Staged, and not committed.")
    )
