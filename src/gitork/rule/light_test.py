"""The usual test of `--no-worse`: Wald's sequential test, on the noise pooled over the cases.

It weighs "it lost the margin" against a mixture of smaller losses. If noise is about normal and the
edit lost the margin, the chance that the odds ever reach 1/p is at most p, so it may look as often
as it likes. Rare ruined runs are far from normal, so it always wants some dozens of pairs.
"""

import math
from collections.abc import Sequence

from gitork.rule.noise import Pair, mean_gain, variance_of_gain

ERROR_BUDGET = 0.15  # far fewer get through, since the odds are looked at only now and then
FEWEST_PAIRS = 40
MOST_PAIRS = 260
# Each smaller loss, as a share of the margin, and its weight in the mixture.
_LOSSES = ((0.0, 0.9), (0.5, 0.07), (0.9, 0.03))
_LEAST_VARIANCE = 1e-9
_HIGHEST_EXPONENT = 700  # of a float


def most_pairs(margin: float) -> float:
    """Noise is the same at any margin, so a narrower one takes more pairs."""
    return MOST_PAIRS * max(0.5 / margin, 1)


def p_value(pairs: Sequence[Pair], margin: float) -> float:
    """At most the chance of so little loss showing, if the edit lost the margin."""
    if len(pairs) * len(pairs[0][0]) < FEWEST_PAIRS:
        return 1.0
    gain, variance = mean_gain(pairs), max(variance_of_gain(pairs), _LEAST_VARIANCE)
    odds = 0.0
    for share, weight in _LOSSES:
        log_odds = ((gain + margin) ** 2 - (gain + share * margin) ** 2) / (2 * variance)
        odds += weight * math.exp(min(log_odds, _HIGHEST_EXPONENT))
    return 1 / max(odds, 1)
