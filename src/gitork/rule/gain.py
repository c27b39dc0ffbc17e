"""The main rule: the challenger gains the margin, clears the floors, and it is not noise."""

from collections.abc import Container

from gitork.ledger.records import Rule
from gitork.rule.early_stop import screen
from gitork.rule.needs import Deliberation, Need, RunKind
from gitork.rule.noise import cases_to_settle, p_value
from gitork.rule.own_failures import FailedRuns
from gitork.rule.scores import ROUNDING, PairedScores, Policy, Ruling
from gitork.text import count

# A change to what the rule decides needs a new number, and `verify` must still recompute the wins
# that name an old one. Rules 1 and 2 give a win on the same scores: 2 stops early in another way,
# and counts own failures, which no record of rule 1 has.
RULE_VERSION = 2

ERROR_BUDGET = 0.012  # the chance of promoting noise, on the first try since a win
LOOKS = ((1, 0.45), (2, 0.17), (3, 0.13), (5, 0.11), (8, 0.14))  # runs a case, share of the budget
MOST_RUNS = LOOKS[-1][0]
_REGRESSION_LEVEL = 0.02


def deliberate(
    total: int, policy: Policy, attempt: int, old: Container[int] = ()
) -> Deliberation[Ruling]:
    """Stops a hopeless challenger early, and puts any other to the test. See `screen` for `old`."""
    stopped = yield from screen(total, policy, old)
    return stopped or (yield from confirm(total, policy, attempt))


def confirm(total: int, policy: Policy, attempt: int) -> Deliberation[Ruling]:
    """Runs every case on both sides, and again for as long as the gain could be noise."""
    for runs, _ in LOOKS:
        paired = PairedScores((yield Need(range(total), RunKind.PAIRED, runs)), policy)
        if ruling := look(paired, policy, attempt):
            return ruling
    raise AssertionError("the last look always rules")


def look(paired: PairedScores, policy: Policy, attempt: int) -> Ruling | None:
    """Rules on a finished pass, or asks for more runs with None."""
    if not (share := dict(LOOKS).get(paired.runs)):
        return None
    needed = ERROR_BUDGET * share / attempt
    if shortfall := paired.shortfall(policy.margin):
        return Ruling(Rule.MARGIN, shortfall, paired)
    failed_runs = FailedRuns.of(paired)
    if (
        missed := missed_floor(paired, policy)
        or _regression(paired, policy)
        or failed_runs.rejection()
    ):
        return Ruling(*missed, paired)
    is_last, tested = paired.runs == MOST_RUNS, policy.evidence == "test"
    won = f"The gain of {paired.delta:.2f} reaches the margin of {policy.margin:g}"
    if not tested:
        return Ruling(Rule.ALL_MET, f"{won}. It was not tested against noise.", paired)
    p = p_value(paired.pairs)
    # A fall that may be real gets more runs before it is put down to noise.
    has_fallen = fallen_dimensions(paired, policy) or failed_runs.is_suspicious
    if p <= needed and (is_last or not has_fallen):
        return Ruling(Rule.ALL_MET, f"{won} and is not noise.", paired, p, needed)
    if not is_last:
        return None
    enough = count(cases_to_settle(len(paired.cases), p, needed), "case")
    reason = (
        f"{won}, but after {MOST_RUNS} runs a case it could still be noise. "
        f"A larger gain, or a holdout of about {enough}, would settle it."
    )
    return Ruling(Rule.NOISE, reason, paired, p, needed)


def missed_floor(paired: PairedScores, policy: Policy) -> tuple[Rule, str] | None:
    if policy.min_pass is not None and paired.challenger < policy.min_pass - ROUNDING:
        score = paired.challenger
        return Rule.MIN_PASS, f"Its score of {score:.3g} is under min_pass, {policy.min_pass:g}."
    for name, scores in paired.dimensions.items():
        if scores.min_blocker is not None and scores.challenger < scores.min_blocker - ROUNDING:
            reason = (
                f"{name} is {scores.challenger:.3g}, under its min_blocker, {scores.min_blocker:g}."
            )
            return Rule.MIN_BLOCKER, reason
    return None


def fallen_dimensions(paired: PairedScores, policy: Policy) -> dict[str, float]:
    """Those that fell by more than the margin, and by how much."""
    falls = {name: -scores.delta for name, scores in paired.dimensions.items()}
    return {name: fall for name, fall in falls.items() if fall > policy.margin + ROUNDING}


def _regression(paired: PairedScores, policy: Policy) -> tuple[Rule, str] | None:
    for name, fall in fallen_dimensions(paired, policy).items():
        reversed_pairs = [(new, old) for old, new in paired.pairs_of(name)]
        if policy.evidence == "margin" or p_value(reversed_pairs) <= _REGRESSION_LEVEL:
            return Rule.REGRESSION, describe_fall(name, fall, policy)
    return None


def describe_fall(dimension: str, fall: float, policy: Policy) -> str:
    return f"{dimension} fell by {fall:.2f}, more than the margin of {policy.margin:g}."
