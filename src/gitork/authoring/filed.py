"""What an import or a draft did with each case."""

from dataclasses import dataclass, field

from gitork.authoring.candidate import Candidate
from gitork.cases.case import Case
from gitork.tally import Tally


@dataclass
class Filed:
    """An account of where each case of a source went."""

    skill: str
    holdout_path: str
    practice_path: str
    sealed: bool
    total: int
    split: bool  # the source was the practice file itself
    holdout: list[Case] = field(default_factory=list)
    practice: list[Case] = field(default_factory=list)
    repeated: list[str] = field(default_factory=list)  # where each is in the source
    reasons: list[tuple[Candidate, str]] = field(default_factory=list)  # for those left out
    without_template: list[str] = field(default_factory=list)  # ids of cases
    not_carried: dict[str, list[str]] = field(default_factory=dict)  # what -> ids of cases
    renamed: list[str] = field(default_factory=list)
    copied: list[str] = field(default_factory=list)
    ungraded_keys: set[str] = field(default_factory=set)

    @property
    def left_out(self) -> list[str]:
        return [f"{candidate.place}: {why}" for candidate, why in self.reasons]

    @property
    def tally(self) -> Tally:
        parts = {"holdout": len(self.holdout), "practice": len(self.practice)}
        parts |= {"already there": len(self.repeated), "left out": len(self.left_out)}
        return Tally(self.total, parts, "cases")

    def as_json(self) -> dict[str, object]:
        return {key: value for key, value in vars(self).items() if key != "reasons"} | {
            "left_out": self.left_out,
            "holdout": [case.id for case in self.holdout],
            "practice": [case.id for case in self.practice],
            "ungraded_keys": sorted(self.ungraded_keys),
        }
