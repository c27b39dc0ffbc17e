"""What the rules read, what they ask for, and what they give back."""

from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

from gitork.ledger.records import (
    CaseScores,
    Decision,
    DimensionResult,
    Evidence,
    Rule,
    Runs,
)
from gitork.rule.noise import Pair, p_value, uncertainty

ROUNDING = 1e-9


@dataclass(frozen=True)
class Policy:
    margin: float
    weights: Mapping[str, float]
    min_pass: float | None = None
    blockers: Mapping[str, float] = field(default_factory=dict)
    evidence: Evidence = "test"

    def combine(self, runs: Runs) -> list[float]:
        """A case's score in each run: the weighted mean of the dimensions that apply to it."""
        weights = [self.weights[name] for name in runs]
        return [fmean(run, weights) for run in zip(*runs.values(), strict=True)]


class Need(NamedTuple):
    """The rule must see the first `cases` cases, run `runs` times on each side."""

    cases: int
    runs: int
    ahead: int  # how many cases it is likely to ask for, which are worth starting now


class PairedScores:
    def __init__(self, cases: Sequence[CaseScores], policy: Policy) -> None:
        self.cases = list(cases)
        self.pairs = [(policy.combine(c.champion), policy.combine(c.challenger)) for c in cases]
        self.runs = len(self.pairs[0][0])
        self.champion, self.challenger = _means(self.pairs)
        self.delta = self.challenger - self.champion
        self.dimensions: dict[str, DimensionResult] = {}
        for name, weight in policy.weights.items():
            if pairs := self.pairs_of(name):
                old, new = _means(pairs)
                self.dimensions[name] = DimensionResult(
                    champion=tidy(old),
                    challenger=tidy(new),
                    delta=tidy(new - old),
                    weight=weight,
                    min_blocker=policy.blockers.get(name),
                )

    def pairs_of(self, dimension: str) -> list[Pair]:
        cases = [case for case in self.cases if dimension in case.champion]
        return [(case.champion[dimension], case.challenger[dimension]) for case in cases]

    @property
    def uncertainty(self) -> float | None:
        return uncertainty(self.pairs)

    @property
    def worse(self) -> list[str]:
        """Worst first."""
        gains = [fmean(new) - fmean(old) for old, new in self.pairs]
        ranked = sorted(zip(gains, (case.id for case in self.cases), strict=True))
        return [case_id for gain, case_id in ranked if gain < -ROUNDING]


@dataclass(frozen=True)
class Ruling:
    rule: Rule
    reason: str
    paired: PairedScores
    p_value: float | None = None
    p_needed: float | None = None

    @property
    def decision(self) -> Decision:
        return Decision.PROMOTED if self.rule is Rule.ALL_MET else Decision.REJECTED


def tidy(score: float) -> float:
    """Without floating-point dust, so that a gain of 0.5 is stored as 0.5."""
    return round(score, 9) + 0.0


def _means(pairs: Sequence[Pair]) -> tuple[float, float]:
    return fmean([fmean(old) for old, _ in pairs]), fmean([fmean(new) for _, new in pairs])


def every_case(
    scores: Callable[[int, int], CaseScores], total: int, runs: int
) -> Generator[Need, None, list[CaseScores]]:
    """The rule of a bake-off that never stops early and never asks for more."""
    yield Need(total, runs, total)
    return [scores(position, runs) for position in range(total)]


def chance_of_lead(paired: PairedScores) -> float:
    """The p-value of whichever side leads."""
    pairs = paired.pairs
    return p_value(pairs if paired.delta >= 0 else [(new, old) for old, new in pairs])
