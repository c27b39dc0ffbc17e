"""A `.git` that cannot be written to, as in a sandbox or a container."""

import pytest

from support.disks import ork_read_only
from support.skills import calls_made, edit, win
from support.team import SEAL_BREAKS

pytestmark = pytest.mark.slow


def test_commands_that_only_read_say_what_they_say_elsewhere(team):
    repo = team.first
    repo.ork("init")
    repo.ork("use", "notes")
    win(repo)
    repo.git("push")
    edit(repo, 5, remark="An edit that git has never stored.")
    commands = [
        "verify",
        "verify --base HEAD^",
        "list",
        "log",
        "show",
        "history notes",
        "diff notes",
        "report",
        "analyze notes",
        "doctor",
        "promote notes --dry-run",
    ]
    said = [ork_read_only(repo, *command.split()).stdout for command in commands]
    assert said == [repo.ork(*command.split()).stdout for command in commands]


def test_verify_still_finds_a_broken_seal(team):
    SEAL_BREAKS["holdout edited"](team.first)
    team.first.git("add", "--all")
    assert "after sealing" in ork_read_only(team.first, "verify", "--staged", code=3).stderr
    team.first.commit()
    assert "after sealing" in ork_read_only(team.first, "verify", code=3).stderr


@pytest.mark.parametrize("command", ["promote notes", "release notes -m Small"])
def test_a_command_that_must_write_says_so_before_any_call(team, command):
    edit(team.first, 12)
    assert "read-only" in ork_read_only(team.first, *command.split(), code=2).stderr.lower()
    assert calls_made() == 0


def test_an_interrupted_command_stops_no_reader(team):
    team.first.write(".git/ork/journal.json", "{}")
    assert "cannot be completed while" in ork_read_only(team.first, "verify").stderr
