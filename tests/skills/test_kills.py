"""`kill -9` before and after each step that writes."""

import itertools
import os
import shutil
import signal
from unittest import mock

import pytest

from support.fixes import command_to_get_edits_back, paste
from support.sandbox import Sandbox
from support.skills import PROGRAMS, SKILL, edit, lose, skill_text, win

pytestmark = pytest.mark.slow


def killed_copies(repo, tmp_path, *arguments, remote=None):
    """Yields a copy of the repository for each step at which the command can be killed."""
    (tmp_path / "shim").mkdir()
    (tmp_path / "shim/git").symlink_to(PROGRAMS / "dying-git.sh")
    for step in itertools.count():
        copy = repo.copy(tmp_path / f"killed{step}")
        if remote:
            copy.git("remote", "set-url", "origin", remote.copy(tmp_path / f"remote{step}").root)
        env = {"REAL_GIT": shutil.which("git"), "DIE_AT": str(step), "STEPS": f"{copy.root}.steps"}
        env["PATH"] = f"{tmp_path}/shim:{os.environ['PATH']}"
        with mock.patch.dict(os.environ, env):
            process = copy.ork(*arguments, code=None)
        if process.returncode != -signal.SIGKILL:
            assert (process.returncode, step >= 8) == (0, True)
            return
        copy.git("fsck", "--strict")
        yield copy


def finished(repo, arguments, records):
    """The next command completes it, or it had not begun and is run again. Gives its remarks."""
    was_begun = (repo.root / ".git/ork/journal.json").exists()
    assert repo.ork("verify", "--staged", code=None).returncode == was_begun
    if was_begun:
        said = repo.ork("list").stderr
        assert "Completed an interrupted command" in said
    else:
        said = repo.ork(*arguments).stderr
    assert repo.git("rev-list", "--count", "notes/ork") == str(records)
    assert (repo.status(), len(repo.tags())) == ([], 2)
    repo.ork("verify")
    return said


def test_promote(sealed, tmp_path):
    edit(sealed, 12)
    for copy in killed_copies(sealed, tmp_path, "promote", "notes"):
        finished(copy, ["promote", "notes"], records=2)
        assert copy.read(SKILL) == skill_text(12, "1.1.0")


def test_rollback(sealed, tmp_path):
    win(sealed)
    edit(sealed, 7)
    arguments = ["rollback", "notes", "1.0.0", "-y"]
    for copy in killed_copies(sealed, tmp_path, *arguments):
        copy.git("gc", "--quiet", "--prune=now")
        said = finished(copy, arguments, records=3)
        assert copy.read(SKILL) == skill_text(2, "1.0.0")
        paste(copy, command_to_get_edits_back(said))
        assert copy.read(SKILL) == skill_text(7, "1.1.0")


def test_sync(team, tmp_path):
    other = team.clone()
    win(other, 11)
    team.push(other)
    win(team.first)
    team.first.git("push", "origin", "HEAD:refs/heads/first")
    for copy in killed_copies(team.first, tmp_path, "sync", remote=team.remote):
        assert copy.json("sync")["records"] == 3
        remote = Sandbox(copy.git("remote", "get-url", "origin"))
        assert remote.git("rev-parse", "notes/ork") == copy.git("rev-parse", "notes/ork")
        assert (remote.tags(), len(copy.tags())) == (copy.tags(), 3)


def kill_in_transaction(repo, state, victims):
    hook = f'#!/bin/sh\n[ "$1" != {state} ] || {{ rm "$0"; kill -9 {victims}; }}\n'
    repo.write(".git/hooks/reference-transaction", hook, 0o755)
    edit(repo, 12)
    process = repo.start("promote", "notes")
    process.communicate()
    assert process.returncode == -signal.SIGKILL


GITORK = "$(ps -o ppid= -p $PPID)"


def test_locks_of_a_git_that_died_too_are_cleared(sealed):
    kill_in_transaction(sealed, "prepared", f"{GITORK} $PPID")
    assert (sealed.root / ".git/refs/notes/ork.lock").exists()
    finished(sealed, [], records=2)


@pytest.mark.parametrize("state", ["prepared", "committed"])
def test_no_record_is_lost_when_the_user_commits_before_the_next_command(sealed, state):
    kill_in_transaction(sealed, state, f"{GITORK} $PPID")
    for lock in (sealed.root / ".git").rglob("*.lock"):
        lock.unlink()
    sealed.git("commit", "--allow-empty", "-m", "With a stale index")
    assert "promoted v1.1.0" in sealed.ork("list").stderr
    assert len(sealed.json("log")) == 2
    if state == "prepared":
        assert sealed.json("promote", "notes")["promoted_to_version"] == "1.1.0"
    else:
        sealed.git("commit", "-m", "What was staged")
    assert (sealed.read(SKILL), sealed.status()) == (skill_text(12, "1.1.0"), [])
    sealed.ork("verify")


def test_a_held_index_lock_is_reported_and_completed_later(sealed):
    lose(sealed)
    edit(sealed, 12)
    lock = sealed.write(".git/index.lock", "")
    assert "is recorded, but its files are not" in sealed.ork("promote", "notes", code=2).stderr
    lock.unlink()
    finished(sealed, [], records=3)
