"""How large a gain the gate can be expected to promote on a holdout of some size."""

import math
import random
from statistics import NormalDist

from gitork.rule.gain import ERROR_BUDGET, LOOKS
from gitork.rule.scores import Policy

POWER = 0.8
ASSUMED_NOISE = 1.5  # the standard deviation of one case's score from run to run
_TRIALS = 4000


def detectable_gain(cases: int, noise: float, policy: Policy) -> float:
    """The true gain that a first try gets promoted with the chance POWER, if noise is normal."""
    error, rng = noise * math.sqrt(2 / cases), random.Random(0)
    bars = []  # for each look: its runs, and the mean gain that wins there
    for runs, share in LOOKS if policy.evidence == "test" else LOOKS[:1]:
        needed = ERROR_BUDGET * share
        if policy.evidence != "test":
            bars.append((runs, -math.inf))
        elif cases * math.log(math.comb(2 * runs, runs)) < -math.log(needed):
            bars.append((runs, math.inf))  # too few ways to deal the runs for so small a p-value
        else:
            bars.append((runs, -NormalDist().inv_cdf(needed) * error / math.sqrt(runs)))

    def least_gain_that_wins() -> float:
        """With this trial's luck, a gain must reach the margin at every look until it wins."""
        least, to_survive, luck, drawn = math.inf, -math.inf, 0.0, 0
        for runs, bar in bars:
            luck, drawn = luck + rng.gauss(0, error * math.sqrt(runs - drawn)), runs
            to_survive = max(to_survive, policy.margin - luck / runs)
            least = min(least, max(to_survive, bar - luck / runs))
        return least

    return sorted(least_gain_that_wins() for _ in range(_TRIALS))[int(POWER * _TRIALS)]
