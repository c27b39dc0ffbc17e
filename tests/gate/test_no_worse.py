import json
import shutil

import pytest

from gitork.gate.wins import fault_in
from gitork.ledger.read import Ledger
from gitork.ledger.records import CaseScores, Opponent
from gitork.repo.git import Repo
from gitork.skills.yardstick import yardstick_of
from support.skills import (
    HOLDOUT,
    LOCK,
    PATH,
    add_skill,
    calls_made,
    edit,
    fact_cases,
    jsonl,
    seal_new,
)

pytestmark = pytest.mark.slow


def six_facts(repo):
    seal_new(repo, facts=6)


def forty_cases(repo):
    """Each fact is worth 0.25, which is half the margin."""
    seal_new(repo, facts=20, cases=fact_cases(40))


def step(repo, facts, remark="", code=0):
    edit(repo, facts, remark=remark)
    return repo.json("promote", "notes", "--no-worse", code=code)


def test_a_tie_names_the_command_that_lets_it_in_on_the_same_runs(prepared):
    repo = prepared(six_facts)
    base = repo.head()
    edit(repo, 6, remark="A longer text.\n")
    assert "git ork promote notes --no-worse" in repo.ork("promote", "notes", code=1).stdout
    plan, before = repo.json("promote", "notes", "--no-worse", "--dry-run"), calls_made()
    passed = repo.json("promote", "notes", "--no-worse")
    assert (passed["version"], passed["no_worse"], passed["attempt"]) == ("1.0.1", True, 1)
    assert calls_made() - before == plan["calls_for_a_tie"]
    assert calls_made() == 2 * 12 * passed["runs_per_case"]
    repo.ork("verify", "--base", base)

    edit(repo, 3)
    assert "--no-worse" not in repo.ork("promote", "notes", code=1).stdout
    won = step(repo, 12)
    assert (won["version"], won["no_worse"], won["attempt"]) == ("1.1.0", False, 2)
    rows = repo.ork("history", "notes").stdout.splitlines()
    assert (" win " in rows[1], " no worse " in rows[2]) == (True, True)


def test_small_losses_are_measured_against_the_yardstick(prepared):
    repo = prepared(forty_cases)
    repo.ork("seal", "notes", "--evidence", "margin", "-m", "One pass will do")
    assert step(repo, 19)["version"] == "1.0.1"
    lost = step(repo, 18, code=1)
    assert (lost["delta"], lost["champion_version"]) == (-0.5, "1.0.1")
    assert "over the yardstick, v1.0.0" in repo.ork("show", lost["id"]).stdout

    repo.ork("release", "notes", "-m", "Accept the loss")
    assert step(repo, 17)["opponent"]["version"] == "1.0.2"
    repo.ork("rollback", "notes", "1.0.1", "--yes")
    assert step(repo, 18, "Again.", code=1)["opponent"]["version"] == "1.0.0"
    assert step(repo, 20)["delta"] == 0  # the yardstick itself
    repo.ork("verify")


def test_verify_recomputes_a_step(prepared, monkeypatch):
    repo = prepared(six_facts)
    first, second = step(repo, 6, "One."), step(repo, 6, "Two.")
    monkeypatch.chdir(repo.root)
    ledger = Ledger(Repo())
    verdict = ledger[second["id"]]
    assert fault_in(ledger, verdict) is None
    few = [CaseScores(c.id, {"checks": [10]}, {"checks": [10]}) for c in verdict.cases]
    champion = Opponent(version=first["version"], content=first["content"])
    for change, fault in [
        ({"cases": few}, "do not win"),
        ({"no_worse": False}, "do not win"),
        ({"opponent": champion}, "yardstick"),
        ({"opponent": None}, "yardstick"),
    ]:
        assert fault in fault_in(ledger, verdict.model_copy(update=change))


def test_an_unsettled_edit_gets_more_runs_in_the_same_try(repo):
    # It loses 2.5, which is neither half of the margin nor far enough from all of it to show.
    options = ["--no-worse-test", "betting", "--margin", 5.1]
    seal_new(repo, facts=4, cases=fact_cases(4), options=options)
    edit(repo, 3)
    first = repo.json("promote", "notes", "--no-worse", code=4)
    assert (first["rule"], first["attempt"], first["delta"]) == ("incomplete", 1, -2.5)
    plan = ("promote", "notes", "--no-worse", "--dry-run")
    assert (repo.json(*plan)["attempt"], repo.json(*plan)["calls"]["most"]) == (1, calls_made())
    shutil.rmtree(repo.root / ".git/ork/cache")
    assert repo.json(*plan)["attempt"] == 2  # without those runs it is another draw


def test_a_new_seal_allows_it_unless_told_not_to(sealed):
    assert json.loads(sealed.read(LOCK))["no_worse_test"] == "light"
    narrow = sealed.ork("seal", PATH, "--margin", 0, "-m", "x", code=2)
    assert "--forbid-no-worse" in narrow.stderr
    sealed.ork("seal", PATH, "--forbid-no-worse", "-m", "Only wins")
    sealed.ork("seal", PATH, "--margin", 1, "-m", "It stays forbidden")
    edit(sealed, 2, remark="More.")
    assert "--allow-no-worse" in sealed.ork("promote", "notes", "--no-worse", code=2).stderr
    assert calls_made() == 0
    assert "--no-worse" not in sealed.ork("promote", "notes", code=1).stdout


def test_a_first_seal_with_too_narrow_a_margin_forbids_it(repo):
    add_skill(repo)
    repo.commit()
    assert repo.json("seal", "notes", "--margin", 0)["no_worse"] is False


def test_added_cases_are_no_waiver_and_let_a_new_feature_win(prepared):
    repo = prepared(six_facts)
    base = repo.head()
    step(repo, 6, "A step.")
    repo.write(HOLDOUT, jsonl(fact_cases(13)))
    added = repo.json("seal", "notes")
    assert (added["only_adds"], added["waiver"], added["added"]) == (True, False, ["h12"])
    won = step(repo, [*range(6), 12])
    assert (won["version"], won["opponent"]["version"]) == ("1.1.0", "1.0.0")
    assert repo.json("verify", "--base", base)["waivers"] == []


def test_added_cases_do_not_buy_a_rejected_edit_its_way_in(prepared, monkeypatch):
    repo = prepared(six_facts)
    trade = [*range(5), *range(12, 20)]
    assert step(repo, trade, code=1)["attempt"] == 1
    repo.write(HOLDOUT, jsonl(fact_cases(20)))
    repo.ork("seal", "notes")
    for flags in ([], ["--no-worse"]):
        lost = repo.json("promote", "notes", *flags, code=1)
        assert (lost["delta"], lost["attempt"]) == (3.5, 2)
        assert lost["reason"].startswith("On the 12 earlier cases alone")

    monkeypatch.chdir(repo.root)
    ledger = Ledger(Repo())
    seal = next(each for each in ledger.records("notes") if each.kind == "seal")
    claims = {"decision": "promoted", "no_worse": False, "replaces": seal.id}
    assert "do not win" in fault_in(ledger, ledger[lost["id"]].with_values(**claims))
    for change in (
        {"margin": 0.2},
        {"network": True},
        {"shell_for_scripts": True},
        {"gives_declared": False},
    ):
        assert "changes more" in fault_in(ledger, seal.with_values(**change))


@pytest.mark.parametrize("more", ["a case", "the margin", "the context", "the rubric"])
def test_a_seal_that_changes_more_is_a_waiver(sealed, more):
    cases, options = fact_cases(13), []
    if more == "a case":
        cases[0]["prompt"] = "another"
    elif more == "the rubric":
        rubric = {"dimensions": [{"name": "tone", "weight": 1}]}
        sealed.write(f"{PATH}/evals/rubric.json", json.dumps(rubric))
    elif more == "the margin":
        options = ["--margin", 0.4]
    else:
        sealed.write("shared.md", "Text.\n")
        sealed.commit()
        options = ["--context", "shared.md"]
    sealed.write(HOLDOUT, jsonl(cases))
    assert "needs a reason" in sealed.ork("seal", "notes", *options, code=2).stderr
    assert sealed.json("seal", "notes", *options, "-m", "Why")["waiver"] is True


def test_a_loss_on_the_earlier_cases_does_not_name_no_worse(repo):
    seal_new(repo, facts=6, options=["--evidence", "margin"])
    repo.write(HOLDOUT, jsonl(fact_cases(16)))
    repo.ork("seal", "notes")
    edit(repo, [*range(5), *range(12, 16)])
    told = repo.ork("promote", "notes", code=1).stdout
    assert ("earlier cases alone" in told, "--no-worse" in told) == (True, False)


def test_a_step_of_the_first_rule_is_its_own_yardstick(prepared, monkeypatch):
    repo = prepared(six_facts)
    passed = step(repo, 6, "One.")
    monkeypatch.chdir(repo.root)
    verdict, seal = Ledger(Repo()).chain(passed["id"])
    old = verdict.model_copy(update={"rule_version": 1, "opponent": None})
    assert (yardstick_of([verdict, seal]), yardstick_of([old, seal])) == (seal, old)
