"""What `kill -9` leaves, before and after each step that writes."""

import os
import shutil
import signal
from unittest import mock

import pytest

from support.fixes import command_to_get_edits_back, paste
from support.sandbox import Sandbox
from support.skills import SKILL, edit, lose, skill_text, win

pytestmark = pytest.mark.slow


# Stands in for git. Before and after each call that writes, it copies the test's files, which are
# then just what a kill would leave. It skips a copy that differs from the last only by objects.
COPYING_GIT = """#!/bin/sh
case " $* " in
*" commit-tree "* | *" mktag "* | *" update-ref "* | *" --index-info "* | *" checkout-index "* | \
    *" --refresh "* | *" fetch "* | *" push "*) ;;
*) exec "$REAL_GIT" "$@" ;;
esac
copy() {
    echo >>"$COPIES.steps"
    last=$(ls "$COPIES" | wc -l)
    diff -r -x objects "$FILES" "$COPIES/$((last))" || cp -RPp "$FILES" "$COPIES/$((last + 1))"
} >/dev/null 2>&1 </dev/null
copy
"$REAL_GIT" "$@"
status=$?
copy
exit $status
"""


def as_each_kill_leaves_it(repo, *arguments):
    """Runs the command once. Then yields for each step, with the files as they were at it."""
    files, home = repo.root.parent, Sandbox(os.environ["HOME"])
    shim, copies = home.write("shim/git", COPYING_GIT, 0o755), home.root / "copies"
    copies.mkdir()
    env = {"REAL_GIT": shutil.which("git"), "FILES": str(files), "COPIES": str(copies)}
    with mock.patch.dict(os.environ, env, PATH=f"{shim.parent}:{os.environ['PATH']}"):
        repo.ork(*arguments)
    states = sorted(copies.iterdir())
    assert (len(home.read("copies.steps")) >= 8, len(states) >= 4) == (True, True)
    for state in states:
        shutil.rmtree(files)
        state.rename(files)
        repo.git("fsck", "--strict")
        yield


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


def test_promote(sealed):
    edit(sealed, 12)
    for _ in as_each_kill_leaves_it(sealed, "promote", "notes"):
        finished(sealed, ["promote", "notes"], records=2)
        assert sealed.read(SKILL) == skill_text(12, "1.1.0")


def test_rollback(sealed):
    win(sealed)
    edit(sealed, 7)
    arguments = ["rollback", "notes", "1.0.0", "-y"]
    for _ in as_each_kill_leaves_it(sealed, *arguments):
        sealed.git("gc", "--quiet", "--prune=now")
        said = finished(sealed, arguments, records=3)
        assert sealed.read(SKILL) == skill_text(2, "1.0.0")
        paste(sealed, command_to_get_edits_back(said))
        assert sealed.read(SKILL) == skill_text(7, "1.1.0")


def test_sync(team):
    repo, other, remote = team.first, team.clone(), team.remote
    win(other, 11)
    team.push(other)
    shutil.rmtree(other.root)  # or it would be copied at each step
    win(repo)
    repo.git("push", "origin", "HEAD:refs/heads/first")
    for _ in as_each_kill_leaves_it(repo, "sync"):
        assert repo.json("sync")["records"] == 3
        assert remote.git("rev-parse", "notes/ork") == repo.git("rev-parse", "notes/ork")
        assert (remote.tags(), len(repo.tags())) == (repo.tags(), 3)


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
