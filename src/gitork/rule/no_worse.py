"""The rule of `promote --no-worse`: the edit wins, or is less than the margin below the yardstick.

The yardstick stays where it is until a win. So small gains add up to one, and small losses cannot
add up at all. That is why the test can be light.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache

from gitork.ledger.records import CaseScores, Decision, Rule
from gitork.rule import betting_test, gain, light_test
from gitork.rule.needs import Deliberation, Need, RunKind
from gitork.rule.noise import Pair, chance_of_such_a_loss, mean_gain, variance_of_gain
from gitork.rule.own_failures import FailedRuns
from gitork.rule.scores import ROUNDING, PairedScores, Policy, Ruling
from gitork.text import count

_TESTS = {"light": light_test, "betting": betting_test}
_EARLY_LOOKS = 2  # to stop a plain loser, before a pass is possible
_GROWTH = 1.12
_SHOWN_WORSE = 0.001  # the chance, at each look, that an edit with no effect looks so bad
_ERRORS_BELOW_THE_CHAMPION = 3


def deliberate(
    total: int, policy: Policy, attempt: int, sitting: int = 1, champion: Sequence[CaseScores] = ()
) -> Deliberation[Ruling]:
    """Runs whole passes until the edit has won, is shown to be no worse, or is rejected.

    Each further `sitting` of an unsettled contest allows as many runs again. `champion` has the
    scores by which the champion passed, if it is not the yardstick itself.
    """
    runs, last = 1, most_runs(total, policy, sitting)
    while True:
        paired = PairedScores((yield Need(range(total), RunKind.PAIRED, runs)), policy)
        won = gain.look(paired, policy, attempt)
        if won and won.decision is Decision.PROMOTED:
            return against_the_champion(won, champion, policy)
        next_look = next((look for look, _ in gain.LOOKS if runs < look <= last), None)
        ruling = look(paired, policy, attempt)
        if ruling and ruling.decision is Decision.REJECTED:
            return ruling
        if next_look and not paired.shortfall(policy.margin):  # it may yet win
            runs = next_look
        elif ruling:
            return against_the_champion(ruling, champion, policy)
        elif runs >= last:
            return unsettled(paired, policy)
        else:
            runs = min(next_runs(runs, total, policy, attempt), last)


def look(paired: PairedScores, policy: Policy, attempt: int) -> Ruling | None:
    """Rules on a finished pass, or asks for more runs with None."""
    test, margin, delta = _TESTS[policy.no_worse_test], policy.margin, paired.delta
    p, needed = test.p_value(paired.pairs, margin), test.ERROR_BUDGET / attempt
    is_tested = policy.evidence == "test"
    is_shown = p <= needed if is_tested else delta > ROUNDING - margin
    if not is_shown and (not is_tested or _is_shown_worse(paired, policy, attempt)):
        reason = f"It scored {-delta:.3g} below the yardstick, and the margin is {margin:g}."
        return Ruling(Rule.MARGIN, reason, paired)
    failed_runs = FailedRuns.of(paired)
    if missed := failed_runs.rejection() or (is_shown and _missed(paired, policy)):
        return Ruling(*missed, paired)
    claim = f"lost less than the margin of {margin:g}"
    if not is_tested:
        return Ruling(Rule.ALL_MET, f"It {claim}. That was not tested.", paired, no_worse=True)
    # A fall that may be real gets more runs before it is put down to noise.
    is_in_doubt = failed_runs.is_suspicious and paired.runs < gain.MOST_RUNS
    if not is_shown or is_in_doubt or gain.fallen_dimensions(paired, policy):
        return None
    reason = f"The evidence shows that it {claim}."
    return Ruling(Rule.ALL_MET, reason, paired, p, needed, no_worse=True)


def against_the_champion(ruling: Ruling, champion: Sequence[CaseScores], policy: Policy) -> Ruling:
    """Turns a pass into a rejection if the champion did clearly better."""
    if not (loss := clear_loss(ruling.paired.cases, champion, policy)):
        return ruling
    reason = f"It is {loss:.3g} below the champion, which had gained on the yardstick."
    return Ruling(Rule.MARGIN, reason, ruling.paired)


def clear_loss(cases: Sequence[CaseScores], step: Sequence[CaseScores], policy: Policy) -> float:
    """How much less an edit gained on the yardstick than an earlier step. 0 unless that is clear.

    Each has met the yardstick side by side, so this holds even if the model has changed since.
    """
    theirs = {case.id: case for case in step}
    if not (shared := [case for case in cases if case.id in theirs]):
        return 0
    edit = PairedScores(shared, policy).pairs
    before = PairedScores([theirs[case.id] for case in shared], policy).pairs
    loss = mean_gain(before) - mean_gain(edit)
    error = math.sqrt(variance_of_gain(before) + variance_of_gain(edit))
    if loss < policy.margin - ROUNDING or loss < _ERRORS_BELOW_THE_CHAMPION * error:
        return 0
    return loss


def unsettled(paired: PairedScores, policy: Policy) -> Ruling:
    reason = (
        f"After {count(paired.runs, 'run')} a case, the evidence does not settle whether it lost "
        f"the margin of {policy.margin:g}."
    )
    return Ruling(Rule.INCOMPLETE, reason, paired)


def most_runs(total: int, policy: Policy, sitting: int = 1) -> int:
    if policy.evidence == "margin":
        return 1
    pairs = _TESTS[policy.no_worse_test].most_pairs(policy.margin)
    return sitting * max(gain.MOST_RUNS, math.ceil(pairs / total))


def runs_to_show_a_tie(total: int, policy: Policy, attempt: int) -> int:
    """How many runs a case it takes when the two sides always score alike."""
    most = most_runs(total, policy)
    return _runs_to_show_a_tie(total, policy.no_worse_test, policy.margin, attempt, most)


@lru_cache(maxsize=256)  # every look asks again
def _runs_to_show_a_tie(total: int, name: str, margin: float, attempt: int, most: int) -> int:
    test = _TESTS[name]

    def is_enough(runs: int) -> bool:
        tie: list[Pair] = [([0.0] * runs, [0.0] * runs)] * total
        return bool(test.p_value(tie, margin) <= test.ERROR_BUDGET / attempt)

    return 1 + bisect_left(range(1, most), True, key=is_enough)


def next_runs(runs: int, total: int, policy: Policy, attempt: int) -> int:
    """Two early looks, then the first at which a tie could pass, then a little more each time."""
    if runs < _EARLY_LOOKS:
        return runs + 1
    return max(runs_to_show_a_tie(total, policy, attempt), runs + 1, round(runs * _GROWTH))


def _is_shown_worse(paired: PairedScores, policy: Policy, attempt: int) -> bool:
    """A small sure loss may still pass, so until a pass is possible only the margin rejects."""
    could_pass = paired.runs >= runs_to_show_a_tie(len(paired.cases), policy, attempt)
    loss = policy.margin / 2 if could_pass else policy.margin
    return paired.delta <= ROUNDING - loss and chance_of_such_a_loss(paired.pairs) <= _SHOWN_WORSE


def _missed(paired: PairedScores, policy: Policy) -> tuple[Rule, str] | None:
    if missed := gain.missed_floor(paired, policy):
        return missed
    for name, fall in gain.fallen_dimensions(paired, policy).items():
        if (
            policy.evidence == "margin"
            or chance_of_such_a_loss(paired.pairs_of(name)) <= _SHOWN_WORSE
        ):
            return Rule.REGRESSION, gain.describe_fall(name, fall, policy)
    return None
