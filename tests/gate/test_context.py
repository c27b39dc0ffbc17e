import json

import pytest

from gitork.gate.seal import seal_holdout
from gitork.gate.seal_options import SealOptions
from gitork.repo.git import Repo
from gitork.skills.committing import Committing
from support.skills import (
    HOLDOUT,
    PATH,
    add_skill,
    before_each_run,
    calls_made,
    edit,
    fact_cases,
    jsonl,
    once,
)

pytestmark = pytest.mark.slow

SHARED = "shared/facts.md"
RUNNER = "command:sh -c 'echo >>~/calls; cd $ORK_SKILL_DIR; cat SKILL.md ../../shared/*'"


def facts(count):
    return "".join(f"fact-{number}.\n" for number in range(count))


def two_readers(repo):
    """Both skills get all of their six facts from one shared file."""
    repo.write(SHARED, facts(6))
    for path in (PATH, "skills/other"):
        add_skill(repo, path, facts=0)
    practice = {"id": 1, "prompt": "p", "checks": [{"type": "contains", "value": "fact-5."}]}
    repo.write(f"{PATH}/evals/evals.json", json.dumps({"evals": [practice]}))
    repo.git("config", "ork.runner", RUNNER)
    repo.commit()
    for name in ("notes", "other"):
        repo.ork("seal", name, "--context", "shared", "--evidence", "margin")


@pytest.fixture
def readers(prepared):
    return prepared(two_readers)


def test_a_broken_shared_file_passes_nothing(readers):
    base = readers.head()
    readers.write(SHARED, facts(1))
    assert [each["edited"] for each in readers.json("list")] == [True, True]
    assert "-fact-5." in readers.ork("diff", "notes").stdout
    assert readers.json("compare", "notes")["delta"] == -10
    readers.commit()
    for flags in ([], ["--base", base]):
        assert f"reads {SHARED}" in readers.ork("verify", *flags, code=1).stderr
    lost = readers.json("promote", "--all", "--no-worse", code=1)
    assert [(each["champion_score"], round(each["delta"])) for each in lost] == [(5, -4)] * 2


def test_a_better_shared_file_wins_for_each_reader_and_is_committed(readers):
    base = readers.head()
    readers.write(SHARED, facts(12))
    assert [each["version"] for each in readers.json("promote", "--all")] == ["1.1.0"] * 2
    assert not readers.status()
    assert readers.json("verify", "--base", base)["waivers"] == []
    assert "unchanged 2" in readers.ork("promote", "--all").stdout


def test_losses_in_the_context_do_not_add_up(readers):
    readers.ork("seal", "notes", "--margin", 1, "-m", "Wider")
    readers.write(SHARED, facts(5))
    readers.ork("promote", "notes", "--no-worse")
    readers.write(SHARED, facts(4))
    assert round(readers.json("promote", "notes", "--no-worse", code=1)["delta"], 1) == -1.7


def test_a_revision_brings_its_own_edit_to_the_context(readers):
    readers.git("switch", "-c", "draft")
    readers.write(SHARED, facts(12))
    readers.commit()
    readers.git("switch", "-")
    readers.write("shared/style.md", "Be brief.\n")
    readers.commit()
    assert readers.json("promote", "notes", "--from", "draft")["delta"] == 5
    assert (readers.read(SHARED), readers.read("shared/style.md")) == (facts(12), "Be brief.\n")

    readers.write(SHARED, facts(11))
    readers.commit()
    assert "each changed" in readers.ork("promote", "other", "--from", "draft", code=2).stderr


def test_only_a_verdict_or_a_waiver_lets_an_edit_to_the_context_in(readers):
    edit(readers, 12)
    readers.ork("promote", "notes")
    readers.ork("retire", "other", "-m", "Gone")
    base = readers.head()
    readers.write(SHARED, facts(1))
    readers.commit()
    readers.ork("rollback", "notes", "1.0.0", "--yes")
    readers.write(HOLDOUT, jsonl(fact_cases(13)))
    readers.ork("seal", "notes")
    assert f"reads {SHARED}" in readers.ork("verify", "--base", base, code=1).stderr
    assert readers.json("release", "notes", "-m", "Trim it")["waiver"] is True
    readers.ork("verify", "--base", base, "--allow-waivers")


def test_a_skill_in_the_context_goes_through_its_own_gate_first(readers):
    readers.ork("seal", "notes", "--context", "skills", "--context", "shared", "-m", "Reads it")
    edit(readers, 12, "skills/other")
    assert "does not differ" in readers.ork("promote", "notes", code=2).stderr
    readers.ork("promote", "other")
    readers.ork("verify", code=1)
    readers.ork("promote", "notes", "--no-worse")
    readers.ork("verify")


def test_a_runner_that_is_part_of_the_edit_is_refused(readers):
    readers.write("shared/run.sh", "cat\n")
    refused = readers.ork("promote", "notes", "--runner", "command:sh shared/run.sh", code=2)
    assert "$ORK_SKILL_DIR/../../shared/run.sh" in refused.stderr
    assert calls_made() == 0


def test_losses_do_not_add_up_once_a_squash_has_dropped_the_yardsticks_context(readers):
    readers.ork("seal", "notes", "--margin", 1, "-m", "Wider")
    base = readers.head()
    readers.write(SHARED, facts(12))
    yardstick = readers.json("promote", "notes")["context"]
    readers.write(SHARED, facts(11))
    readers.ork("promote", "notes", "--no-worse")
    readers.git("reset", "--soft", base)
    readers.commit()
    (readers.root / ".git/objects" / yardstick[:2] / yardstick[2:]).unlink()  # as in a new clone

    readers.ork("retire", "other", "-m", "Gone")
    base = readers.head()
    for remark in ("", "Reworded.\n"):
        readers.write(SHARED, facts(10) + remark)
        readers.ork("promote", "notes", "--no-worse")
    readers.ork("verify", "--base", base)
    readers.write(SHARED, facts(9))
    assert round(readers.json("promote", "notes", "--no-worse", code=1)["delta"], 1) == -1.7


def test_a_rollback_leaves_the_yardsticks_context_as_it_leaves_the_shared_files(readers):
    readers.ork("retire", "other", "-m", "Gone")
    base = readers.head()
    readers.write(SHARED, facts(12))
    readers.ork("promote", "notes")
    assert SHARED in readers.ork("rollback", "notes", "1.0.0", "--yes").stderr
    readers.write(SHARED, facts(9))
    assert readers.json("promote", "notes", "--no-worse", code=1)["delta"] == -2.5
    readers.write(SHARED, facts(13))
    assert readers.json("promote", "notes", "--no-worse")["no_worse"] is True
    readers.ork("verify", "--base", base)


def test_readers_of_different_files_all_come_in_at_once(readers):
    readers.ork("seal", "notes", "--context", SHARED, "-m", "Only that one")
    base = readers.head()
    readers.write(SHARED, facts(7))
    readers.write("shared/style.md", "Be brief.\n")
    readers.ork("promote", "--all", "--no-worse")
    assert not readers.status()
    readers.ork("verify", "--base", base)


def test_skills_that_read_each_other_take_two_rounds(readers):
    readers.ork("seal", "--all", "--context", "skills", "--context", "shared", "-m", "Siblings")
    base = readers.head()
    for path in (PATH, "skills/other"):
        edit(readers, 0, path, "Reworded.\n")
    readers.ork("promote", "--all", "--no-worse")
    assert not readers.status()
    readers.ork("promote", "--all", "--no-worse")
    readers.ork("verify", "--base", base)


def test_a_win_does_not_undo_a_commit_to_the_same_shared_file(readers, monkeypatch):
    readers.write(SHARED, facts(12))
    commit = f"cd {readers.root} && echo theirs >{SHARED} && git commit -qam Theirs"
    before_each_run(monkeypatch, f"({once(commit)})")
    runner = RUNNER.replace("echo >>~/calls", 'eval "$BEFORE_RUN"')
    done = readers.ork("promote", "notes", "--runner", runner)
    assert "another edit to its context" in done.stdout + done.stderr
    assert readers.git("show", f"HEAD:{SHARED}") == "theirs"


def test_a_release_names_the_shared_edits_that_it_commits(readers):
    readers.write(SHARED, facts(7))
    assert SHARED in readers.ork("release", "notes", "-m", "More").stderr


def test_the_marketplace_can_be_context_while_its_plugins_are_bumped(repo):
    market = ".claude-plugin/marketplace.json"
    plugins = [{"name": name, "source": f"./{name}", "version": "1.0.0"} for name in "ab"]
    repo.write(market, json.dumps({"name": "market", "plugins": plugins}))
    repo.write(".orkconfig", "[ork]\n\tbumpPlugins = true\n")
    for name in "ab":
        add_skill(repo, f"{name}/skills/{name}")
    repo.commit()
    repo.ork("seal", "--all", "--context", market, "--evidence", "margin")
    base = repo.head()
    repo.git("switch", "-c", "draft")
    repo.write(market, repo.read(market).replace("market", "shop"))
    repo.commit()
    repo.git("switch", "-")

    repo.write(market, repo.read(market).replace("market", "store"))
    repo.ork("promote", "--all", "--no-worse")
    assert [each["version"] for each in json.loads(repo.read(market))["plugins"]] == ["1.0.1"] * 2
    assert not repo.status()
    repo.ork("verify", "--base", base)

    repo.write(market, repo.read(market).replace("store", "market"))
    repo.commit()  # only the numbers differ from the draft's base now, and it would undo them
    assert "each changed" in repo.ork("promote", "a", "--from", "draft", code=2).stderr


def test_a_version_that_recorded_no_context_is_held_only_to_new_edits(repo, monkeypatch):
    repo.write(SHARED, facts(6))
    add_skill(repo)
    repo.commit()
    monkeypatch.chdir(repo.root)
    monkeypatch.setattr("gitork.gate.seal_record._context", lambda *_: None)  # as in 0.1.0
    seal_holdout(Repo(), "notes", SealOptions(context=["shared"]), "", Committing())
    repo.write(SHARED, facts(7))
    repo.commit()
    base = repo.head()
    repo.write(HOLDOUT, jsonl(fact_cases(13)))
    repo.ork("seal", "notes")
    repo.ork("verify", "--base", base)

    repo.write(SHARED, facts(1))
    repo.commit()
    repo.write(HOLDOUT, jsonl(fact_cases(14)))
    repo.ork("seal", "notes")
    assert f"reads {SHARED}" in repo.ork("verify", "--base", base, code=1).stderr


def test_a_shallow_clone_does_not_guess_who_changed_a_shared_file(readers):
    readers.git("switch", "-c", "draft")
    edit(readers, 12)
    readers.commit()
    draft = readers.head()
    readers.git("switch", "-")
    readers.write(SHARED, facts(7))
    readers.commit()
    readers.write(".git/shallow", f"{draft}\n{readers.head()}\n")
    refused = readers.ork("promote", "notes", "--from", "draft", code=2)
    assert "cannot tell whether" in refused.stderr
