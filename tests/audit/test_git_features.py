"""The whole cycle, in each kind of repository that people have."""

import shutil

import pytest

from support.sandbox import Sandbox
from support.skills import HOLDOUT, PATH, SKILL, before_each_run, seal_new, skill_text, win
from support.team import Team


def goes_full_cycle(repo, team):
    win(repo)
    assert (repo.read(SKILL), repo.status()) == (skill_text(12, "1.1.0"), [])
    repo.ork("rollback", "notes", "1.0.0", "-y")
    assert (repo.read(SKILL), repo.status()) == (skill_text(2, "1.0.0"), [])
    repo.ork("verify")
    team.push(repo)
    team.ci(branch=repo.git("branch", "--show-current"))


@pytest.mark.slow
def test_a_linked_worktree(team, tmp_path):
    team.first.ork("init")
    team.first.git("worktree", "add", tmp_path / "linked")
    linked, head = Sandbox(tmp_path / "linked"), team.first.head()
    goes_full_cycle(linked, team)
    assert (team.first.head(), team.first.status(), len(team.first.json("log"))) == (head, [], 3)
    linked.write(HOLDOUT, "tampered")
    linked.git("commit", "-am", "Sneak", code=1)


@pytest.mark.slow
@pytest.mark.parametrize(
    "patterns", [["--sparse-index", PATH], ["--no-cone", "/skills/notes/", "!/skills/notes/evals/"]]
)
def test_a_sparse_checkout(team, patterns):
    seal_new(team.first, "far/away")
    team.push()
    clone = team.clone()
    clone.git("sparse-checkout", "set", *patterns)
    files = clone.files().keys()
    goes_full_cycle(clone, team)
    assert clone.files().keys() == files
    assert [skill["edited"] for skill in clone.json("list")] == [False, False]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["blob:none", "tree:0"])
def test_a_partial_clone(team, kind):
    team.first.write(f"{PATH}/old.md", "only in an old version")
    team.first.ork("release", "notes", "-m", "add")
    team.first.ork("rollback", "notes", "1.0.0", "-y")
    team.first.git("tag", "-d", "skill/notes/v1.0.1")
    team.push()
    clone = team.clone(f"--filter={kind}")
    clone.ork("rollback", "notes", "1.0.1", "-y")
    assert clone.read(f"{PATH}/old.md") == "only in an old version"
    goes_full_cycle(clone, team)


@pytest.mark.slow
def test_a_split_index(team):
    team.first.git("config", "core.splitIndex", "true")
    team.first.git("update-index", "--split-index")
    goes_full_cycle(team.first, team)


@pytest.mark.slow
def test_a_detached_head(sealed):
    sealed.git("switch", "--detach")
    win(sealed)
    assert (sealed.git("rev-parse", "HEAD^"), sealed.status()) == (
        sealed.git("rev-parse", "main"),
        [],
    )


def test_reftable(tmp_path):
    if Sandbox(tmp_path).run("git", "init", "--ref-format=reftable", "probe", code=None).returncode:
        pytest.skip("needs git 2.45 or later")
    repo = Sandbox.create(tmp_path / "repo", "--ref-format=reftable")
    seal_new(repo)
    goes_full_cycle(repo, Team(repo))


def test_lfs_files_are_graded_whole_and_stored_as_pointers(repo, monkeypatch):
    if not shutil.which("git-lfs"):
        pytest.skip("needs git-lfs")
    repo.git("lfs", "install")
    repo.git("lfs", "track", "*.bin", "*.jsonl")
    model = repo.write(f"{PATH}/model.bin", "weights one")
    seal_new(repo)
    repo.ork("init")
    team = Team(repo)
    before_each_run(monkeypatch, 'grep -q weights "$ORK_SKILL_DIR/model.bin" || exit 1')
    model.write_text("weights two")
    goes_full_cycle(repo, team)
    assert model.read_text() == "weights one"
    assert repo.git("show", f"skill/notes/v1.1.0:{PATH}/model.bin").startswith("version https:")
    clone = team.clone()
    clone.ork("rollback", "notes", "1.1.0", "-y")
    assert clone.read(f"{PATH}/model.bin") == "weights two"


@pytest.mark.slow
def test_ssh_signing_covers_commits_tags_and_the_ledger(team, tmp_path):
    repo, key = team.first, tmp_path / "key"
    repo.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
    signers = repo.write(tmp_path / "signers", f"test@example.com {repo.read(f'{key}.pub')}")
    settings = {"gpg.format": "ssh", "user.signingKey": key, "gpg.ssh.allowedSignersFile": signers}
    for name, value in (settings | {"commit.gpgSign": "true", "tag.gpgSign": "true"}).items():
        repo.git("config", name, value)
    goes_full_cycle(repo, team)
    repo.git("verify-commit", "HEAD", "HEAD^", "notes/ork", "skill/notes/v1.1.0^{}")
    repo.git("verify-tag", "skill/notes/v1.1.0")
