import json

import pytest

from support.skills import LOCK, RUNNER, add_skill, edit, fact_cases, jsonl, skill_text

pytestmark = pytest.mark.slow

EVALS = "skills/a/evals/evals.json"


def write_cases(repo, cases, path=EVALS):
    repo.write(path, json.dumps({"skill_name": "a", "evals": cases}, indent=2))


def with_practice_cases(repo, names="abc"):
    repo.write("shared/style.md", "Be brief.\n")
    for name in names:
        repo.write(f"skills/{name}/SKILL.md", skill_text(7, "1.0.0", remark=f"Skil {name}.\n"))
        write_cases(repo, fact_cases(7), f"skills/{name}/evals/evals.json")
    repo.git("config", "ork.runner", RUNNER)
    repo.commit()


def adopted(repo):
    with_practice_cases(repo, "a")
    repo.ork("seal", "--all")


def held(repo):
    return list(map(json.loads, repo.read("skills/a/evals/holdout.jsonl").splitlines()))


def test_the_readmes_walk_through_needs_no_waiver(repo):
    with_practice_cases(repo, "ab")
    repo.ork("seal", "--all", "--context", "shared")
    repo.git("switch", "-c", "tidy-up")

    edit(repo, 7, "skills/a", "Skill a.\n")
    typo = repo.json("promote", "a", "--no-worse")
    assert (typo["version"], typo["open_seal"]) == ("1.0.1", True)
    for name in "ab":
        edit(repo, 7, f"skills/{name}", "Reworded.\n")
    assert len(repo.json("promote", "--all", "--no-worse")) == 2
    write_cases(repo, fact_cases(8))
    assert [each["added"] for each in repo.json("seal", "--all")] == [["h7"]]
    edit(repo, 8, "skills/a", "Reworded.\n")
    assert "weaker evidence" in repo.ork("promote", "a").stdout
    repo.write("shared/style.md", "Be brief and kind.\n")
    assert len(repo.json("promote", "--all", "--no-worse")) == 2

    assert (repo.json("verify", "--base", "main")["waivers"], repo.status()) == ([], [])
    rows = [(each["version"], each["came_in_by"], each["score"]) for each in repo.json("report")]
    assert rows == [("1.1.1", "no worse", 10), ("1.0.2", "no worse", 10)]
    assert "v1.1.1 (no worse)" in repo.ork().stdout


def test_it_takes_what_it_can_in_one_commit_and_accounts_for_the_rest(repo):
    add_skill(repo)
    repo.write("skills/bare/SKILL.md", skill_text(1))
    repo.write("skills/torn/SKILL.md", skill_text(2))
    repo.write("skills/torn/evals/evals.json", '{"evals": [')
    with_practice_cases(repo, "ab")
    write_cases(repo, [*fact_cases(2), {"id": "vague", "prompt": "no way to grade it"}])
    repo.commit()
    before, cases = repo.head(), repo.read(EVALS)

    done = repo.ork("seal", "--all", code=1)

    assert "total 5 = sealed 3 + failed 1 + skipped 1" in done.stdout
    assert "skills/torn/evals/evals.json:1" in done.stdout
    assert "git ork cases draft bare" in done.stdout
    assert f"left out {EVALS}" in done.stderr
    assert (repo.git("rev-parse", "HEAD^"), repo.read(EVALS), repo.status()) == (before, cases, [])
    assert held(repo) == fact_cases(2)
    assert "open" not in json.loads(repo.read(LOCK))
    repo.ork("verify")
    assert repo.json("cases", "check", "b")["problems"] == []


def test_an_edited_case_needs_a_reason_and_a_deleted_one_stays(prepared):
    repo = prepared(adopted)
    cases = fact_cases(7)
    cases[0]["prompt"] = "ask again"
    write_cases(repo, cases[:6])
    again = repo.ork("seal", "--all")
    assert ("sealed 0" in again.stdout, "stay as they were sealed: h0" in again.stderr) == (
        True,
        True,
    )
    resealed = repo.json("seal", "a", "-m", "Reword a case")
    assert (resealed["waiver"], resealed["changed"], held(repo)) == (True, ["h0"], cases)


def test_negating_a_requirement_is_an_edit_to_its_case(prepared):
    repo, requirement = prepared(adopted), {"text": "Apologises"}
    cases = [*fact_cases(7), {"id": "h7", "prompt": "Ask", "must": [requirement]}]
    write_cases(repo, cases)
    repo.ork("seal", "--all")
    requirement["negate"] = True
    write_cases(repo, cases)
    assert "stay as they were sealed: h7" in repo.ork("seal", "--all").stderr
    assert repo.json("seal", "a", "-m", "It must not")["changed"] == ["h7"]
    assert held(repo) == cases


def test_a_retired_skill_stays_retired(prepared):
    repo = prepared(adopted)
    repo.ork("retire", "a", "-m", "Done")
    assert "was retired" in repo.ork("seal", "--all").stdout
    assert not repo.json("list")[0]["sealed"]


def test_a_built_copy_is_skipped(repo):
    with_practice_cases(repo, "a")
    for path in ("SKILL.md", "evals/evals.json"):
        repo.write(f"dist/plugin/skills/a/{path}", repo.read(f"skills/a/{path}"))
    repo.commit()
    assert [each["path"] for each in repo.json("seal", "--all")] == ["skills/a"]


def test_it_is_still_open_when_it_is_gated_again(prepared):
    repo = prepared(adopted)
    repo.ork("retire", "a", "-m", "Done")
    assert repo.json("seal", "a", "-m", "Back")["open"] is True
    repo.ork("retire", "a", "-m", "For cases that nobody has seen")
    repo.write("skills/a/evals/holdout.jsonl", jsonl(fact_cases(12)[7:]))
    assert repo.json("seal", "a", "-m", "Unseen cases")["open"] is False


@pytest.mark.parametrize("source", [EVALS, "more.json"])
def test_an_import_takes_no_open_case_out_of_the_authors_file(prepared, source):
    repo = prepared(adopted)
    write_cases(repo, fact_cases(8), source)
    repo.ork("cases", "import", "a", source)
    assert json.loads(repo.read(EVALS))["evals"] == fact_cases(8)
    assert repo.json("seal", "a")["added"] == ["h7"]
