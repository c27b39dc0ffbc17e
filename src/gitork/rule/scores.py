"""What the rules read, and what they give back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from statistics import fmean

from gitork.ledger.records import (
    HIGHEST,
    LOWEST,
    CaseScores,
    Decision,
    DimensionResult,
    Evidence,
    NoWorseTest,
    Rule,
    Runs,
)
from gitork.rule.noise import Pair, interval_across_cases, p_value

ROUNDING = 1e-9
MUST = "must"  # under a rubric, the dimension of the share of requirements that were met


@dataclass(frozen=True)
class Policy:
    """What a seal tells the rule: the thresholds, and the weight of each dimension."""

    margin: float
    weights: Mapping[str, float]
    min_pass: float | None = None
    blockers: Mapping[str, float] = field(default_factory=dict)
    evidence: Evidence = "test"
    no_worse_test: NoWorseTest = "light"

    @cached_property
    def all_weights(self) -> dict[str, float]:
        """With `must`, which counts as an average dimension unless the rubric weighs it."""
        return {**self.weights, MUST: self.weights.get(MUST, fmean(self.weights.values()))}

    def combine(self, runs: Runs) -> list[float]:
        """A case's score in each run: the weighted mean of the dimensions that apply to it."""
        weights = [self.all_weights[name] for name in runs]
        return [fmean(run, weights) for run in zip(*runs.values(), strict=True)]


class PairedScores:
    """Both sides' scores on some cases, with their means."""

    def __init__(self, cases: Sequence[CaseScores], policy: Policy) -> None:
        self.cases = list(cases)
        self.pairs = [(policy.combine(c.champion), policy.combine(c.challenger)) for c in cases]
        self.runs = len(self.pairs[0][0])
        self.champion, self.challenger = _means(self.pairs)
        self.delta = self.challenger - self.champion
        self.dimensions: dict[str, DimensionResult] = {}
        for name, weight in policy.all_weights.items():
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
    def gains(self) -> list[float]:
        """The challenger's mean gain on each case."""
        return [fmean(new) - fmean(old) for old, new in self.pairs]

    @property
    def uncertainty(self) -> float | None:
        scores = {tidy(score) for pair in self.pairs for runs in pair for score in runs}
        step = min(b - a for a, b in pairwise(sorted({LOWEST, HIGHEST, *scores})))
        return interval_across_cases(self.gains, max(step, 1))

    def shortfall(self, margin: float) -> str | None:
        """Why the gain is too small to win, if it is."""
        if abs(self.delta) <= ROUNDING:
            return "It is a tie, and a tie keeps the champion."
        if self.delta < 0:
            return f"It scored {-self.delta:.3g} below the champion."
        if self.delta < margin - ROUNDING:
            return f"The gain of {self.delta:.3g} is short of the margin of {margin:g}."
        return None

    @property
    def worse(self) -> list[str]:
        """The ids of the cases that got worse, worst first."""
        ranked = sorted(zip(self.gains, (case.id for case in self.cases), strict=True))
        return [case_id for gain, case_id in ranked if gain < -ROUNDING]


@dataclass(frozen=True)
class Ruling:
    """What the rule decided, and on which scores. A `Verdict` records it."""

    rule: Rule
    reason: str
    paired: PairedScores
    p_value: float | None = None
    p_needed: float | None = None
    no_worse: bool = False  # it passed as that, and did not win
    further_runs: Sequence[CaseScores] = ()  # the earlier cases that took more runs, with them all

    @property
    def decision(self) -> Decision:
        if self.rule is Rule.INCOMPLETE:
            return Decision.INCONCLUSIVE
        return Decision.PROMOTED if self.rule is Rule.ALL_MET else Decision.REJECTED


def tidy(score: float) -> float:
    """Without floating-point dust, so that a gain of 0.5 is stored as 0.5."""
    return round(score, 9) + 0.0


def _means(pairs: Sequence[Pair]) -> tuple[float, float]:
    return fmean([fmean(old) for old, _ in pairs]), fmean([fmean(new) for _, new in pairs])


def chance_of_lead(paired: PairedScores) -> float:
    """The p-value of whichever side leads."""
    pairs = paired.pairs
    return p_value(pairs if paired.delta >= 0 else [(new, old) for old, new in pairs])
