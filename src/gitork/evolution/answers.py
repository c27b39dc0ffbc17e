"""What became of suggestions, by the ledger: rejected, applied, or beaten in a bake-off."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime

from gitork.ledger.read import Ledger, fetched_tips
from gitork.ledger.records import Decision, Rejection, Verdict
from gitork.repo.git import Repo


@dataclass
class Answers:
    """What became of one skill's suggestions, by their ids."""

    rejected: list[str] = field(default_factory=list)
    applied: dict[str, float] = field(default_factory=dict)  # when, the last time
    beaten: list[str] = field(default_factory=list)


def shared_ledger(repo: Repo) -> Ledger:
    """The ledger with what `git fetch` has brought.

    A teammate's rejection then holds even before a sync.
    """
    return Ledger(repo, also=fetched_tips(repo))


def read_answers(ledger: Ledger) -> dict[str, Answers]:
    by_skill: dict[str, Answers] = defaultdict(Answers)
    for record in ledger.about_suggestions():
        answers, suggestion = by_skill[record.skill], record.suggestion or ""
        if isinstance(record, Rejection):
            answers.rejected += [suggestion, *record.covers]
        elif record.version:
            when = datetime.fromisoformat(record.created_at).timestamp()
            answers.applied.setdefault(suggestion, when)
        elif isinstance(record, Verdict) and record.decision is Decision.REJECTED:
            answers.beaten.append(suggestion)
    return dict(by_skill)
