"""How a skill scored from version to version."""

from dataclasses import dataclass

from gitork.ledger.read import Ledger
from gitork.ledger.records import Recheck, Record, Verdict
from gitork.skills.history import HistoryStep

_Scores = dict[tuple[str | None, str | None], float | None]  # by seal and content


@dataclass(frozen=True)
class Milestone:
    """One step of a skill's history, with the score of its content."""

    step: HistoryStep
    score: float | None  # on the holdout that was sealed at the time


def timeline(ledger: Ledger, steps: list[HistoryStep]) -> list[Milestone]:
    """The steps of one skill with their scores, oldest first."""
    scores = _measured(ledger, steps[0].record.skill) if steps else {}
    return [Milestone(step, _score(step.record, scores)) for step in reversed(steps)]


def score_of(ledger: Ledger, record: Record) -> float | None:
    """The score of the version that a record put into effect."""
    return _score(record, _measured(ledger, record.skill))


def _score(record: Record, scores: _Scores) -> float | None:
    if isinstance(record, Verdict):
        return record.challenger_score
    return scores.get((record.seal, record.content))


def _measured(ledger: Ledger, name: str) -> _Scores:
    """The scores from full passes, since an early stop read only some cases.

    A version that no verdict measured has the score of its first recheck.
    """
    scores: _Scores = {}
    records = list(ledger.records(name))
    for record in records:
        if isinstance(record, Verdict) and record.cases and record.graded_n == record.holdout_n:
            scores.setdefault((record.seal, record.ran_against.content), record.champion_score)
            if record.content:
                scores.setdefault((record.seal, record.content), record.challenger_score)
    for record in reversed(records):
        if isinstance(record, Recheck):
            scores.setdefault((record.seal, record.champion_content), record.score)
    return scores


def rechecks_of(ledger: Ledger, name: str) -> list[Recheck]:
    """The skill's rechecks, oldest first."""
    rechecks = (record for record in ledger.records(name) if isinstance(record, Recheck))
    return sorted(rechecks, key=lambda record: record.created_at)
