import random
from functools import partial

import pytest

from gitork.ledger.records import CaseScores, Decision, Rule
from gitork.rule import no_worse
from gitork.rule.scores import Policy
from support.simulation import (
    BETTING,
    POLICY,
    Bench,
    History,
    decide,
    is_win,
    no_worse_ruling,
    noisy,
    one_flaky_case,
    rarely_ruined,
    share_no_worse,
    side_at,
)

EITHER_TEST = pytest.mark.parametrize("policy", [POLICY, BETTING], ids=["light", "betting"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("world", "loss", "most"), [(noisy, 0.5, 0.1), (rarely_ruined, 0.5, 0.2), (noisy, 1.0, 0.02)]
)
def test_the_light_test_seldom_passes_a_loss(world, loss, most):
    assert share_no_worse(world, 12, loss=loss, noise=1.0, trials=300) <= most


@pytest.mark.slow
def test_the_light_test_passes_an_edit_with_no_effect():
    assert share_no_worse(noisy, 12, loss=0, noise=1.0, trials=300) >= 0.98


@pytest.mark.slow
@pytest.mark.parametrize(
    ("world", "cases"),
    [(noisy, 30), (rarely_ruined, 30), (rarely_ruined, 100), (one_flaky_case, 12)],
)
def test_the_betting_test_passes_a_loss_of_the_margin_at_most_once_in_a_hundred(world, cases):
    assert share_no_worse(world, cases, loss=0.5, noise=1.0, trials=600, policy=BETTING) <= 0.01


@pytest.mark.slow
def test_twenty_tries_rarely_get_such_a_loss_through_the_betting_test():
    assert share_no_worse(rarely_ruined, 50, 0.5, 0, trials=100, tries=20, policy=BETTING) <= 0.05


@pytest.mark.slow
@pytest.mark.parametrize(("cases", "noise", "share"), [(12, 1.0, 0.9), (30, 1.5, 0.7)])
def test_the_betting_test_mostly_passes_an_edit_that_loses_nothing(cases, noise, share):
    assert share_no_worse(noisy, cases, loss=0, noise=noise, trials=300, policy=BETTING) >= share


def history_of(rng, cases):
    levels = [rng.gauss(5.5, 1) for _ in range(cases)]
    return History(partial(side_at, rng, levels, 1.0), cases)


@pytest.mark.slow
def test_small_losses_do_not_add_up():
    rng, kept = random.Random(0), 0
    for _ in range(20):
        history = history_of(rng, 12)
        for _ in range(20):
            history.edit(-0.2)
        kept += history.champion >= -0.7
    assert kept >= 19


@pytest.mark.slow
def test_small_gains_add_up_to_a_win():
    rng, won = random.Random(0), 0
    for _ in range(20):
        history = history_of(rng, 24)
        for _ in range(5):
            history.edit(0.2)
        won += history.wins > 0
    assert won >= 16


def test_an_edit_that_undoes_what_the_champion_had_gained_is_rejected():
    step = no_worse_ruling(lambda case, side: 7 + 0.4 * side, 12)
    assert step.no_worse
    for score, passes in ((7, True), (6.8, False)):
        bench = Bench(lambda case: 7, lambda case, score=score: score, 12)
        assert is_win(bench.no_worse_ruling(champion=step.paired.cases)) is passes


@pytest.mark.parametrize(("policy", "fewest"), [(POLICY, 40), (BETTING, 90)])
@pytest.mark.parametrize("attempt", [1, 20])
@pytest.mark.parametrize("cases", [1, 7, 200])
def test_a_steady_tie_passes_after_the_runs_that_were_announced(cases, attempt, policy, fewest):
    ruling = no_worse_ruling(lambda case, side: 10, cases, attempt, policy)
    assert (ruling.rule, ruling.no_worse) == (Rule.ALL_MET, True)
    assert ruling.paired.runs == no_worse.runs_to_show_a_tie(cases, policy, attempt)
    assert ruling.paired.runs * cases >= fewest


@pytest.mark.parametrize(("policy", "budget"), [(POLICY, 0.15), (BETTING, 0.01)])
@pytest.mark.parametrize("attempt", [1, 20])
def test_the_error_budget_is_divided_by_the_try(attempt, policy, budget):
    assert no_worse_ruling(lambda *_: 10, 12, attempt, policy).p_needed == budget / attempt


@pytest.mark.parametrize(("loss", "rule"), [(0.5, Rule.MARGIN), (0.4999, Rule.ALL_MET)])
def test_untested_a_loss_of_exactly_the_margin_is_rejected_and_a_hair_less_is_not(loss, rule):
    untested = Policy(0.5, {"quality": 1}, evidence="margin")
    assert no_worse_ruling(lambda case, side: 8 - loss * side, 12, policy=untested).rule is rule


@EITHER_TEST
@pytest.mark.parametrize(("broken", "most_runs"), [(1, 9), (4, 2), (12, 1)])
def test_broken_cases_are_rejected_once_flaky_ones_could_not_explain_them(
    policy, broken, most_runs
):
    ruling = no_worse_ruling(lambda case, side: 0 if side and case < broken else 10, 12, 1, policy)
    assert (ruling.rule, ruling.paired.runs <= most_runs) == (Rule.MARGIN, True)


@EITHER_TEST
def test_a_sure_fix_of_one_case_in_seven_is_a_win(policy):
    ruling = no_worse_ruling(lambda case, side: 10 if side or case else 0, 7, 1, policy)
    assert (ruling.decision, ruling.no_worse) == (Decision.PROMOTED, False)


def test_floors_and_dimensions_still_hold():
    floored = Policy(0.5, {"quality": 1}, min_pass=8)
    assert no_worse_ruling(lambda *_: 7, 12, policy=floored).rule is Rule.MIN_PASS
    sides = ({"a": [7] * 25, "b": [7] * 25}, {"a": [8] * 25, "b": [6] * 25})
    cases = [CaseScores(f"c{n}", *sides) for n in range(12)]
    traded = decide(cases, 12, Policy(0.5, {"a": 1, "b": 1}), 1, no_worse.deliberate)
    assert traded.rule is Rule.REGRESSION
