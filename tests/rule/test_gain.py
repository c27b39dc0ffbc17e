import random
from statistics import fmean

import pytest

from gitork.ledger.records import CaseScores, OwnFailure, Rule
from gitork.rule.gain import MOST_RUNS
from gitork.rule.scores import Policy
from support.simulation import (
    COARSE_SHAPES,
    POLICY,
    SHAPES,
    Bench,
    campaign_calls,
    decide,
    old_runs,
    ruling_on,
    share_promoted,
    share_stopped_early,
    side_at,
    wins,
)


def steady(scores):
    return [[score] * MOST_RUNS for score in scores]


@pytest.mark.slow
@pytest.mark.parametrize("cases", [7, 12, 30, 50])
def test_an_edit_with_no_effect_is_promoted_at_most_once_in_a_hundred(cases):
    assert share_promoted(cases, effect=0, noise=1.0, trials=2000) <= 0.01


@pytest.mark.slow
@pytest.mark.parametrize(("cases", "noise", "share"), [(12, 1.0, 0.85), (30, 1.5, 0.80)])
def test_a_true_gain_of_one_point_is_mostly_promoted(cases, noise, share):
    assert share_promoted(cases, effect=1, noise=noise, trials=2000) >= share


@pytest.mark.slow
@pytest.mark.parametrize(("cases", "noise"), [(7, 1.0), (30, 1.5)])
def test_twenty_tries_rarely_get_a_useless_edit_through(cases, noise):
    assert share_promoted(cases, effect=0, noise=noise, trials=200, tries=20) <= 0.05


@pytest.mark.parametrize("attempt", [1, 5, 20])
@pytest.mark.parametrize(("fixed", "cases"), [(1, 7), (5, 50)])
def test_a_deterministic_fix_wins_wherever_its_cases_fall(fixed, cases, attempt):
    rng = random.Random(attempt)
    last = list(range(cases - fixed, cases))
    for broken in [last, *(rng.sample(range(cases), fixed) for _ in range(10))]:
        champion = steady(0 if case in broken else 10 for case in range(cases))
        assert wins(champion, steady([10] * cases), attempt)


@pytest.mark.parametrize("margin", [0.1, 0.3, 0.5, 0.7])
def test_a_gain_of_exactly_the_margin_wins_and_a_hair_less_does_not(margin):
    policy = Policy(margin, {"quality": 0.3})
    for tenths in range(0, 90, 7):
        old = steady([tenths / 10] * 12)
        exact = ruling_on(old, steady([round(tenths / 10 + margin, 1)] * 12), policy=policy)
        short = ruling_on(old, steady([tenths / 10 + margin - 1e-4] * 12), policy=policy)
        assert (exact.rule, short.rule) == (Rule.ALL_MET, Rule.MARGIN)


def test_a_tie_keeps_the_champion_even_with_no_margin():
    policy = Policy(0, {"quality": 1}, evidence="margin")
    assert ruling_on(steady([7] * 5), steady([7] * 5), policy=policy).rule is Rule.MARGIN


def test_a_clear_loser_is_rejected_after_eight_cases_and_a_winner_runs_them_all():
    assert len(ruling_on(steady([8] * 50), steady([5] * 50)).paired.cases) == 8
    assert len(ruling_on(steady([0] * 50), steady([10] * 50)).paired.cases) == 50


def test_a_gain_that_could_be_noise_is_rejected_with_what_would_settle_it():
    old, new = [[0, 10] * 4] * 3, [[10, 10, 10, 0, 10, 0, 10, 0]] * 3
    ruling = ruling_on(old, new)
    assert (ruling.rule, ruling.paired.runs) == (Rule.NOISE, MOST_RUNS)
    assert "a holdout of about" in ruling.reason
    untested = ruling_on(old, new, policy=Policy(0.5, {"quality": 1}, evidence="margin"))
    assert (untested.rule, untested.paired.runs) == (Rule.ALL_MET, 1)


def two_dimensions(safety_after, **rules):
    cases = [
        CaseScores(
            f"c{number}",
            {"style": [2] * 8, "safety": [8] * 8},
            {"style": [10] * 8, "safety": [after] * 8},
        )
        for number, after in enumerate(safety_after)
    ]
    return decide(cases, len(cases), Policy(0.5, {"style": 3, "safety": 1}, **rules), 1)


def test_dimensions_are_weighted():
    paired = two_dimensions([8] * 12).paired
    assert (paired.champion, paired.challenger) == (3.5, 9.5)


@pytest.mark.parametrize(
    ("safety", "rules", "rule"),
    [
        ([8] * 12, {"min_pass": 9.5}, Rule.ALL_MET),
        ([8] * 12, {"min_pass": 9.6}, Rule.MIN_PASS),
        ([8] * 12, {"blockers": {"safety": 8}}, Rule.ALL_MET),
        ([8] * 12, {"blockers": {"safety": 8.1}}, Rule.MIN_BLOCKER),
        ([7.5] * 12, {}, Rule.ALL_MET),
        ([7] * 12, {}, Rule.REGRESSION),
        # One run cannot show that a single broken case is more than noise, so it takes more.
        ([0] + [8] * 11, {}, Rule.REGRESSION),
        ([0] + [8] * 11, {"evidence": "margin"}, Rule.REGRESSION),
    ],
)
def test_a_higher_mean_must_clear_the_floors_too(safety, rules, rule):
    assert two_dimensions(safety, **rules).rule is rule


def test_a_fall_that_could_be_noise_gets_every_run_and_then_blocks_nothing():
    old = {"style": [2] * 8, "safety": [10, 0, 10, 0] * 2}
    same, fallen = ({"style": [10] * 8, "safety": [first, 0, 10, 0] * 2} for first in (10, 0))
    cases = [CaseScores(f"c{n}", old, fallen if n < 3 else same) for n in range(12)]
    ruling = decide(cases, 12, Policy(0.5, {"style": 3, "safety": 1}), 1)
    assert ruling.paired.dimensions["safety"].delta == -0.625
    assert (ruling.rule, ruling.paired.runs) == (Rule.ALL_MET, MOST_RUNS)


def test_missing_scores_give_no_ruling():
    case = CaseScores("a", {"quality": [0]}, {"quality": [10]})
    assert decide([case], 1, Policy(0.5, {"quality": 1}), 1) is None
    assert decide([case] * 11, 12, Policy(0.5, {"quality": 1}), 1) is None


@pytest.mark.slow
@pytest.mark.parametrize("cached", [False, True])
@pytest.mark.parametrize("shape", [*SHAPES, *COARSE_SHAPES])
def test_a_gain_of_twice_the_margin_is_rarely_stopped_early_in_any_shape(shape, cached):
    assert share_stopped_early(shape, 250, cached) <= 0.05


@pytest.mark.slow
def test_ten_edits_take_far_fewer_calls_than_running_each_in_full():
    assert fmean(map(campaign_calls, range(200))) <= 780  # 760, and twice the standard error


@pytest.mark.parametrize("cases", [7, 12, 50])
def test_old_runs_never_promote_however_far_behind_they_are(cases):
    bench = Bench(lambda _: 8, lambda _: 8, cases, old=dict.fromkeys(range(cases), 2))
    assert bench.ruling().rule is Rule.MARGIN


@pytest.mark.parametrize(("weak", "cached"), [(range(44, 50), True), (range(25, 50, 5), False)])
def test_the_champions_weak_cases_are_found_and_run_before_a_stop(weak, cached):
    def champion(case):
        return 1 if case in weak else 8

    def challenger(case):
        return 9 if case in weak else 7 if case < 4 else 8

    bench = Bench(champion, challenger, 50, old_runs(champion, 50) if cached else {})
    assert bench.ruling().rule is Rule.ALL_MET


def test_a_loser_on_thousands_of_cases_costs_a_few_dozen():
    rng = random.Random(0)
    levels = [rng.gauss(6.5, 1) for _ in range(5000)]
    bench = Bench(side_at(rng, levels), side_at(rng, levels, effect=-0.5), 5000)
    assert (bench.ruling().rule, bench.runs < 150) == (Rule.MARGIN, True)


def with_own_failures(champion, challenger):
    """A clear win, but for so many cases whose every run needed a retry."""
    cases = []
    for number in range(12):
        sides = [s for s, n in (("champion", champion), ("challenger", challenger)) if number < n]
        failures = [OwnFailure(side, run, "error", False) for side in sides for run in range(1, 9)]
        runs = ({"quality": [2] * 8}, {"quality": [9] * 8})
        cases.append(CaseScores(f"c{number}", *runs, own_failures=failures))
    ruling = decide(cases, 12, POLICY, 1)
    return ruling.rule, ruling.paired.runs


def test_clearly_more_own_failures_reject_and_a_suspicion_gets_more_runs():
    assert with_own_failures(0, 1) == with_own_failures(6, 6) == (Rule.ALL_MET, 1)
    assert with_own_failures(0, 5) == (Rule.REGRESSION, 1)
    assert with_own_failures(0, 2) == (Rule.REGRESSION, 3)
    assert with_own_failures(10, 12) == (Rule.ALL_MET, MOST_RUNS)
