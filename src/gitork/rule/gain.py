"""The decision rule. It touches no git, clock or network, so it can be simulated and replayed."""

from collections.abc import Callable, Generator, Sequence

from gitork.ledger.records import CaseScores, Rule
from gitork.rule.early_stop import HOPELESS, Outlook
from gitork.rule.noise import cases_to_settle, p_value
from gitork.rule.scores import ROUNDING, Need, PairedScores, Policy, Ruling
from gitork.text import count

# Recorded verdicts are recomputed by `verify`. A change to what this module decides needs a new
# number here, with the old rule kept for the records that name the old one.
RULE_VERSION = 1

ERROR_BUDGET = 0.012  # the chance of promoting noise, on the first try since a win
LOOKS = ((1, 0.45), (2, 0.17), (3, 0.13), (5, 0.11), (8, 0.14))  # runs a case, share of the budget
MOST_RUNS = LOOKS[-1][0]
_REGRESSION_LEVEL = 0.02


def deliberate(
    scores: Callable[[int, int], CaseScores], total: int, policy: Policy, attempt: int
) -> Generator[Need, None, Ruling]:
    """Yields what it needs; once resumed, reads it through `scores(case position, runs)`."""
    outlook = Outlook(total, policy.margin)
    for seen in range(1, total):
        yield Need(seen, 1, outlook.worth_starting())
        case = scores(seen - 1, 1)
        outlook.add(policy.combine(case.challenger)[0] - policy.combine(case.champion)[0])
        if outlook.is_hopeless():
            reason = (
                f"After {seen} of {total} cases, the chance of still gaining the margin of "
                f"{policy.margin:g} was under {HOPELESS:.0%}."
            )
            return Ruling(
                Rule.MARGIN, reason, PairedScores([scores(i, 1) for i in range(seen)], policy)
            )
    for runs, share in LOOKS:
        yield Need(total, runs, total)
        paired = PairedScores([scores(position, runs) for position in range(total)], policy)
        if ruling := _look(paired, policy, ERROR_BUDGET * share / attempt):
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


def _look(paired: PairedScores, policy: Policy, needed: float) -> Ruling | None:
    """Rules on a finished pass, or asks for more runs with None."""
    if shortfall := _shortfall(paired, policy):
        return Ruling(*shortfall, paired)
    is_last, tested = paired.runs == MOST_RUNS, policy.evidence == "test"
    if fall := _regression(paired, policy):
        return Ruling(*fall, paired)
    won = f"The gain of {paired.delta:.2f} reaches the margin of {policy.margin:g}"
    if not tested:
        return Ruling(Rule.ALL_MET, f"{won}. It was not tested against noise.", paired)
    p = p_value(paired.pairs)
    # A fall that may be real gets more runs before it is put down to noise.
    if p <= needed and (is_last or not fallen_dimensions(paired, policy)):
        return Ruling(Rule.ALL_MET, f"{won} and is not noise.", paired, p, needed)
    if not is_last:
        return None
    enough = count(cases_to_settle(len(paired.cases), p, needed), "case")
    reason = (
        f"{won}, but after {MOST_RUNS} runs a case it could still be noise. "
        f"A larger gain, or a holdout of about {enough}, would settle it."
    )
    return Ruling(Rule.NOISE, reason, paired, p, needed)


def _shortfall(paired: PairedScores, policy: Policy) -> tuple[Rule, str] | None:
    delta = paired.delta
    if abs(delta) <= ROUNDING:
        return Rule.MARGIN, "It is a tie, and a tie keeps the champion."
    if delta < 0:
        return Rule.MARGIN, f"It scored {-delta:.3g} below the champion."
    if delta < policy.margin - ROUNDING:
        return Rule.MARGIN, f"The gain of {delta:.3g} is short of the margin of {policy.margin:g}."
    return missed_floor(paired, policy)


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
            reason = f"{name} fell by {fall:.2f}, more than the margin of {policy.margin:g}."
            return Rule.REGRESSION, reason
    return None
