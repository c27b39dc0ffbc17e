"""How `improve` ended, and what it would do beforehand."""

from dataclasses import dataclass, field
from typing import Literal

from gitork.errors import INCOMPLETE, INTERRUPTED
from gitork.gate.compare import Compared
from gitork.ledger.records import CallTotals
from gitork.search.needs import Scored

FORMAT = "ork-improvement/1"

Finding = Literal[
    "improved", "shrunk", "nothing found", "not confirmed", "not written", "incomplete"
]


@dataclass(frozen=True)
class ImprovementPlan:
    """The most that `improve` would do and spend."""

    skill: str
    shrink: bool
    takes_text_out: bool  # if no case is seen to need it
    cases: int
    budget: int  # runs of the search
    confirmation_runs: int  # at most
    calls_per_run: float
    runner: str
    judge: str | None
    drafter: str | None
    evidence: list[str]  # from real use, as the drafter is sent it
    cost_per_call: float | None  # an estimate, in dollars
    routes: dict[str, str]  # by role


@dataclass(frozen=True)
class MendedFailure:
    """The failure that an edit was seen to mend, with its scores in the search, from 0 to 1."""

    case: str
    requirement: str
    reason: str
    without: Scored
    with_it: Scored


@dataclass(frozen=True)
class KeptEdit:
    """An edit that the search kept."""

    path: str
    old: str
    new: str
    mended: MendedFailure | None  # None for text that no practice case was seen to need

    def as_json(self) -> dict[str, object]:
        mended = self.mended and vars(self.mended) | {
            "without": self.mended.without._asdict(),
            "with_it": self.mended.with_it._asdict(),
        }
        return vars(self) | {"mended": mended}


@dataclass(frozen=True)
class Improved:
    """What `improve` found, and whether fresh runs confirmed it."""

    skill: str
    finding: Finding
    reason: str
    cases: int
    budget: int
    runs: int  # of the search
    usage: CallTotals  # of the runner and the judge, with the confirmation
    drafter_usage: CallTotals | None
    drafts: int = 0
    edits_tried: int = 0
    edits_dropped: dict[str, int] = field(default_factory=dict)  # untried, by the reason
    kept: list[KeptEdit] = field(default_factory=list)
    bytes_before: int = 0  # of the files that it may edit
    bytes_after: int = 0
    confirmation: Compared | None = None  # on the cases that the edits were chosen on
    written: list[str] = field(default_factory=list)
    restore: str | None = None  # a command: for the uncommitted files, or the unwritten result
    interrupted: bool = False
    needs_mending: bool = False  # it is incomplete, and the same command would be so again
    failures: list[str] = field(default_factory=list)

    @property
    def exit_code(self) -> int:
        if self.interrupted:
            return INTERRUPTED
        if self.finding == "incomplete":
            return INCOMPLETE
        return 0 if self.written else 1

    def as_json(self) -> dict[str, object]:
        return {
            "format": FORMAT,
            **vars(self),
            "usage": self.usage.model_dump(),
            "drafter_usage": self.drafter_usage and self.drafter_usage.model_dump(),
            "kept": [edit.as_json() for edit in self.kept],
            "confirmation": self.confirmation and self.confirmation.as_json(),
        }
