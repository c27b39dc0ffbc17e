import json

import pytest

from support.skills import HOLDOUT, PATH, add_skill, calls_made, edit, fact_cases, jsonl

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
