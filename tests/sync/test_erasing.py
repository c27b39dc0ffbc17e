"""Erasing a version's content for good."""

import json
import re
import shutil
from pathlib import Path

import pytest

from gitork.ledger.sources import synced_ref
from gitork.repo.git import Repo
from gitork.usage.checkout import find_checkout
from gitork.usage.store import open_store
from support.skills import SKILL, add_skill, calls_made, edit, lose
from support.team import Team, give_parent, hooked, markers_in, release

pytestmark = pytest.mark.slow

PROJECT = Path(__file__).parents[2]
ERASE = ("retire", "notes", "--erase", "1.0.1", "-m", "It held a key", "-y")


def leaked(repo):
    """v1.0.1 holds a key, and so does its reason. v1.0.2 is clean, and v1.0.1 is its parent."""
    hooked(repo)
    repo.git("switch", "-c", "topic")
    release(repo, "key", "pasted")
    give_parent(repo, release(repo, "clean", "why"), "skill/notes/v1.0.1")
    repo.git("push", "origin", "topic")
    repo.git("switch", "main")


@pytest.fixture
def team(prepared):
    return Team(prepared(leaked))


def squash_and_delete(repo):
    """Leaves the key in no branch, as a rewrite would."""
    repo.git("merge", "--squash", "topic")
    repo.git("commit", "-m", "Title only")
    repo.git("push", "origin", "main", ":topic")
    repo.git("branch", "-D", "topic")


def left_in(repo):
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "--quiet", "--prune=now")
    return markers_in(repo) - {"clean", "why"}


@pytest.mark.skipif(not shutil.which("git-filter-repo"), reason="needs git-filter-repo")
def test_the_manual_s_steps_leave_no_copy(team, monkeypatch, isolated_environment):
    repo = team.first
    repo.git("merge", "topic")
    repo.git("tag", "-m", "A release", "v9")
    repo.git("push", "--follow-tags", "origin", "main", ":topic")
    repo.git("branch", "-D", "topic")
    unaware = team.member()
    page = (PROJECT / "docs/sharing.md").read_text().partition("## Erasing")[2]
    steps = "".join(re.findall(r"```bash\n(.*?)```", page, re.S))
    steps = steps.replace("commit --erase 1.1.0", "notes --erase 1.0.1 -y")
    steps = steps.replace("THE-SECRET", "regex:MARK-(key|pasted)")

    repo.run("sh", "-ec", steps)

    assert (left_in(team.remote), markers_in(repo) - {"clean", "why"}) == (set(), set())
    team.ci()
    repo.ork("verify")
    unaware.write("unrelated.txt", "")
    mine = unaware.commit()
    unaware.run("git", "push", "--force", code=1)
    unaware.git("fetch", "--force", "--tags")
    unaware.git("reset", "--hard", "origin/main")
    unaware.git("cherry-pick", mine)
    unaware.git("push")
    unaware.ork("verify")
    assert (markers_in(team.remote) - {"clean", "why"}, left_in(unaware)) == (set(), set())


@pytest.mark.skipif(not shutil.which("git-filter-repo"), reason="needs git-filter-repo")
def test_a_mirror_that_was_rewritten_first_is_mended_by_the_printed_fix(team, tmp_path):
    mirror = team.remote.clone(tmp_path / "mirror.git", "--mirror")
    mirror.write("rules", "MARK-key")
    mirror.git("filter-repo", "--force", "--replace-text", "rules")
    mirror.git("push", "--force", "--mirror", team.remote.root)
    team.first.git("push")
    assert "key" not in left_in(team.remote)

    fresh = team.clone()
    fix = fresh.ork("verify", "--fetch", code=1).stderr.split("`")[1]
    fresh.run("sh", "-ec", f"{fix} -y; git ork sync")

    fresh.ork("verify", "--fetch")
    team.ci()


def test_the_erasing_clone_keeps_no_draft_backup_or_output(team):
    repo = team.first
    squash_and_delete(repo)
    lose(repo, remark="MARK-key draft")
    repo.ork("rollback", "notes", "1.0.2", "-y")
    with open_store(find_checkout(str(repo.root))) as store:
        store.memorize("draft notes x", "", "MARK-key")
    assert "pass --yes" in repo.ork(*ERASE[:-1], code=2).stderr

    erasure = repo.json(*ERASE)
    assert repo.json(*ERASE)["id"] == erasure["id"]
    repo.ork("sync")

    assert (left_in(team.remote), left_in(repo)) == (set(), set())
    files = (path for path in (repo.root / ".git/ork").rglob("*") if path.is_file())
    assert [path for path in files if b"MARK-key" in path.read_bytes()] == []
    assert "notes: erased v1.0.1\n    \n    It held a key" in team.remote.git("log", "notes/ork")
    assert "MARK-clean" in team.remote.git("show", f"skill/notes/v1.0.2:{SKILL}")
    team.ci()
    repo.ork("verify")


def test_a_teammate_who_has_not_heard_brings_nothing_back(team):
    repo, unaware, without_gitork = team.first, team.member(), team.clone()
    never_synced = team.clone()
    never_synced.ork("init")
    unaware.git("branch", "old", "origin/topic")
    unaware.git("push")  # from here on, a push with nothing new skips the sync
    squash_and_delete(repo)
    repo.ork(*ERASE)
    repo.ork("sync")
    assert left_in(team.remote) == set()

    without_gitork.git("push", "--tags", code=1)
    unaware.git("push", "--force", "--tags", code=1)
    assert "was erased" in unaware.run("git", "push", "origin", "old", code=1).stderr
    never_synced.git("push", "origin", "origin/topic:refs/heads/old", code=1)
    unaware.git("pull")
    assert "notes v1.0.1 was erased" in unaware.run("git", "push").stderr
    unaware.git("push", "origin", "old", code=1)
    unaware.ork("sync", "--mend")
    unaware.git("push", "--tags")

    assert left_in(team.remote) == set()
    assert "[content erased]" in " ".join(unaware.ork("history", "notes").stdout.split())
    for source in ("1.0.1", "old^"):
        assert "was erased" in unaware.ork("rollback", "notes", source, "-y", code=2).stderr


def test_the_draft_that_became_an_erased_version_is_not_brought_back(hooked_team):
    """It differs from the version in its number alone."""
    repo = hooked_team.first
    repo.git("switch", "-c", "draft")
    edit(repo, 2, remark="MARK-key\n")
    repo.commit()
    repo.git("switch", "-c", "topic")
    repo.ork("release", "notes", "-m", "x")
    repo.git("switch", "draft")
    assert "cannot be erased" in repo.ork(*ERASE, code=2).stderr
    repo.git("switch", "main")
    repo.ork(*ERASE)

    for options in ([], ["--literal-pathspecs"]):
        assert "was erased" in repo.run("git", *options, "push", "origin", "draft", code=1).stderr
    assert markers_in(hooked_team.remote) == set()


def test_a_push_is_not_refused_for_commits_that_the_remote_still_has(team):
    repo, other = team.first, team.member()
    repo.git("switch", "topic")
    repo.commit("Later")
    repo.git("push", "origin", "topic")
    repo.ork(*ERASE)
    repo.ork("sync")
    other.git("push", "origin", "origin/topic:refs/heads/mine")


def test_the_version_in_effect_cannot_be_erased(team):
    said = team.first.ork("retire", "notes", "--erase", "1.0.0", "-m", "x", "-y", code=2).stderr
    assert "git ork release notes" in said


def test_another_skill_s_copy_is_named_and_never_erased_while_in_effect(team):
    repo = team.first
    release(repo, "key", "copied", name="twin")
    assert "git ork release twin" in repo.ork(*ERASE, code=2).stderr
    release(repo, "clean", "why", name="twin")
    assert "notes v1.0.1, twin v1.0.0" in repo.ork(*ERASE[:-1], code=2).stderr
    assert repo.ork(*ERASE).stdout == "notes: erased v1.0.1\ntwin: erased v1.0.0\n"
    printed = json.loads(repo.ork(*ERASE, "--json").stdout)
    assert [each["skill"] for each in (printed, *printed["others"])] == ["notes", "twin"]
    assert repo.git("ls-tree", "skill/twin/v1.0.0") == ""
    repo.ork("verify")


def test_a_skill_that_has_a_built_copy_is_erased_by_its_path(team):
    repo = team.first
    for content in ("old", "new"):
        release(repo, content, "why", name="tool")
    repo.write("dist/tool/SKILL.md", repo.read("skills/tool/SKILL.md"))
    erased = repo.ork("retire", "skills/tool", "--erase", "1.0.0", "-m", "x", "-y")
    assert erased.stdout == "tool: erased v1.0.0\n"


def test_a_version_under_the_skill_s_earlier_name_goes_too(repo):
    add_skill(repo)
    repo.commit()
    repo.ork("release", "notes", "-m", "x")
    repo.ork("seal", "notes", "--name", "memo")
    edit(repo, 3)
    repo.ork("release", "memo", "-m", "x")
    erased = repo.ork("retire", "memo", "--erase", "1.0.0", "-m", "x", "-y")
    assert erased.stdout == "memo: erased v1.0.0\nnotes: erased v1.0.0\n"


def test_erased_text_makes_no_new_version(sealed):
    edit(sealed, 12, remark="MARK-key\n")
    draft = sealed.commit()  # it has the old number
    sealed.ork("promote", "notes")
    edit(sealed, 3)
    sealed.ork("release", "notes", "-m", "x")
    base, calls = sealed.head(), calls_made()
    sealed.ork("retire", "notes", "--erase", "1.1.0", "-m", "x", "-y")
    assert "MARK-key" not in sealed.ork("show", "notes", "1.1.0", "--html", "-").stdout

    def is_refused(*arguments, code=2):
        said = sealed.ork(*arguments, code=code)
        return "has the text of v1.1.0, which was erased" in said.stdout + said.stderr

    assert is_refused("rollback", "notes", draft, "-y")
    edit(sealed, 12, remark="MARK-key\n")
    assert is_refused("promote", "notes")
    assert is_refused("release", "notes", "-m", "x")
    sealed.commit()
    assert is_refused("verify", "--base", base, "--allow-waivers", code=1)
    sealed.ork("retire", "notes", "-m", "x")
    assert is_refused("seal", "notes", "-m", "x")
    assert calls_made() == calls
    edit(sealed, 12)
    sealed.ork("release", "notes", "-m", "x")


def test_an_erased_yardstick_is_replaced_by_the_printed_fix(sealed):
    edit(sealed, 2, remark="Reworded.\n")
    sealed.ork("promote", "notes", "--no-worse")
    sealed.ork("retire", "notes", "--erase", "1.0.0", "-m", "x", "-y")
    sealed.git("checkout", "--orphan", "rewritten")
    sealed.commit()
    sealed.git("branch", "-D", "main")
    left_in(sealed)
    edit(sealed, 3)
    said = sealed.ork("promote", "notes", "--no-worse", code=2).stderr
    sealed.run("sh", "-ec", said.split("`")[1])
    assert sealed.json("list")[0]["version"] == "1.0.2"


def test_a_host_that_will_not_move_a_tag_fails_the_sync_until_it_does(team):
    repo = team.first
    squash_and_delete(repo)
    rule = team.remote.write("hooks/pre-receive", "#!/bin/sh\n! grep -q refs/tags/\n", 0o755)
    repo.ork(*ERASE)
    assert "would not replace refs/tags/skill/notes/v1.0.1" in repo.ork("sync", code=1).stderr
    rule.unlink()
    repo.git("push")
    assert left_in(team.remote) == set()


def test_the_pre_receive_hook_lets_an_erasure_through_and_keeps_it(team):
    shutil.copy(PROJECT / "hooks/git/pre-receive", team.remote.root / "hooks")
    repo, without_gitork = team.first, team.clone()
    squash_and_delete(repo)
    repo.ork(*ERASE)
    repo.ork("sync")
    for tag in ("v1.0.1", "v1.0.2", "v1.0.1:refs/tags/skill/notes/v7"):
        push = ("git", "push", "--force", "origin", f"skill/notes/{tag}")
        assert "was erased" in without_gitork.run(*push, code=1).stderr
    assert left_in(team.remote) == set()


def test_a_stranger_s_fork_cannot_erase_a_version(team, tmp_path):
    repo, stranger = team.first, team.member()
    fork = team.remote.clone(tmp_path / "fork.git", "--bare")
    stranger.ork(*ERASE)
    release(stranger, "theirs", "theirs")
    stranger.git("push", fork.root, "main")
    stranger.ork("sync", fork.root)
    for options in (["--no-push"], []):
        assert "holds an erasure" in repo.ork("sync", *options, fork.root, code=2).stderr

    repo.git("remote", "add", "fork", fork.root)  # as to review a pull request
    repo.git("update-ref", synced_ref(Repo(repo.root), "fork"), "notes/ork")  # as if synced before
    repo.git("fetch", "--no-tags", "fork")
    repo.git("switch", "-c", "review", "fork/main")
    assert "holds an erasure" in repo.ork("history", "notes", code=None).stderr
    assert "holds an erasure" in repo.ork("verify", "--fetch", code=2).stderr
    assert "holds an erasure" in repo.run("git", "push", "fork", "review").stderr
    said = repo.ork("sync", code=2).stderr
    repo.ork("sync", "origin")
    assert "MARK-key" in team.remote.git("show", f"skill/notes/v1.0.1:{SKILL}")

    repo.run("sh", "-c", said.split("`")[1])
    assert repo.git("ls-tree", "skill/notes/v1.0.1") == ""
