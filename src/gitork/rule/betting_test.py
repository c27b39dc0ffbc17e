"""The strict test of `--no-worse`, for seals that ask for it.

An edit that ruins one run in twenty loses half a point, yet a dozen runs often show no difference
at all, which looks like certainty. This test bets on each pair of runs, and assumes only that
scores lie between 0 and 10. If the loss is the margin or more, the chance that the stake ever grows
1/p times is at most p (Ville's inequality), so it may look as often as it likes.
"""

import math
from collections.abc import Sequence

from gitork.ledger.records import HIGHEST
from gitork.rule.noise import Pair

ERROR_BUDGET = 0.01
# How much of the largest safe bet each part of the stake makes, and that part's share.
_BETS = ((0.97, 0.5), (0.5, 0.3), (0.2, 0.2))
_MOST_PAIRS_AT_A_MARGIN_OF_ONE = 150
_HIGHEST_EXPONENT = 700  # of a float


def most_pairs(margin: float) -> float:
    return _MOST_PAIRS_AT_A_MARGIN_OF_ONE / margin


def p_value(pairs: Sequence[Pair], margin: float) -> float:
    """At most the chance of so little loss showing, if the edit lost the margin."""
    leads = [new - old + margin for pair in pairs for old, new in zip(*pair, strict=True)]
    largest_bet = 1 / max(HIGHEST - margin, 1)  # the worst pair then takes no more than the stake
    stake = 0.0
    for part, share in _BETS:
        growth = math.fsum(math.log1p(part * largest_bet * lead) for lead in leads)
        stake += share * math.exp(min(growth, _HIGHEST_EXPONENT))
    return 1 / max(stake, 1)
