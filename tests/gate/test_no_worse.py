import random

import pytest

from gitork.audit.wins import flaw_in
from gitork.ledger.read import Ledger
from gitork.ledger.records import CaseScores, Footprint, Rule
from gitork.repo.git import Repo
from gitork.rule import no_worse
from gitork.rule.no_worse import saving
from gitork.rule.scores import Policy
from support.simulation import (
    POLICY,
    decide,
    no_worse_ruling,
    noisy,
    one_flaky_case,
    rarely_ruined,
    share_no_worse,
)
from support.skills import PATH, SKILL, add_skill, calls_made, edit, fact_cases

PADDING = "Words that change nothing.\n" * 4


@pytest.mark.slow
@pytest.mark.parametrize(
    ("world", "cases"),
    [(noisy, 30), (rarely_ruined, 30), (rarely_ruined, 100), (one_flaky_case, 12)],
)
def test_a_loss_of_the_margin_is_promoted_at_most_once_in_a_hundred(world, cases):
    assert share_no_worse(world, cases, loss=0.5, noise=1.0, trials=600) <= 0.01


@pytest.mark.slow
def test_twenty_tries_rarely_get_such_a_loss_through():
    assert share_no_worse(rarely_ruined, 50, loss=0.5, noise=0, trials=100, tries=20) <= 0.05


@pytest.mark.slow
@pytest.mark.parametrize(("cases", "noise", "share"), [(12, 1.0, 0.9), (30, 1.5, 0.7)])
def test_an_edit_that_loses_nothing_is_mostly_promoted(cases, noise, share):
    assert share_no_worse(noisy, cases, loss=0, noise=noise, trials=300) >= share


@pytest.mark.parametrize("attempt", [1, 20])
@pytest.mark.parametrize("cases", [1, 7, 200])
def test_a_steady_tie_wins_after_the_runs_that_were_announced(cases, attempt):
    ruling = no_worse_ruling(lambda case, side: 10, cases, attempt)
    assert ruling.rule is Rule.ALL_MET
    assert ruling.paired.runs == no_worse.runs_to_show_a_tie(cases, POLICY, attempt)
    assert ruling.paired.runs * cases >= 90  # fewer cannot rule out one ruined run in twenty


@pytest.mark.parametrize("attempt", [1, 20])
def test_the_error_budget_is_divided_by_the_try(attempt):
    assert no_worse_ruling(lambda case, side: 10, 12, attempt).p_needed == 0.01 / attempt


@pytest.mark.parametrize(("loss", "rule"), [(0.5, Rule.MARGIN), (0.4999, Rule.ALL_MET)])
def test_untested_a_loss_of_exactly_the_margin_is_rejected_and_a_hair_less_is_not(loss, rule):
    untested = Policy(0.5, {"quality": 1}, evidence="margin")
    assert no_worse_ruling(lambda case, side: 8 - loss * side, 12, policy=untested).rule is rule


def test_a_broken_case_is_rejected_early():
    ruling = no_worse_ruling(lambda case, side: 0 if side and case == 3 else 10, 12)
    assert (ruling.rule, ruling.paired.runs) == (Rule.MARGIN, 2)


def test_floors_and_dimensions_still_hold():
    floored = Policy(0.5, {"quality": 1}, min_pass=8)
    assert no_worse_ruling(lambda *_: 7, 12, policy=floored).rule is Rule.MIN_PASS
    sides = ({"a": [7] * 25, "b": [7] * 25}, {"a": [8] * 25, "b": [6] * 25})
    cases = [CaseScores(f"c{n}", *sides) for n in range(12)]
    traded = decide(cases, 12, Policy(0.5, {"a": 1, "b": 1}), 1, no_worse.deliberate)
    assert traded.rule is Rule.REGRESSION


def test_fewer_tokens_count_only_beyond_noise():
    def is_cheaper(factor, rng):
        old, new = ([round(rng.gauss(1000 * f, 200)) for _ in range(12)] for f in (1, factor))
        sides = Footprint(size=10, tokens_by_case=old), Footprint(size=20, tokens_by_case=new)
        return saving(*sides) is not None

    rng = random.Random(0)
    assert sum(is_cheaper(1, rng) for _ in range(500)) <= 35
    assert sum(is_cheaper(0.6, rng) for _ in range(100)) >= 95


def padded_skill(repo):
    add_skill(repo, cases=fact_cases(6))
    edit(repo, 6, remark=PADDING)
    repo.commit()
    repo.ork("seal", "notes", "--allow-no-worse", "--margin", 1.5)


@pytest.mark.slow
def test_a_shorter_skill_that_ties_wins_only_with_the_flag_and_verify_recomputes_it(
    prepared, monkeypatch
):
    repo = prepared(padded_skill)
    edit(repo, 6)
    assert repo.json("promote", "notes", code=1)["rule"] == "margin"
    plan, before = repo.json("promote", "notes", "--no-worse", "--dry-run"), calls_made()
    won = repo.json("promote", "notes", "--no-worse")
    assert (won["no_worse"], won["delta"], won["attempt"]) == (True, 0, 2)
    assert calls_made() - before == plan["calls_for_a_tie"]
    assert f"{len(PADDING)} bytes shorter" in won["reason"]
    repo.ork("verify")

    monkeypatch.chdir(repo.root)
    ledger = Ledger(Repo())
    verdict = ledger[won["id"]]
    few = [CaseScores(c.id, {"checks": [10]}, {"checks": [10]}) for c in verdict.cases]
    for change, flaw in [
        ({"cases": few}, "do not win"),
        ({"no_worse": False}, "do not win"),
        ({"challenger_footprint": verdict.champion_footprint}, "neither shorter nor cheaper"),
        ({"challenger_footprint": Footprint(size=1)}, "other sizes"),
    ]:
        assert flaw in flaw_in(ledger, verdict.model_copy(update=change))

    edit(repo, 5)
    lost = repo.json("promote", "notes", "--no-worse", code=1)
    assert (lost["rule"], lost["attempt"]) == ("margin", 3)  # the tie bought no new budget


def test_it_needs_the_seals_leave_and_a_possible_saving(sealed):
    sealed.write(SKILL, sealed.read(SKILL) + PADDING)
    assert "--allow-no-worse" in sealed.ork("promote", "notes", "--no-worse", code=2).stderr
    narrow = sealed.ork("seal", PATH, "--allow-no-worse", "--margin", 0, "-m", "x", code=2)
    assert "needs a margin" in narrow.stderr
    sealed.ork("seal", PATH, "--allow-no-worse", "-m", "Allow cuts")
    assert "not shorter" in sealed.ork("promote", "notes", "--no-worse", code=2).stderr
    assert calls_made() == 0
