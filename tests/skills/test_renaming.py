"""A sealed skill whose folder was renamed."""

import json
import shutil

import pytest

from support.fixes import commands_in, paste
from support.practice import practice_cases
from support.skills import PATH, edit

NEW = "skills/new"


@pytest.fixture
def renamed(team):
    team.first.ork("init")
    team.first.git("mv", PATH, NEW)
    team.first.write(f"{NEW}/evals/evals.json", json.dumps({"evals": practice_cases(3)}))
    team.first.commit("Rename")
    return team.first


@pytest.mark.slow
def test_every_command_takes_the_new_name_and_the_versions_go_on(team, renamed):
    renamed.write("more.jsonl", '{"id": "added", "prompt": "One more", "must": ["x"]}\n')
    edit(renamed, 12, NEW)
    for command in [
        "compare new",
        "diff new",
        "promote new",
        "history new",
        "log new",
        "show new",
        "show skill/new/v1.1.0",
        "seal new",
        "cases check new",
        "use new",
        "feedback new --ok",
        "analyze new",
        "evolve new",
        "rollback new 1.0.0 --yes",
        "cases import new more.jsonl --holdout 0",
    ]:
        renamed.ork(*command.split())
    edit(renamed, 3, NEW)
    assert renamed.json("release", "new", "-m", "A small edit")["skill"] == "notes"
    assert renamed.json("report")[0]["uses"] == 1
    renamed.git("push")
    assert team.remote.tags() == [f"skill/notes/v{each}" for each in ("1.0.0", "1.1.0", "1.1.1")]
    assert renamed.json("retire", "new", "-m", "Done")["skill"] == "notes"


@pytest.mark.slow
def test_a_skill_that_has_the_name_keeps_it(renamed):
    renamed.write("other/new/SKILL.md", "Another skill.")
    renamed.commit()
    assert renamed.json("release", "new", "-m", "First")["path"] == "other/new"


@pytest.mark.slow
@pytest.mark.parametrize("is_copy", [False, True])
def test_the_fix_for_sealing_under_another_name_works(team, renamed, is_copy):
    if is_copy:
        shutil.copytree(renamed.root / NEW, renamed.root / PATH)
        renamed.commit("Copy", "--no-verify")
    (fix,) = commands_in(renamed.ork("seal", NEW, "--name", "new", code=2).stderr)
    paste(renamed, fix)
    sealed = [each["name"] for each in renamed.json("list") if each["sealed"]]
    assert sealed == (["new", "notes"] if is_copy else ["new"])
    renamed.git("push")
    team.ci("--base", renamed.git("rev-parse", "origin/main@{1}"), "--allow-waivers")
