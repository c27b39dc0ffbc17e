"""How a rule asks for runs.

A rule is a generator. It yields a `Need`, is sent the scores, and in the end returns its result.
So it calls nothing itself, and the same code serves a bake-off, a simulation and `verify`.
"""

from collections.abc import Generator, Iterable, Sequence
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
