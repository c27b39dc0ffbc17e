"""What became of suggestions, by the ledger: rejected, applied, undone, or beaten in a bake-off."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

from gitork.ledger.read import Ledger, fetched_tips
from gitork.ledger.records import Decision, Kind, Record, Rejection, Verdict
from gitork.repo.git import Repo


class Event(NamedTuple):
    """One thing that happened to a suggestion. A rollback undoes it, and another may restore it."""

    what: Literal["rejected", "beaten", "applied", "undone", "restored"]
    suggestion: str
    path: str  # of the skill
    at: float


@dataclass
class Answers:
    """What became of one skill's suggestions, by their ids."""

    rejected: list[str] = field(default_factory=list)
    beaten: list[str] = field(default_factory=list)
    applied: dict[str, float] = field(default_factory=dict)  # those in effect, and when they came
    switches: dict[str, list[tuple[float, bool]]] = field(default_factory=dict)  # on or off

    @classmethod
    def after(cls, events: Iterable[Event]) -> "Answers":
        answers, last_applied = cls(), {}
        for what, suggestion, _, at in sorted(events, key=lambda event: event.at):
            if what == "rejected":
                answers.rejected.append(suggestion)
            elif what == "beaten":
                answers.beaten.append(suggestion)
            else:
                answers.switches.setdefault(suggestion, []).append((at, what != "undone"))
            if what == "applied":
                last_applied[suggestion] = at
        answers.applied = {
            suggestion: at
            for suggestion, at in last_applied.items()
            if answers.switches[suggestion][-1][1]
        }
        return answers

    def is_evidence(self, at: float, ids: Iterable[str]) -> bool:
        """Whether a use at this time says anything about a suggestion that has these ids.

        While it is applied, only later uses with it do. Once it is undone, those without it do.
        """
        answered = [each for each in ids if each in self.switches]
        if in_effect := [each for each in answered if each in self.applied]:
            return all(at > self.applied[each] and self._was_on(each, at) for each in in_effect)
        return not any(self._was_on(each, at) for each in answered)

    def _was_on(self, suggestion: str, at: float) -> bool:
        return next((on for when, on in self.switches[suggestion][::-1] if when < at), False)


def shared_ledger(repo: Repo) -> Ledger:
    """The ledger with what `git fetch` has brought.

    A teammate's rejection then holds even before a sync.
    """
    return Ledger(repo, also=fetched_tips(repo))


def read_events(ledger: Ledger) -> dict[str, list[Event]]:
    """By the skill's name."""
    by_skill: dict[str, list[Event]] = defaultdict(list)
    for record in ledger.about_suggestions():
        events, suggestion = by_skill[record.skill], record.suggestion or ""
        path, at = record.path, _time_of(record)
        if isinstance(record, Rejection):
            events += [Event("rejected", each, path, at) for each in (suggestion, *record.covers)]
        elif record.version:
            events.append(Event("applied", suggestion, path, at))
        elif isinstance(record, Verdict) and record.decision is Decision.REJECTED:
            events.append(Event("beaten", suggestion, path, at))
    for skill, events in by_skill.items():
        if any(event.what == "applied" for event in events):
            events += _returns(list(ledger.records(skill))[::-1])
    return dict(by_skill)


def _returns(oldest_first: list[Record]) -> list[Event]:
    """What returning to earlier content did to the suggestions that were applied."""
    held: dict[str | None, set[str]] = defaultdict(set)  # by the record that has them in effect
    events = []
    for record in (each for each in oldest_first if each.version):
        before = held[record.replaces]
        is_return = record.minted_by or record.kind == Kind.ROLLBACK
        now = held[record.minted_by] if is_return else before
        held[record.id] = now = now | {record.suggestion} if record.suggestion else now
        if is_return:
            path, at = record.path, _time_of(record)
            events += [Event("undone", each, path, at) for each in sorted(before - now)]
            events += [Event("restored", each, path, at) for each in sorted(now - before)]
    return events


def _time_of(record: Record) -> float:
    return datetime.fromisoformat(record.created_at).timestamp()
