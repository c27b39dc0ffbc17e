"""Edits that are committed while the pin still names the champion before them.

A pull request need not carry a pin, so such an edit may have a verdict in the ledger all the same.
"""

from contextlib import suppress

from gitork.errors import NotFetched
from gitork.gate.wins import fault_in_win, still_counts
from gitork.ledger.records import Decision, Kind, Record, Verdict
from gitork.ledger.signatures import unsigned
from gitork.skills.content import differs
from gitork.skills.context import InContext, committed_context, context_id, context_id_of
from gitork.skills.state import SkillState


def committed_edit(state: SkillState) -> InContext | None:
    """The sealed skill as its branch has it, unless that is its champion."""
    if not (state.pin and state.current):
        return None
    edit = InContext(state.committed, committed_context(state))
    if differs(edit.content, state.pin.content):
        return edit
    with suppress(NotFetched):
        if context_id(edit.context, state.seal) == context_id_of(state, state.current):
            return None
    return edit


def last_verdict_on(state: SkillState, edit: InContext) -> Verdict | None:
    """The ledger's last word on exactly this edit, against the branch's champion and seal.

    One that promotes has been recomputed. An inconclusive one counts only while there is no other.
    """
    champion = state.lineage[0]
    verdicts = [
        verdict
        for verdict in state.ledger.verdicts(state.skill.name)
        if verdict.champion_content == champion.content
        and is_about(state, edit, verdict, verdict.graded_content)
    ]
    distrusted = unsigned(state.ledger, verdicts)
    verdicts = [verdict for verdict in verdicts if verdict not in distrusted]
    for verdict in verdicts:
        if verdict.decision is Decision.REJECTED:
            return verdict
        if still_counts(verdict) and not fault_in_win(verdict, state.lineage):
            return verdict
    return next((each for each in verdicts if each.decision is Decision.INCONCLUSIVE), None)


def passing_verdict(state: SkillState, edit: InContext) -> Verdict | None:
    verdict = last_verdict_on(state, edit)
    return verdict if verdict and verdict.decision is Decision.PROMOTED else None


def approval_of(state: SkillState, edit: InContext) -> Record | None:
    """The record that a maintainer's label let exactly this edit in, as a waiver.

    It ends when the label is taken off, and is used up once the edit has been the champion.
    """
    in_effect = {record.id for record in state.lineage}
    records = [
        record
        for record in state.ledger.records(state.skill.name)
        if (record.kind == Kind.APPROVAL or record.id in in_effect)
        and is_about(state, edit, record, record.content)
    ]
    distrusted = unsigned(state.ledger, records)
    last = next((record for record in records if record not in distrusted), None)
    return last if last and last.kind == Kind.APPROVAL and last.waiver else None


def is_about(state: SkillState, edit: InContext, record: Record, content: str | None) -> bool:
    """Whether a record that names this content is about exactly this edit, under this seal."""
    return record.seal == state.lineage[0].seal and is_about_the_text(state, edit, record, content)


def is_about_the_text(
    state: SkillState, edit: InContext, record: Record, content: str | None
) -> bool:
    """The same, under whatever seal."""
    return record.context == context_id(edit.context, state.seal) and (
        edit.content.id == record.content or not differs(edit.content, content)
    )
