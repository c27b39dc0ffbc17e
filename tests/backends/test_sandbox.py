"""The sandbox around one command, with the real bubblewrap."""

import os
import subprocess
from pathlib import Path

import pytest

from gitork.backends.protocol import CallFailed
from gitork.backends.sandbox import view as views
from gitork.backends.sandbox.bubblewrap import Sandbox
from gitork.backends.sandbox.toolchains import missed_program
from gitork.backends.scratch import fresh_scratch
from gitork.bakeoff.sandboxes import Sandboxes
from gitork.errors import OrkError
from gitork.repo.git import Repo
from support.confinement import WITHIN_REACH, needs_bubblewrap, plant, replace_bubblewrap
from support.servers import OpenAIServer

pytestmark = needs_bubblewrap


def sandbox_of(repo, has_network=False):
    sandbox = Sandboxes(Repo(repo.root)).proven(has_network=has_network)
    assert isinstance(sandbox, Sandbox), sandbox
    return sandbox


def printed(sandbox, *scripts):
    """What these commands of one call print, on either stream."""
    with fresh_scratch() as scratch:
        launcher = [sandbox.around(scratch).path] if sandbox else []
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return "".join(
            subprocess.run([*launcher, "bash", "-c", each], cwd=scratch.work, **output).stdout
            for each in scripts
        )


def test_nothing_private_is_within_reach_and_the_network_only_when_given(repo, monkeypatch):
    repo.write("holdout", "private")
    with OpenAIServer(str) as server:
        script = plant(repo, "holdout", server, monkeypatch)
        closed, connected = sandbox_of(repo), sandbox_of(repo, has_network=True)
        assert printed(closed, script).split() == ["looked"]
        assert printed(connected, script).split() == ["server", "looked"]
        assert not (repo.root.parent / "escaped").exists()
        assert printed(None, script).split() == [*WITHIN_REACH, "looked"]
    assert closed.fingerprint != connected.fingerprint


def test_a_call_keeps_its_workspace_home_and_tmp_between_commands_and_can_commit(repo):
    first = (
        "echo 1 > a; echo 2 > ~/b; echo 3 > /tmp/c; git init -q; git add -A; git commit -qm Four"
    )
    shown = printed(sandbox_of(repo), first, "cat a ~/b /tmp/c; git log --format=%s")
    assert shown.split() == ["1", "2", "3", "Four"]
    assert not Path(os.environ["HOME"], "b").exists()


def test_a_command_cannot_move_the_folders_that_the_next_one_is_mounted_on(repo):
    moving = "for f in /tmp/*; do mv $f $f.moved 2>/dev/null && echo moved; done"
    shown = printed(sandbox_of(repo), moving, "grep CapEff /proc/$$/status")
    assert shown.split() == ["CapEff:", "0" * 16]


def test_private_places_under_a_system_folder_stay_hidden(repo, tmp_path, monkeypatch):
    monkeypatch.setattr(views, "SYSTEM_FOLDERS", (*views.SYSTEM_FOLDERS, tmp_path))
    monkeypatch.setattr(views, "_SETTINGS_FOLDER", tmp_path / "etc")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "runs"))
    repo.write("holdout", "private")
    repo.commit()
    repo.git("worktree", "add", "-q", tmp_path / "second")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for path in ("home/diary", "runs/other", "etc/environment", "etc/claude-code/managed.json"):
        repo.write(tmp_path / path, "private")
    repo.write(tmp_path / "etc/shadow", "private", 0o600)
    repo.write(tmp_path / "etc/hosts", "public", 0o644)
    repo.write(tmp_path / "home/toolchain/lib", "public")
    repo.write(".venv/lib", "public")
    for path in ("~/toolchain", ".venv"):
        repo.git("config", "--add", "ork.sandboxPath", path)
    script = (
        f"grep -rhoE 'private|public|refs/heads' {tmp_path}; touch ~/toolchain/x 2>&- && echo w"
    )
    assert printed(sandbox_of(repo), script).split() == ["public"] * 3


@pytest.mark.parametrize("path", ["~", ".", ".git/objects/info", "skills", "/", "missing"])
def test_a_path_that_would_show_what_is_hidden_is_refused(repo, path):
    repo.write("skills/x/evals/holdout.jsonl", "private")
    repo.git("add", ".")
    repo.git("config", "ork.sandboxPath", path)
    with pytest.raises(OrkError, match=r"ork\.sandboxPath has") as refused:
        sandbox_of(repo)
    repo.run("sh", "-c", refused.value.fix.split("`")[1])
    assert sandbox_of(repo).view.added == ()


def test_a_hidden_toolchain_is_named_with_the_setting_that_shows_it(repo, monkeypatch):
    home = Path(os.environ["HOME"])
    repo.write(home / "kit/lib/answer", "42")
    real = repo.write(home / "kit/bin/tool", f"#!/bin/sh\ncat {home}/kit/lib/answer", 0o755)
    (home / "bin/tool").symlink_to(real)
    sandbox = sandbox_of(repo)
    assert not missed_program(sandbox.view, printed(sandbox, "no-such-program"))
    for command in ("sh -c tool", "env tool", "tool"):
        missed = missed_program(sandbox.view, printed(sandbox, command))
        assert missed.message == f"the sandbox hides {home}/bin/tool"
    repo.run("sh", "-c", missed.fix.split("`")[1])
    assert printed(sandbox_of(repo), "tool") == "42"
    assert sandbox_of(repo).fingerprint != sandbox.fingerprint


@pytest.mark.parametrize(
    ("script", "fault"),
    [
        ("echo 'No permissions to create new namespace' >&2; exit 1", "No permissions"),
        ("exit 0", "it ran no command"),
        ('while [ "$1" != /bin/sh ]; do shift; done; exec "$@"', "it shows files outside it"),
    ],
)
def test_a_sandbox_that_confines_nothing_is_none(repo, script, fault):
    replace_bubblewrap(script)
    assert fault in Sandboxes(Repo(repo.root)).proven(has_network=False).message


def test_a_command_that_the_sandbox_never_saw_fails_the_call(repo):
    with fresh_scratch() as scratch:
        launcher = sandbox_of(repo).around(scratch)
        subprocess.run([launcher.path, "true"], cwd=scratch.work, check=True)
        launcher.require_sound(1, "")
        with pytest.raises(CallFailed, match="went around"):
            launcher.require_sound(2, "")


def test_the_systems_python_stands_in_for_a_hidden_one_until_it_lacks_a_package(repo):
    view = sandbox_of(repo).view
    assert view.which("python3").parent == Path("/usr/bin")
    missed = missed_program(view, printed(sandbox_of(repo), "python3 -c 'import pygit2'"))
    repo.run("sh", "-c", missed.fix.split("`")[1])
    assert printed(sandbox_of(repo), "python3 -c 'import pygit2; print(1)'") == "1\n"


def test_a_package_that_pip_installed_for_the_user_is_named(repo, monkeypatch):
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    site = subprocess.run(["python3", "-m", "site", "--user-site"], stdout=subprocess.PIPE)
    repo.write(Path(os.fsdecode(site.stdout.strip()), "mine.py"), "print(1)")
    sandbox, importing = sandbox_of(repo), "python3 -c 'import mine'"
    assert not missed_program(sandbox.view, printed(sandbox, "python3 -c 'import nobodys'"))
    missed = missed_program(sandbox.view, printed(sandbox, importing))
    repo.run("sh", "-c", missed.fix.split("`")[1])
    assert printed(sandbox_of(repo), importing) == "1\n"


def test_setting_up_a_later_turn_follows_no_symlink_that_an_earlier_one_left(repo):
    sandbox, diary = sandbox_of(repo), repo.write("diary", "mine")
    with fresh_scratch() as scratch:
        linking = ["bash", "-c", f"ln -sf {diary} ~/.gitconfig"]
        subprocess.run([sandbox.around(scratch).path, *linking], cwd=scratch.work, check=True)
        sandbox.around(scratch)
    assert diary.read_text() == "mine"
