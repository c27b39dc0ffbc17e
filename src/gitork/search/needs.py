"""How the search asks for runs and drafts, and what it gives back.

Like a rule, the search is a generator, so it calls nothing itself. Given the same answers it asks
the same again, which is how it resumes from the cache.
"""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from gitork.search.edits import Edit, Files


class Mark(NamedTuple):
    """How a run did on one thing that its case is graded by."""

    requirement: str
    score: float  # from 0 to 1
    reason: str = ""


class Graded(NamedTuple):
    """A run, as the search sees it."""

    score: float  # from 0 to 1
    marks: Sequence[Mark]
    output: str = ""


class Failure(NamedTuple):
    """A requirement that a run missed."""

    case: int
    requirement: str
    reason: str
    output: str


class RunsWanted(NamedTuple):
    """Cases, each with the text to run it on. The answer has a `Graded` for each, or None.

    It is shorter if runs that had to be made again have used up the budget.
    """

    runs: list[tuple[int, Files]]


class DraftsWanted(NamedTuple):
    """A draft for each list of failures. The answer has the revised files of each."""

    files: Files
    failures: list[list[Failure]]


Result = TypeVar("Result")
Searching = Generator[RunsWanted | DraftsWanted, Any, Result]


class Scored(NamedTuple):
    """A requirement's scores in some runs."""

    total: float
    runs: int


class Mended(NamedTuple):
    """The failure that an edit was seen to mend."""

    failure: Failure
    without: Scored
    with_it: Scored


@dataclass(frozen=True)
class Found:
    """What a search ended with. No fresh run has confirmed it yet."""

    files: Files
    kept: dict[Edit, Mended | None]  # None for text that was taken out since nothing needs it
    runs: int
    drafts: int
    edits_tried: int
    why_stopped: str = ""  # if it stopped before its budget was spent
