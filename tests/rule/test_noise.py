import itertools
import math
import random
import statistics

import pytest

from gitork.ledger.records import CaseScores
from gitork.rule.noise import (
    cases_to_settle,
    interval_across_cases,
    mean_gain,
    p_value,
    variance_of_gain,
)
from gitork.rule.scores import PairedScores, Policy


def by_enumeration(pairs):
    observed = sum(sum(new) for _, new in pairs)
    deals = [list(map(sum, itertools.combinations(old + new, len(new)))) for old, new in pairs]
    totals = list(map(sum, itertools.product(*deals)))
    return sum(total >= observed - 1e-9 for total in totals) / len(totals)


@pytest.mark.parametrize("values", [range(11), (0, 10), (0, 10 / 3, 20 / 3, 10), (6.5, 7, 7.1, 9)])
def test_the_p_value_is_the_exact_permutation_one(values):
    rng = random.Random(1)
    for cases, runs in [(8, 1), (4, 2), (3, 3), (1, 5)] * 5:
        pairs = [(rng.choices(values, k=runs), rng.choices(values, k=runs)) for _ in range(cases)]
        assert p_value(pairs) == pytest.approx(by_enumeration(pairs))


@pytest.mark.parametrize("values", [range(11), (0, 10), (6.5, 7, 7.1, 9)])
def test_the_sides_may_have_unequal_numbers_of_runs(values):
    rng = random.Random(1)
    for cases, old, new in [(4, 1, 3), (3, 5, 1), (2, 2, 4), (2, 5, 3)] * 5:
        pairs = [(rng.choices(values, k=old), rng.choices(values, k=new)) for _ in range(cases)]
        assert p_value(pairs) == pytest.approx(by_enumeration(pairs))


def test_many_cases_with_unequal_runs_come_close_to_the_exact_test():
    rng = random.Random(3)
    pairs = [([0, 10], [rng.choice((0, 10)) for _ in range(6)]) for _ in range(200)]
    neutral = ([0, 10], [0, 10] * 3)
    assert p_value([*pairs, neutral]) == pytest.approx(p_value(pairs), abs=0.03)


def test_fine_grained_scores_come_close():
    rng = random.Random(2)
    for _ in range(10):
        pairs = [([rng.uniform(0, 8)], [rng.uniform(2, 10)]) for _ in range(12)]
        assert p_value(pairs) == pytest.approx(by_enumeration(pairs), rel=0.1, abs=1e-3)


def test_many_cases_come_close_to_the_sign_test():
    pairs = [([0], [10])] * 230 + [([10], [0])] * 170
    exact = sum(math.comb(400, wins) for wins in range(230, 401)) / 2**400
    assert p_value(pairs) == pytest.approx(exact, rel=0.2)


def test_many_cases_with_two_runs_come_close_to_the_exact_chance():
    pairs = [([0, 0], [10, 10])] * 45 + [([10, 10], [0, 0])] * 25 + [([0, 10], [10, 0])] * 140
    # Of the six ways to deal a case's runs, one is a win, one is a loss and four are ties.
    deals = sum(
        math.comb(210, wins) * math.comb(210 - wins, losses) * 4 ** (210 - wins - losses)
        for wins in range(211)
        for losses in range(min(wins - 20, 210 - wins) + 1)
    )
    assert p_value(pairs) == pytest.approx(deals / 6**210, rel=0.2)


def test_twice_the_evidence_takes_four_times_the_cases():
    one_deviation, two_deviations = 0.1587, 0.0228
    assert cases_to_settle(12, one_deviation, two_deviations) == 48


def test_equal_scores_are_no_evidence():
    assert p_value([([7, 7], [7, 7])] * 9) == 1


@pytest.mark.parametrize("runs", [1, 3])
def test_the_variance_of_a_gain_is_the_one_that_repeated_bake_offs_show(runs):
    rng = random.Random(3)
    bake_offs = [
        [tuple([rng.gauss(mean, 1) for _ in range(runs)] for mean in (5, 6)) for _ in range(7)]
        for _ in range(2000)
    ]
    seen = statistics.variance(map(mean_gain, bake_offs))
    assert statistics.fmean(map(variance_of_gain, bake_offs)) == pytest.approx(seen, rel=0.1)


@pytest.mark.parametrize("cases", [7, 30])
def test_the_interval_across_cases_covers_the_gain_on_new_ones(cases):
    rng, covered = random.Random(4), 0
    for _ in range(2000):
        gains = [rng.gauss(1, 2) for _ in range(cases)]
        covered += abs(sum(gains) / cases - 1) <= interval_across_cases(gains, 1)
    assert 0.935 <= covered / 2000 <= 0.965


def test_equal_gains_still_leave_doubt():
    def interval(old, new, cases=12):
        scores = [CaseScores("c", {"quality": [old]}, {"quality": [new]})] * cases
        return PairedScores(scores, Policy(0.5, {"quality": 1})).uncertainty

    assert interval(3, 8) == pytest.approx(0.92, abs=0.01)  # as if one case had gained nothing
    assert interval(10, 10) == pytest.approx(1.83, abs=0.01)  # as if one had failed
    assert interval(8.75, 8.75) == pytest.approx(0.23, abs=0.01)
    assert interval(3, 8, cases=1) is None
