"""The decision rule. It touches no git, clock or network, so it can be simulated and replayed."""

import math
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

from gitork.gate.noise import Pair, cases_to_settle, chance_above, p_value, uncertainty
from gitork.ledger.records import CaseScores, Decision, DimensionResult, Evidence, Rule, Runs
from gitork.text import count

# Recorded verdicts are recomputed by `verify`. A change to what this module decides needs a new
# number here, with the old rule kept for the records that name the old one.
RULE_VERSION = 1

ERROR_BUDGET = 0.012  # the chance of promoting noise, on the first try since a win
LOOKS = ((1, 0.45), (2, 0.17), (3, 0.13), (5, 0.11), (8, 0.14))  # runs a case, share of the budget
MOST_RUNS = LOOKS[-1][0]
FEWEST_CASES = 8  # before an early rejection
_FEWEST_WORSE = 2  # without this, fixing a few cases and breaking none is often rejected
_HOPELESS = 0.06
_PROMISING = 0.5
_LEAST_SPREAD = 0.5  # a few equal gains must not look like certainty
_REGRESSION_LEVEL = 0.02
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


class Comparison:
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
    comparison: Comparison
    p_value: float | None = None
    p_needed: float | None = None

    @property
    def decision(self) -> Decision:
        return Decision.PROMOTED if self.rule is Rule.ALL_MET else Decision.REJECTED


def deliberate(
    scores: Callable[[int, int], CaseScores], total: int, policy: Policy, attempt: int
) -> Generator[Need, None, Ruling]:
    """Yields what it needs; once resumed, reads it through `scores(case position, runs)`."""
    outlook = _Outlook(total, policy.margin)
    for seen in range(1, total):
        yield Need(seen, 1, outlook.worth_starting())
        case = scores(seen - 1, 1)
        outlook.add(policy.combine(case.challenger)[0] - policy.combine(case.champion)[0])
        if outlook.is_hopeless():
            reason = (
                f"After {seen} of {total} cases, the chance of still gaining the margin of "
                f"{policy.margin:g} was under {_HOPELESS:.0%}."
            )
            return Ruling(
                Rule.MARGIN, reason, Comparison([scores(i, 1) for i in range(seen)], policy)
            )
    for runs, share in LOOKS:
        yield Need(total, runs, total)
        comparison = Comparison([scores(position, runs) for position in range(total)], policy)
        if ruling := _look(comparison, policy, ERROR_BUDGET * share / attempt):
            return ruling
    raise AssertionError("the last look always rules")


def decide(
    cases: Sequence[CaseScores],
    total: int,
    policy: Policy,
    attempt: int,
    by: Callable[..., Generator[Need, None, Ruling]] = deliberate,
) -> Ruling | None:
    """The ruling on scores that are all at hand, or None if the rule needs more of them."""

    def scores(position: int, runs: int) -> CaseScores:
        case = cases[position]
        sides = (
            {name: each[:runs] for name, each in side.items()}
            for side in (case.champion, case.challenger)
        )
        return CaseScores(case.id, *sides)

    lengths = (len(each) for c in cases for each in (*c.champion.values(), *c.challenger.values()))
    runs_at_hand = min(lengths, default=0)
    rule = by(scores, total, policy, attempt)
    try:
        while (need := next(rule)).cases <= len(cases) and need.runs <= runs_at_hand:
            pass
    except StopIteration as finished:
        ruling: Ruling = finished.value
        return ruling
    return None


def tidy(score: float) -> float:
    """Without floating-point dust, so that a gain of 0.5 is stored as 0.5."""
    return round(score, 9) + 0.0


def _look(comparison: Comparison, policy: Policy, needed: float) -> Ruling | None:
    """Rules on a finished pass, or asks for more runs with None."""
    if shortfall := _shortfall(comparison, policy):
        return Ruling(*shortfall, comparison)
    is_last, tested = comparison.runs == MOST_RUNS, policy.evidence == "test"
    if fall := _regression(comparison, policy):
        return Ruling(*fall, comparison)
    won = f"The gain of {comparison.delta:.2f} reaches the margin of {policy.margin:g}"
    if not tested:
        return Ruling(Rule.ALL_MET, f"{won}. It was not tested against noise.", comparison)
    p = p_value(comparison.pairs)
    # A fall that may be real gets more runs before it is put down to noise.
    if p <= needed and (is_last or not fallen_dimensions(comparison, policy)):
        return Ruling(Rule.ALL_MET, f"{won} and is not noise.", comparison, p, needed)
    if not is_last:
        return None
    enough = count(cases_to_settle(len(comparison.cases), p, needed), "case")
    reason = (
        f"{won}, but after {MOST_RUNS} runs a case it could still be noise. "
        f"A larger gain, or a holdout of about {enough}, would settle it."
    )
    return Ruling(Rule.NOISE, reason, comparison, p, needed)


def _shortfall(comparison: Comparison, policy: Policy) -> tuple[Rule, str] | None:
    delta = comparison.delta
    if abs(delta) <= ROUNDING:
        return Rule.MARGIN, "It is a tie, and a tie keeps the champion."
    if delta < 0:
        return Rule.MARGIN, f"It scored {-delta:.3g} below the champion."
    if delta < policy.margin - ROUNDING:
        return Rule.MARGIN, f"The gain of {delta:.3g} is short of the margin of {policy.margin:g}."
    return missed_floor(comparison, policy)


def missed_floor(comparison: Comparison, policy: Policy) -> tuple[Rule, str] | None:
    if policy.min_pass is not None and comparison.challenger < policy.min_pass - ROUNDING:
        score = comparison.challenger
        return Rule.MIN_PASS, f"Its score of {score:.3g} is under min_pass, {policy.min_pass:g}."
    for name, scores in comparison.dimensions.items():
        if scores.min_blocker is not None and scores.challenger < scores.min_blocker - ROUNDING:
            reason = (
                f"{name} is {scores.challenger:.3g}, under its min_blocker, {scores.min_blocker:g}."
            )
            return Rule.MIN_BLOCKER, reason
    return None


def fallen_dimensions(comparison: Comparison, policy: Policy) -> dict[str, float]:
    """Those that fell by more than the margin, and by how much."""
    falls = {name: -scores.delta for name, scores in comparison.dimensions.items()}
    return {name: fall for name, fall in falls.items() if fall > policy.margin + ROUNDING}


def _regression(comparison: Comparison, policy: Policy) -> tuple[Rule, str] | None:
    for name, fall in fallen_dimensions(comparison, policy).items():
        reversed_pairs = [(new, old) for old, new in comparison.pairs_of(name)]
        if policy.evidence == "margin" or p_value(reversed_pairs) <= _REGRESSION_LEVEL:
            reason = f"{name} fell by {fall:.2f}, more than the margin of {policy.margin:g}."
            return Rule.REGRESSION, reason
    return None


def _means(pairs: Sequence[Pair]) -> tuple[float, float]:
    return fmean([fmean(old) for old, _ in pairs]), fmean([fmean(new) for _, new in pairs])


class _Outlook:
    """Whether the first pass can still reach the margin, judged by the cases read so far."""

    def __init__(self, total: int, margin: float) -> None:
        self._total, self._margin = total, margin
        self._seen = self._worse = 0
        self._sum = self._squares = 0.0

    def add(self, gain: float) -> None:
        self._seen += 1
        self._worse += gain < -ROUNDING
        self._sum += gain
        self._squares += gain * gain

    def is_hopeless(self) -> bool:
        may_stop = self._seen >= FEWEST_CASES and self._worse >= _FEWEST_WORSE
        return may_stop and self._chance() < _HOPELESS

    def worth_starting(self) -> int:
        if self._seen < FEWEST_CASES // 2:
            return min(FEWEST_CASES, self._total)
        if self._worse and self._chance() < _PROMISING:
            return min(max(FEWEST_CASES, self._seen + self._seen // 3), self._total)
        return min(4 * self._seen, self._total)

    def _chance(self) -> float:
        seen, left, mean = self._seen, self._total - self._seen, self._sum / self._seen
        variance = max(self._squares - seen * mean * mean, 0.0) / (seen - 1)
        spread = max(math.sqrt(variance), _LEAST_SPREAD) * math.sqrt(1 / seen + 1 / left)
        needed = (self._margin * self._total - self._sum) / left
        return chance_above((needed - mean) / spread, seen - 1)
