import itertools
import random

import pytest

from gitork.ledger.records import Trend
from gitork.rule.needs import RunKind
from gitork.rule.recheck import MOST_RUNS, Baseline, pooled, weigh_lift
from support.rechecks import (
    after_a_narrow_win,
    after_a_recheck,
    after_one_run,
    pass_or_fail,
    rechecked,
    whole_scores,
)
from support.simulation import POLICY, Bench, follow

CASES = 12


def always(score):
    return lambda case: score


def baseline_at(score, runs=3, cases=CASES, **others):
    scores = {f"c{case}": [score] * runs for case in range(cases)}
    return Baseline(scores, **{"is_recheck": True, "is_on_these_models": True} | others)


def test_a_steady_skill_takes_one_pass_and_keeps_its_baseline():
    baseline = baseline_at(9)
    assert rechecked(always(8.6), CASES, baseline) == (Trend.STEADY, 1, baseline)


def test_a_suspect_is_run_again_however_plain_its_fall():
    baseline = baseline_at(9)
    assert rechecked(always(0), CASES, baseline, among=1) == (Trend.FELL, 3, baseline)


def test_one_bad_pass_is_no_fall():
    scores = iter([7] * CASES + [9] * 1000)
    assert rechecked(lambda case: next(scores), CASES, baseline_at(9)).trend is Trend.STEADY


def test_a_slow_slide_adds_up():
    baseline, trends = baseline_at(9), []
    for score in (8.8, 8.6, 8.4):
        trend, _, baseline = rechecked(always(score), CASES, baseline)
        trends.append(trend)
    assert trends == [Trend.STEADY, Trend.STEADY, Trend.FELL]


def test_a_rise_moves_the_baseline_so_that_losing_it_is_a_fall():
    risen = rechecked(always(9), CASES, baseline_at(6))
    assert risen.trend is Trend.ROSE
    assert rechecked(always(7), CASES, risen.baseline).trend is Trend.FELL


@pytest.mark.parametrize(
    "outdated",
    [
        baseline_at(9, 1, is_recheck=False),
        baseline_at(9, is_on_these_models=False),
        baseline_at(9, cases=8),
    ],
)
def test_a_baseline_that_is_no_good_is_replaced_by_several_runs(outdated):
    assert rechecked(always(9), CASES, outdated) == (Trend.STEADY, 3, baseline_at(9))


def test_noisier_cases_get_a_baseline_of_more_runs():
    rng = random.Random(0)
    skills = (
        whole_scores(rng, CASES, 0.5),
        whole_scores(rng, CASES, 2),
        pass_or_fail(rng, [0.5] * 12),
    )
    quiet, noisy, coin = (rechecked(skill(0), CASES, None).runs for skill in skills)
    assert quiet == 3 < noisy < coin == MOST_RUNS


def test_one_run_of_a_case_cannot_show_that_it_broke_and_a_recheck_can():
    def one_broken(case):
        return 10 if case else 0

    found = rechecked(one_broken, CASES, baseline_at(10, 1, is_recheck=False))
    assert (found.trend, found.runs) == (Trend.UNCLEAR, 8)
    baseline = rechecked(always(10), CASES, None).baseline
    assert rechecked(one_broken, CASES, baseline).trend is Trend.FELL


def test_a_baseline_too_thin_to_rule_out_a_fall_is_never_called_steady():
    def half_the_time():
        runs = [itertools.cycle([10, 0] if case % 2 else [0, 10]) for case in range(CASES)]
        return lambda case: next(runs[case])

    skill = half_the_time()
    thin = Baseline({f"c{case}": [skill(case)] for case in range(CASES)}, is_on_these_models=True)
    found = rechecked(half_the_time(), CASES, thin)
    assert found.trend is Trend.UNCLEAR
    assert rechecked(half_the_time(), CASES, found.baseline).trend is Trend.STEADY


def test_verdicts_together_show_what_none_shows_alone():
    verdict = baseline_at(10, 1, is_recheck=False)
    found = rechecked(lambda case: 10 if case else 0, CASES, pooled([verdict] * 4, 0.5))
    assert found.trend is Trend.FELL


def test_a_pool_is_lucky_if_any_of_its_runs_are_and_takes_only_the_same_cases():
    won, plain = baseline_at(9, 2, may_be_lucky=True), baseline_at(9, 1)
    assert pooled([won, plain, baseline_at(9, cases=8)], 0.5) == baseline_at(9, may_be_lucky=True)
    assert pooled([plain, plain], 0.5) == baseline_at(9, 2)


def test_a_fall_that_was_shown_once_need_not_be_shown_again():
    baseline = baseline_at(10, 1, is_recheck=False, has_fallen=True)
    assert rechecked(lambda case: 10 if case else 0, CASES, baseline) == (Trend.FELL, 3, baseline)


def test_more_skills_and_a_winners_luck_both_ask_for_more_evidence():
    def two_broken(case):
        return 10 * (case > 1)

    thin, won = (baseline_at(10, 1, is_recheck=False, may_be_lucky=each) for each in (False, True))
    assert rechecked(two_broken, CASES, thin, among=20).trend is Trend.FELL
    assert rechecked(two_broken, CASES, thin, among=50).trend is Trend.UNCLEAR
    assert rechecked(two_broken, CASES, won, among=20).trend is Trend.UNCLEAR


@pytest.mark.parametrize(("with_skill", "is_clear", "runs"), [(9, True, 1), (5, False, 3)])
def test_the_lift_is_run_again_only_while_it_is_unclear(with_skill, is_clear, runs):
    def meet(need):
        return bench.meet(need._replace(kind=RunKind.PAIRED))

    bench = Bench(always(with_skill), always(5), CASES)
    assert follow(weigh_lift(range(CASES), POLICY), meet).is_clear == is_clear
    assert bench.runs == 2 * CASES * runs


@pytest.mark.slow
@pytest.mark.parametrize("baseline_of", [after_a_recheck, after_one_run, after_a_narrow_win])
def test_few_false_alarms_and_few_misses(baseline_of):
    rng, alarms, found = random.Random(0), 0, 0
    for _ in range(100):
        skill = whole_scores(rng, CASES)
        baseline = baseline_of(skill, CASES)
        alarms += rechecked(skill(0), CASES, baseline, among=1).trend is Trend.FELL
        found += rechecked(skill(1.5), CASES, baseline, among=50).trend is Trend.FELL
    assert alarms <= 5
    assert found >= 90
