"""The hooks, for people who do not have gitork or no longer do."""

import shutil

import pytest

from gitork.shipped import shipped
from support.hooks import blocks_a_broken_seal, without_gitork
from support.skills import win

pytestmark = pytest.mark.usefixtures("real_starts")

HOOKS = ("pre-commit", "pre-push")
OWN_HOOK = '#!/bin/sh\necho "${0##*/} $(cat)" >> .git/ran\n'
# As 0.1.0 wrote them.
OLD_BLOCK = """\
# >>> gitork: `git ork init --undo` removes this block
if ork_path=$(git config ork.hookPath); then
PATH="$PATH:$ork_path"
{}fi
# <<< gitork
"""
OLD_BODIES = {
    "pre-commit": "# Refuses a commit that breaks a seal.\ngit ork verify --staged || exit\n",
    "pre-push": """\
if [ -z "${ORK_SYNCING-}" ]; then
    ork_refs=$(cat; echo .)
    if [ -x "$0" ]; then ork_run=env; else ork_run='sh -e'; fi
    printf %s "${ork_refs%.}" | ORK_SYNCING=1 $ork_run "$0" "$@" || exit
    printf %s "${ork_refs%.}" | git ork sync --pre-push -- "$1"
    exit
fi
""",
}


def said_at_commit_and_push(repo):
    script = "git commit -q --allow-empty -m Work && git push -q origin HEAD"
    return repo.run("sh", "-c", f"({script}) 2>&1").stdout


def ran(repo):
    return [line.split()[:2] for line in repo.read(".git/ran").splitlines()]


@pytest.fixture
def installed(team, tmp_path, monkeypatch):
    """A `git-ork` that a test can take away, from which `team.first` was set up."""
    program = tmp_path / "installed/git-ork"
    program.parent.mkdir()
    program.symlink_to(shutil.which("git-ork"))
    for name in HOOKS:
        team.first.write(f".git/hooks/{name}", OWN_HOOK, 0o755)
    monkeypatch.setenv("PATH", str(program.parent), prepend=":")
    team.first.ork("init")
    without_gitork(monkeypatch)
    program.unlink()
    return program


def test_after_uninstalling_the_hooks_are_silent_and_the_users_own_run_once(team, installed):
    assert said_at_commit_and_push(team.first) == ""
    assert ran(team.first) == [["pre-commit"], ["pre-push", "HEAD"]]
    assert team.remote.head() == team.first.head()


@pytest.mark.parametrize("leftover", ["#!/gone/bin/python\n", "#!/bin/sh\nexit 126\n"])
def test_what_is_left_of_an_installation_blocks_nothing(team, installed, leftover):
    team.first.write(installed, leftover, 0o755)
    said_at_commit_and_push(team.first)
    assert team.remote.head() == team.first.head()


@pytest.mark.slow
@pytest.mark.parametrize("made_by", ["init", "copying"])
def test_tracked_hooks_guard_those_with_gitork_and_are_silent_for_the_rest(
    team, monkeypatch, made_by
):
    repo = team.first
    repo.git("config", "core.hooksPath", ".githooks")
    if made_by == "init":
        assert ".githooks/pre-push, for you to commit" in repo.ork("init").stdout
    else:
        for name in HOOKS:
            repo.write(f".githooks/{name}", shipped(f"hooks/git/{name}").read_bytes(), 0o755)
    repo.commit()
    assert blocks_a_broken_seal(repo)
    win(repo)
    repo.git("push")
    team.ci()
    teammate = team.clone("--config", "core.hooksPath=.githooks")
    without_gitork(monkeypatch)
    assert said_at_commit_and_push(teammate) == ""


@pytest.mark.slow
def test_doctor_finds_the_hooks_of_0_1_0_and_init_updates_them(team, monkeypatch):
    repo = team.first
    for name in HOOKS:
        repo.write(f".git/hooks/{name}", OWN_HOOK, 0o755)
    repo.ork("init")
    wanted = [repo.read(f".git/hooks/{name}") for name in HOOKS]
    for name, body in OLD_BODIES.items():
        repo.write(f".git/hooks/{name}", OWN_HOOK.replace("\n", f"\n{OLD_BLOCK.format(body)}", 1))
    findings = repo.json("doctor", code=1)["findings"]
    assert [(each["message"], each["fix"]) for each in findings] == [
        (f"the {name} hook is from another version of gitork", "run `git ork init`")
        for name in HOOKS
    ]
    assert repo.ork("init").stdout.count("updated") == 2
    assert [repo.read(f".git/hooks/{name}") for name in HOOKS] == wanted
    repo.ork("doctor")
