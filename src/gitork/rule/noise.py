"""How likely a gain is to be run-to-run noise. Pure arithmetic."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import starmap
from statistics import NormalDist

Pair = tuple[Sequence[float], Sequence[float]]  # one case's runs on each side

_UNITS = 25200  # to a point: exact for tenths, and for shares of up to ten checks
_MOST_STEPS = 2000
_MOST_EXACT_CASES = 200
_NORMAL = NormalDist()


def p_value(pairs: Sequence[Pair]) -> float:
    """The chance of the second side leading by this much if runs were dealt to sides at random.

    Runs are only exchanged within their case, so easy and hard cases add no noise. One side may
    have more runs than the other, as long as it has that many of every case.
    """
    pools, leads = [], []
    for first, second in pairs:
        units = [round(score * _UNITS) for score in (*first, *second)]
        if (lowest := min(units)) != max(units):
            pools.append((tuple(sorted(unit - lowest for unit in units)), len(second)))
            leads.append(_lead(sum(units[len(first) :]), len(second), sum(units), len(units)))
    if not pools:
        return 1.0
    if len(pools) > _MOST_EXACT_CASES:
        return _NORMAL.cdf(-sum(leads) / math.sqrt(sum(starmap(_lead_variance, pools))))
    return _exact_tail(list(starmap(_possible_leads, pools)), leads)


def interval_across_cases(gains: Sequence[float], step: float) -> float | None:
    """Half the width of a 95% interval for the mean gain on new cases like these."""
    if (cases := len(gains)) == 1:
        return None
    # Equal gains are no proof that all would be equal. So the spread is at least what it would be
    # if one case had missed the gain, or differed by one `step` of the scores.
    least_variance = max(abs(math.fsum(gains)) / cases, step) ** 2 / cases
    return _t_95(cases - 1) * math.sqrt(max(variance(gains), least_variance) / cases)


def mean_gain(pairs: Sequence[Pair]) -> float:
    gained = math.fsum(math.fsum(second) - math.fsum(first) for first, second in pairs)
    return gained / (len(pairs) * len(pairs[0][0]))


def variance_of_gain(pairs: Sequence[Pair]) -> float:
    """How much the mean gain would vary if these same cases were run again."""
    cases, runs = len(pairs), len(pairs[0][0])
    if runs > 1:
        return sum(variance(first) + variance(second) for first, second in pairs) / runs / cases**2
    # One run cannot tell noise from real differences between cases, so both are counted.
    return (
        variance([second[0] - first[0] for first, second in pairs]) / cases
        if cases > 1
        else math.inf
    )


def chance_of_such_a_loss(pairs: Sequence[Pair]) -> float:
    """`p_value` the other way round, by the normal approximation, which is quick on many runs."""
    spread = sum(variance([*first, *second]) * 2 * len(first) for first, second in pairs)
    lead = mean_gain(pairs) * len(pairs) * len(pairs[0][0])
    return _NORMAL.cdf(lead / math.sqrt(spread)) if spread else 1.0


def cases_to_settle(cases: int, p: float, needed: float) -> int:
    """About how many cases would show a gain of the same size clearly enough."""
    have, need = (-_NORMAL.inv_cdf(min(max(chance, 1e-12), 0.3)) for chance in (p, needed))
    return max(math.ceil(cases * (need / have) ** 2), cases + 1)


def _exact_tail(possible: list[dict[int, float]], observed: list[int]) -> float:
    # Fine-grained scores are put on a coarser grid. That changes the statistic, and the test of
    # the changed statistic is still exact.
    spacing = math.gcd(*(lead for leads in possible for lead in leads))
    farthest = [max(map(abs, leads)) for leads in possible]
    step = max(spacing, math.ceil(2 * sum(farthest) / _MOST_STEPS))
    chances, lowest = [1.0], 0
    for leads, far in zip(possible, farthest, strict=True):
        reach = round(far / step)
        on_grid: dict[int, float] = {}
        for lead, chance in leads.items():
            shift = round(lead / step) + reach
            on_grid[shift] = on_grid.get(shift, 0.0) + chance
        summed = [0.0] * (len(chances) + 2 * reach)
        for shift, chance in on_grid.items():
            window = slice(shift, shift + len(chances))
            summed[window] = [a + chance * b for a, b in zip(summed[window], chances, strict=True)]
        chances, lowest = summed, lowest - reach
    return min(math.fsum(chances[sum(round(lead / step) for lead in observed) - lowest :]), 1.0)


@lru_cache(maxsize=512)
def _possible_leads(pool: tuple[int, ...], size: int) -> dict[int, float]:
    """Each lead that `size` of these runs can have over the others, with its chance."""
    if size > (others := len(pool) - size):  # the smaller side is quicker to deal
        return {-lead: chance for lead, chance in _possible_leads(pool, others).items()}
    sums = [Counter({0: 1}), *(Counter[int]() for _ in range(size))]  # by number of runs taken
    for unit in pool:
        for taken in range(size, 0, -1):
            for total, ways in sums[taken - 1].items():
                sums[taken][total + unit] += ways
    deals, whole = math.comb(len(pool), size), sum(pool)
    return {
        _lead(total, size, whole, len(pool)): ways / deals for total, ways in sums[size].items()
    }


def _lead(total: int, size: int, whole: int, runs: int) -> int:
    """How far `size` of the runs are above their share of the whole, scaled to a whole number.

    For half of the runs, that is their total less that of the other half.
    """
    return (total * runs - whole * size) // math.gcd(size, runs)


def _lead_variance(pool: tuple[int, ...], size: int) -> float:
    runs = len(pool)
    return variance(pool) * runs * (size * (runs - size) // math.gcd(size, runs) ** 2)


def variance(values: Sequence[float]) -> float:
    mean = math.fsum(values) / len(values)
    return math.fsum((value - mean) ** 2 for value in values) / (len(values) - 1)


def _t_95(freedom: int) -> float:
    few = {1: 12.71, 2: 4.30, 3: 3.18, 4: 2.78}
    return few.get(freedom, 1.96 + 2.372 / freedom + 2.823 / freedom**2 + 2.556 / freedom**3)
