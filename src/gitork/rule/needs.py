"""How a rule asks for runs.

A rule is a generator. It yields a `Need`, is sent the scores, and in the end returns its result.
So it calls nothing itself, and the same code serves a bake-off, a simulation and `verify`.
"""

from collections.abc import Callable, Generator, Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple, TypeVar

from gitork.ledger.records import CaseScores


class RunKind(Enum):
    """Which runs will do."""

    PAIRED = auto()  # both sides', made side by side. Only these can promote.
    ANY_AGE = auto()  # both sides', from the cache if it has them
    CHAMPION = auto()  # the champion's alone, of any age


class Need(NamedTuple):
    """The runs that a rule must see before it goes on. Cases are named by their position."""

    cases: Sequence[int]
    kind: RunKind
    runs: int = 1
    upcoming: Iterable[tuple[int, RunKind]] = ()  # what it would ask for next, in order
    likely: int = 0  # how many of those are worth starting now


Result = TypeVar("Result")
Deliberation = Generator[Need, list[CaseScores], Result]


def every_case(total: int, runs: int) -> Deliberation[list[CaseScores]]:
    """The rule of a bake-off that never stops early and never asks for more."""
    return (yield Need(range(total), RunKind.ANY_AGE, runs))


def follow(rule: Deliberation[Result], meet: Callable[[Need], list[CaseScores]]) -> Result:
    """Gives the rule what it needs until it has its result."""
    try:
        need = next(rule)
        while True:
            need = rule.send(meet(need))
    except StopIteration as finished:
        result: Result = finished.value
        return result


def replay(rule: Deliberation[Result], cases: Sequence[CaseScores]) -> Result | None:
    """The rule's result on recorded scores, or None if it needs more than they hold."""

    def recorded(need: Need) -> list[CaseScores]:
        return [_first_runs(cases[position], need.runs) for position in need.cases]

    try:
        return follow(rule, recorded)
    except IndexError:
        return None


def _first_runs(case: CaseScores, runs: int) -> CaseScores:
    champion, challenger = (
        {name: [scores[run] for run in range(runs)] for name, scores in side.items()}
        for side in (case.champion, case.challenger)
    )
    own_failures = [each for each in case.own_failures or () if each.run <= runs]
    return CaseScores(case.id, champion, challenger, own_failures=own_failures)
