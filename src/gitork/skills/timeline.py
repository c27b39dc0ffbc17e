"""How a skill scored from version to version, and what each record changed."""

from dataclasses import dataclass

from gitork.ledger.read import Ledger
from gitork.ledger.records import Recheck, Record, Rule, Verdict
from gitork.skills.context import InContext
from gitork.skills.diff import patch_in_context
from gitork.skills.history import HistoryStep


@dataclass(frozen=True)
class Milestone:
    """One step of a skill's history, with the score of its content."""

    step: HistoryStep
    score: float | None  # on the holdout that was sealed at the time


def timeline(ledger: Ledger, steps: list[HistoryStep]) -> list[Milestone]:
    """The steps with their scores, oldest first.

    A score is from a full pass, since an early stop read only some cases. A version that no
    verdict measured has the score of its first recheck.
    """
    scores: dict[tuple[str | None, str | None], float | None] = {}
    records = list(ledger.records(steps[0].record.skill)) if steps else []
    for record in records:
        if isinstance(record, Verdict) and record.cases and record.graded_n == record.holdout_n:
            scores.setdefault((record.seal, record.ran_against.content), record.champion_score)
            if record.content:
                scores.setdefault((record.seal, record.content), record.challenger_score)
    for record in reversed(records):
        if isinstance(record, Recheck):
            scores.setdefault((record.seal, record.champion_content), record.score)

    def score(record: Record) -> float | None:
        if isinstance(record, Verdict):
            return record.challenger_score
        return scores.get((record.seal, record.content))

    return [Milestone(step, score(step.record)) for step in reversed(steps)]


def rechecks_of(ledger: Ledger, name: str) -> list[Recheck]:
    """The skill's rechecks, oldest first."""
    rechecks = (record for record in ledger.records(name) if isinstance(record, Recheck))
    return sorted(rechecks, key=lambda record: record.created_at)


def patch_of(ledger: Ledger, record: Record, *, holdout_text: bool = False) -> str | None:
    """What the record changed or tried. None where this clone lacks a side, or must not show it."""
    if isinstance(record, Verdict):
        if record.rule is Rule.LEAK and not holdout_text:
            return None
        contents = [record.champion_content, record.graded_content]
        contexts = [record.ran_against.context, record.context]
    elif record.content and (before := ledger.get(record.replaces)) and before.content:
        contents = [before.content, record.content]
        contexts = [before.context, record.context]
    else:
        return ""
    objects = ledger.repo.objects
    if not all(objects.has(each) and each not in ledger.erased for each in contents):
        return None
    if not all(context and objects.has(context) for context in contexts):
        contexts = [None, None]
    old, new = (
        InContext(objects.tree(content), objects.tree(context) if context else objects.tree())
        for content, context in zip(contents, contexts, strict=True)
    )
    return patch_in_context(ledger.repo, old, new)
