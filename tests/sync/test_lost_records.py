"""A pin whose record is not in the ledger: not fetched, left upstream, or lost for good."""

import re

import pytest

from support.sandbox import Sandbox
from support.skills import RUNNER, lose, win
from support.team import checks, release

pytestmark = pytest.mark.slow

MEND = "git ork seal notes -m 'Its record was lost'"


def test_a_version_in_a_clone_without_the_hook_comes_with_a_warning(team):
    clone = team.clone()
    for remark, is_warned in (("one", True), ("two", False)):
        clone.write("skills/notes/more.md", remark)
        said = clone.ork("release", "notes", "-m", "why").stderr
        assert ("`git push` will not send this record" in said) == is_warned
        clone.ork("init")


def test_a_record_that_went_with_its_clone_is_mended_by_sealing_again(hooked_team):
    team, repo, before = hooked_team, hooked_team.first, hooked_team.first.head()
    lose(repo)
    repo.git("restore", ".")
    gone = team.clone()
    win(gone, 6)
    between = gone.head()
    release(gone, "text", "why")
    gone.git("push")
    repo.git("pull")
    frozen = repo.head()
    assert MEND in repo.ork("verify", "--fetch", code=1).stderr
    for command in (["rollback", "notes", "1.0.0", "-y"], ["promote", "notes"], ["seal", "notes"]):
        assert MEND in repo.ork(*command, code=2).stderr

    repo.run("sh", "-c", MEND)
    repo.git("push")

    team.ci()
    for base in (before, between, frozen):
        assert checks(team.ci("--base", base, code=1)) == {"waiver"}
    team.ci("--base", frozen, "--allow-waivers")
    won = win(repo)
    assert (won["champion_version"], won["attempt"]) == ("1.1.2", 2)
    gone.ork("sync")  # it turns up after all
    repo.git("push")
    team.ci("--base", before, "--allow-waivers")


def test_a_move_to_another_forge_without_the_ledger(team, tmp_path):
    release(team.first, "text", "why", name="plain")
    win(team.first)
    team.push()
    forge = Sandbox.create(tmp_path / "forge.git", "--bare")
    team.remote.git("push", forge.root, "refs/heads/*", "refs/tags/*")
    clone = forge.clone(tmp_path / "moved")
    clone.git("config", "ork.runner", RUNNER)
    assert MEND in clone.ork("verify", "--fetch", code=1).stderr

    clone.run("sh", "-ec", f"{MEND}; git push; git ork sync")

    fresh = forge.clone(tmp_path / "fresh")
    assert checks(fresh.json("verify", "--fetch", "--base", "HEAD^", code=1)) == {"waiver"}
    assert fresh.json("show", "notes")["version"] == "1.1.1"


def test_a_record_is_not_given_up_while_a_remote_may_have_it(team):
    other = team.clone()
    won = win(other)
    other.git("push")
    repo, seal = team.first, ("seal", "notes", "--margin", "1", "-m", "why")
    repo.git("pull")
    other.ork("sync")
    repo.git("config", "remote.origin.uploadpack", "false")
    assert "could not be fetched" in repo.ork(*seal, code=2).stderr
    repo.git("config", "--unset", "remote.origin.uploadpack")
    sealed = repo.json(*seal)
    assert (sealed["lost"], sealed["replaces"]) == ([], won["id"])


def test_a_fresh_fork_is_told_to_add_its_upstream(team, tmp_path):
    fork = team.remote.clone(tmp_path / "fork.git", "--bare")
    clone = fork.clone(tmp_path / "contributor")
    clone.write("skills/notes/more.md", "typo")
    assert "git remote add upstream URL" in clone.ork("sync").stderr
    assert "git remote add upstream URL" in clone.ork("verify", "--fetch", code=1).stderr
    said = clone.ork("release", "notes", "-m", "typo", code=2).stderr

    fix = re.search("`(.*?)`", said)[1].replace("URL", team.remote.root.as_uri())
    clone.run("sh", "-c", fix)

    assert clone.json("release", "notes", "-m", "typo")["version"] == "1.0.1"
