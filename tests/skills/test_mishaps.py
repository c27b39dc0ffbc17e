"""A full disk, a file that cannot be written whole, and `git gc` after a kill."""

import os
import shutil
import signal
import tempfile
from pathlib import Path
from unittest import mock

import pytest

from gitork.repo.whole_files import move_whole
from support.disks import MEMORY_DISK, ork_on_full_disk
from support.fixes import command_to_get_edits_back, commands_in, paste
from support.forked import LIMITS
from support.skills import HOLDOUT, PATH, SKILL, edit, fact_cases, jsonl, skill_text, win
from support.team import Team, pushed

pytestmark = pytest.mark.slow

BIG = f"{PATH}/big.md"
BIG_TEXT = "A line that compresses well.\n" * 20_000
EDITED = skill_text(7, "1.1.0")
ROLLBACK = ("rollback", "notes", "1.0.1", "--yes")


def with_a_big_version(repo):
    """v1.0.1 has a big file, v1.1.0 has none, and an edit is not committed."""
    pushed(repo)
    repo.write(BIG, BIG_TEXT)
    repo.ork("release", "notes", "-m", "Big")
    (repo.root / BIG).unlink()
    win(repo)
    edit(repo, 7)


@pytest.fixture
def team(prepared):
    return Team(prepared(with_a_big_version))


def is_whole(repo):
    return not (repo.root / BIG).exists() or repo.read(BIG) == BIG_TEXT


def test_a_full_disk_stops_a_rollback_before_it_begins_or_the_next_command_completes_it(team):
    outcomes = set()
    for free in (0, 60, 140, 400, 1200):
        done, repo = ork_on_full_disk(team.first, free, *ROLLBACK)
        assert is_whole(repo)
        said = done.stderr
        if done.returncode == 0:
            outcomes.add("done")
        elif "is recorded" in said or "partly recorded" in said:
            outcomes.add("completed")
            assert (repo.read(SKILL), "To get them back" in said) == (EDITED, True)
            said = paste(repo, commands_in(said)[-1]).stderr
        else:
            outcomes.add("not begun")
            assert (repo.head(), repo.read(SKILL)) == (team.first.head(), EDITED)
            said = repo.ork(*ROLLBACK).stderr
        assert (repo.read(BIG), repo.status()) == (BIG_TEXT, [])
        repo.ork("verify")
        paste(repo, command_to_get_edits_back(said))
        assert repo.read(SKILL) == EDITED
    assert outcomes == {"not begun", "completed", "done"}


def with_small_files_only(repo, *arguments):
    """git dies in the middle of writing a big file."""
    with mock.patch.dict(os.environ, {LIMITS: f"RLIMIT_FSIZE={100 * 1024}"}):
        return repo.ork(*arguments, code=2).stderr


@pytest.mark.parametrize(
    "arguments", [ROLLBACK, ("promote", "notes", "--from", "draft")], ids=["rollback", "promote"]
)
def test_a_write_that_is_cut_short_never_reaches_the_work_tree(team, arguments):
    repo = team.first
    if arguments != ROLLBACK:
        paste(repo, f"git switch -c draft && git checkout HEAD^ -- {BIG} && git checkout .")
        repo.ork("release", "notes", "-m", "A draft")
        paste(repo, "git switch main")
        repo.ork("rollback", "notes", "1.0.0", "--yes")
        repo.ork(*arguments, "--no-commit")  # so that the limit meets a replay, and no run
        repo.git("reset", "--hard")
    before = repo.files()
    assert "is recorded, but its files are not" in with_small_files_only(repo, *arguments)
    again = with_small_files_only(repo, "list")
    assert ("cannot be completed yet" in again, repo.files()) == (True, before)
    assert ("To get them back" in again) == (arguments == ROLLBACK)
    assert "Completed" in repo.ork("list").stderr
    assert (repo.read(BIG), repo.status()) == (BIG_TEXT, [])
    assert sorted(path.name for path in repo.root.glob(".git/ork*/journal*")) == []
    team.push()
    team.ci()


def test_a_file_that_changed_before_the_next_command_is_named_and_not_called_complete(team):
    repo = team.first
    with_small_files_only(repo, *ROLLBACK)
    repo.write(BIG, BIG_TEXT[:1000])
    said = repo.ork("list", cwd="skills").stderr
    assert ("Completed" in said, repo.read(BIG)) == (False, BIG_TEXT[:1000])
    assert BIG in paste(repo, commands_in(said)[0], cwd="skills").stdout


def kill_at(repo, step, *arguments):
    """Kills the command as it starts the git whose arguments hold `step`."""
    script = f'case "$*" in *{step}*) kill -9 $PPID; exit 1;; esac\nexec {shutil.which("git")} "$@"'
    shim = repo.write(repo.root.parent / "shim/git", f"#!/bin/sh\n{script}\n", 0o755)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(shim.parent), prepend=os.pathsep)
        repo.ork(*arguments, code=-signal.SIGKILL)


@pytest.mark.parametrize(
    ("step", "command"),
    [
        ("update-ref", "promote notes"),
        ("update-ref", "release notes -m Small"),
        ("update-ref", "seal notes -m More"),
        ("--index-info", "seal notes -m More --no-commit"),
    ],
)
def test_a_kill_and_then_a_prune_lose_nothing(team, step, command):
    repo = team.first
    if "seal" in command:
        repo.git("restore", SKILL)
        repo.write(HOLDOUT, repo.read(HOLDOUT) + jsonl(fact_cases(13)[12:]))
    records = len(repo.json("log"))
    kill_at(repo, step, *command.split())
    repo.git("gc", "--quiet", "--prune=now")
    assert "Completed an interrupted command" in repo.ork("list").stderr
    assert len(repo.json("log")) == records + 1
    repo.git("fsck", "--strict")
    repo.git("commit", "--allow-empty", "-m", "What was staged")
    team.push()
    team.ci()


def test_a_journal_of_0_1_0_whose_objects_were_pruned_is_no_dead_end(team):
    repo, release = team.first, ("release", "notes", "-m", "Small")
    kill_at(repo, "update-ref", *release)
    (repo.root / ".git/ork/journal.pack").unlink()
    repo.git("gc", "--quiet", "--prune=now")
    assert "Run this again" in repo.ork("list").stderr
    assert repo.json(*release)["version"] == "1.1.1"
    repo.ork("verify")


def test_a_file_moves_whole_to_another_file_system(tmp_path):
    shared = Path("/var/tmp") if tmp_path.is_relative_to(MEMORY_DISK) else MEMORY_DISK
    if not os.access(shared, os.W_OK) or shared.stat().st_dev == tmp_path.stat().st_dev:
        pytest.skip("needs a second file system")
    with tempfile.TemporaryDirectory(dir=shared) as folder:
        script, link = Path(folder, "script"), Path(folder, "link")
        script.write_text("new")
        script.chmod(0o755)
        link.symlink_to("script")
        (tmp_path / "script").write_text("old")
        for source in (script, link):
            move_whole(source, tmp_path / source.name)
        assert list(Path(folder).iterdir()) == []
    assert sorted(path.name for path in tmp_path.iterdir()) == ["link", "script"]
    assert ((tmp_path / "link").read_text(), os.access(tmp_path / "link", os.X_OK)) == ("new", True)
