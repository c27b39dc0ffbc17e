"""The rule of `promote --no-worse`: the challenger has lost less than the margin.

Permuting runs, as the main rule does, would be unsound here. An edit that ruins one run in twenty
loses half a point, yet a dozen runs often show no difference at all, which looks like certainty.
This rule bets on each pair of runs instead, and assumes only that scores lie between 0 and 10.
If the loss is the margin or more, the chance that the stake ever grows 1/p times is at most p
(Ville's inequality), so it may look as often as it likes.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from statistics import fmean, stdev

from gitork.ledger.records import HIGHEST, Footprint, Rule
from gitork.rule.gain import MOST_RUNS, fallen_dimensions, missed_floor
from gitork.rule.needs import Deliberation, Need, RunKind
from gitork.rule.noise import Pair, chance_above, interval_on_these_cases
from gitork.rule.own_failures import FailedRuns
from gitork.rule.scores import ROUNDING, PairedScores, Policy, Ruling
from gitork.text import count

ERROR_BUDGET = 0.01  # the chance of promoting a loss of the margin, on the first try since a win
# How much of the largest safe bet each part of the stake makes, and that part's share.
_BETS = ((0.97, 0.5), (0.5, 0.3), (0.2, 0.2))
_MOST_PAIRS_AT_A_MARGIN_OF_ONE = 150
_GROWTH = 1.2
_HIGHEST_EXPONENT = 700  # of a float
_LEAST_TOKEN_SAVING = 0.05
_TOKEN_LEVEL = 0.05


def most_runs(total: int, policy: Policy) -> int:
    if policy.evidence == "margin":
        return 1
    return max(MOST_RUNS, math.ceil(_MOST_PAIRS_AT_A_MARGIN_OF_ONE / policy.margin / total))


def runs_to_show_a_tie(total: int, policy: Policy, attempt: int) -> int:
    """How many runs a case it takes when the two sides always score alike."""

    def is_enough(runs: int) -> bool:
        return _p_value([policy.margin] * runs * total, policy.margin) <= ERROR_BUDGET / attempt

    return 1 + bisect_left(range(1, most_runs(total, policy)), True, key=is_enough)


def deliberate(total: int, policy: Policy, attempt: int) -> Deliberation[Ruling]:
    """Reads whole passes only: the bound is on the mean of all cases, not on any few."""
    last = most_runs(total, policy)
    for runs in _looks(runs_to_show_a_tie(total, policy, attempt), last):
        paired = PairedScores((yield Need(range(total), RunKind.PAIRED, runs)), policy)
        if ruling := _look(paired, policy, ERROR_BUDGET / attempt, is_last=runs == last):
            return ruling
    raise AssertionError("the last look always rules")


def _looks(for_a_tie: int, last: int) -> list[int]:
    """Two early ones to stop a plain loser, then more from where a tie would first win."""
    looks = [1, 2, for_a_tie]
    while looks[-1] < last:
        looks.append(math.ceil(looks[-1] * _GROWTH))
    return sorted({min(runs, last) for runs in looks})


def _look(paired: PairedScores, policy: Policy, needed: float, *, is_last: bool) -> Ruling | None:
    delta, margin, spread = paired.delta, policy.margin, interval_on_these_cases(paired.pairs)
    plainly_worse = spread is not None and delta + spread < 0
    if delta <= ROUNDING - margin and (plainly_worse or is_last):
        reason = f"It scored {-delta:.3g} below the champion, and the margin is {margin:g}."
        return Ruling(Rule.MARGIN, reason, paired)
    failed_runs = FailedRuns.of(paired)
    if rejection := failed_runs.rejection():
        return Ruling(*rejection, paired)
    p = _p_value(_leads(paired.pairs, margin), margin) if policy.evidence == "test" else None
    is_shown = p is None or p <= needed
    if not (is_shown or is_last):
        return None
    # A dimension that has fallen gets every run to recover in, and rejects if it does not.
    fallen = fallen_dimensions(paired, policy)
    if missed := missed_floor(paired, policy) or (is_last and _fall(fallen, margin)):
        return Ruling(*missed, paired)
    claim = f"less than the margin of {margin:g}"
    if p is None:
        return Ruling(Rule.ALL_MET, f"It lost {claim}. That was not tested.", paired)
    if not is_shown:
        reason = (
            f"After {count(paired.runs, 'run')} a case, the evidence does not show that it "
            f"lost {claim}."
        )
        return Ruling(Rule.NOISE, reason, paired, p, needed)
    if fallen or (failed_runs.is_suspicious and not is_last):
        return None
    return Ruling(Rule.ALL_MET, f"The evidence shows that it lost {claim}.", paired, p, needed)


def _fall(fallen: dict[str, float], margin: float) -> tuple[Rule, str] | None:
    for name, fall in fallen.items():
        return Rule.REGRESSION, f"{name} fell by {fall:.2f}, more than the margin of {margin:g}."
    return None


def _leads(pairs: Sequence[Pair], margin: float) -> list[float]:
    """How far each of the challenger's runs is above the most that it may lose."""
    return [new - old + margin for pair in pairs for old, new in zip(*pair, strict=True)]


def _p_value(leads: Sequence[float], margin: float) -> float:
    largest_bet = 1 / max(HIGHEST - margin, 1)  # the worst pair then takes no more than the stake
    stake = 0.0
    for part, share in _BETS:
        growth = math.fsum(math.log1p(part * largest_bet * lead) for lead in leads)
        stake += share * math.exp(min(growth, _HIGHEST_EXPONENT))
    return 1 / max(stake, 1)


def saving(champion: Footprint, challenger: Footprint) -> str | None:
    """What the challenger saves, as a sentence."""
    if challenger.size < champion.size:
        return f"It is {champion.size - challenger.size:,} bytes shorter."
    old, new = champion.tokens_by_case, challenger.tokens_by_case
    if len(old) != len(new) or len(old) < 2 or not sum(old):
        return None
    saved = [before - after for before, after in zip(old, new, strict=True)]
    share, error = sum(saved) / sum(old), stdev(saved) / math.sqrt(len(saved))
    is_clear = not error or chance_above(fmean(saved) / error, len(saved) - 1) <= _TOKEN_LEVEL
    if share < _LEAST_TOKEN_SAVING or not is_clear:
        return None
    return f"It uses {share:.0%} fewer tokens."
