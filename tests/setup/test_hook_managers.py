"""`init` beside lefthook and husky. The tests named `real` run those programs."""

import json
import os
import tomllib
from pathlib import Path

import pytest
import yaml

from support.hooks import blocks_a_broken_seal, setup_of, without_gitork
from support.skills import lose, win

pytestmark = pytest.mark.usefixtures("real_starts")

MANAGERS = os.environ.get("ORK_TEST_HOOK_MANAGERS")
needs_real_managers = pytest.mark.skipif(not MANAGERS, reason="ORK_TEST_HOOK_MANAGERS is not set")

LINT = "pre-commit:\n  commands:\n    lint:\n      run: echo $FROM_RC >> .git/linted\n"
SCAN = "pre-push:\n  commands:\n    scan:\n      run: echo >> .git/scanned; test ! -e .git/refuse\n"
LOCAL_CONFIGS = {
    "lefthook-local.yml": "# Mine\n---\nrc: ~/.myrc # for nvm\ncolors: false",
    ".lefthook-local.yaml": "\ufeffrc: '~/.myrc'\r\ncolors: false\r\n",
    ".config/lefthook-local.toml": 'rc = "~/.myrc"\ncolors = false\n[pre-push]\nskip = true\n',
    "lefthook-local.json": '{\n  "colors": false\n}\n',
}


def parsed(repo, path):
    parse = {"toml": tomllib.loads, "json": json.loads}.get(path[-4:], yaml.safe_load)
    return parse(repo.read(path))


def blocks_when_loaded(repo, rc):
    """Whether a hook that only loads this `rc`, as lefthook's do, refuses a broken seal."""
    repo.write(".git/hooks/pre-commit", f"#!/bin/sh\n[ -f {rc} ] && . {rc}\n", 0o755)
    return blocks_a_broken_seal(repo)


@pytest.mark.slow
@pytest.mark.parametrize("path", LOCAL_CONFIGS)
def test_a_local_config_of_lefthook_keeps_its_settings_and_comes_back_to_the_byte(sealed, path):
    sealed.write("lefthook.json", '{"rc": "~/.myrc"}' if path.endswith("json") else "{}")
    sealed.write(path, LOCAL_CONFIGS[path])
    sealed.write(Path.home() / ".myrc", "touch .git/loaded\n")
    before = parsed(sealed, path)
    sealed.ork("init")
    after = parsed(sealed, path)
    assert after == before | {"rc": after["rc"]}
    assert not any(step["changed"] for step in sealed.json("init"))
    assert blocks_when_loaded(sealed, after["rc"])
    assert (sealed.root / ".git/loaded").exists()
    sealed.ork("init", "--undo")
    assert sealed.read(path) == LOCAL_CONFIGS[path]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("lefthook-local.json", '{"rc": "mine"}'),
        ("lefthook-local.yml", "{colors: false}\n"),
        ("lefthook-local.yml", "rc:\n  mine\n"),
        ("lefthook-local.yml", "# Mine\rrc: mine\r"),
    ],
)
def test_a_config_that_cannot_take_the_line_is_named_and_left_alone(sealed, path, text):
    sealed.write(path, text)
    before = setup_of(sealed)
    assert path in sealed.ork("init", code=2).stderr
    assert setup_of(sealed) == before


@pytest.mark.slow
def test_doctor_finds_lefthook_in_each_work_tree_and_undo_leaves_nothing(sealed, tmp_path):
    sealed.ork("init")
    sealed.write(".lefthook.yml", LINT)
    sealed.commit()
    sealed.git("worktree", "add", tmp_path / "linked")
    assert "lefthook will drop gitork" in sealed.ork("doctor", code=1).stdout
    sealed.ork("init")
    sealed.ork("doctor", cwd=tmp_path / "linked")
    assert ((sealed.root / ".lefthook-local.yml").exists(), sealed.status()) == (True, [])
    sealed.write(".lefthook.yml", f"rc: ./tools.sh\n{LINT}")
    assert "out of date" in sealed.ork("doctor", code=1).stdout
    sealed.ork("init", "--undo")
    assert not [*tmp_path.glob("*/.lefthook-local.yml"), *tmp_path.rglob("lefthook.sh")]
    assert sealed.read(".git/info/exclude") == ""


def test_a_clone_in_which_husky_is_not_installed_yet_gets_its_scripts_too(sealed):
    sealed.write(".husky/pre-commit", "echo lint\n")
    sealed.commit()
    assert ".husky/pre-commit, for you to commit" in sealed.ork("init").stdout
    assert blocks_a_broken_seal(sealed)
    added = ["post-checkout", "post-commit", "post-merge", "pre-push"]
    assert sealed.status() == [" M .husky/pre-commit", *(f"?? .husky/{name}" for name in added)]
    sealed.ork("init", "--undo")
    assert sealed.status() == []


def guards_commits_and_pushes(team):
    """The scanner of the team's own pre-push hook runs once, and before anything is sent."""
    repo, scanned = team.first, team.first.root / ".git/scanned"
    assert blocks_a_broken_seal(repo)
    win(repo)
    sent = team.remote.git("for-each-ref")
    refuse = repo.write(".git/refuse", "")
    repo.git("push", code=1)
    assert team.remote.git("for-each-ref") == sent
    refuse.unlink()
    scanned.unlink()
    repo.git("push")
    assert scanned.read_text() == "\n"
    team.ci()
    lose(repo)
    repo.git("restore", "skills")
    repo.git("push")  # of no file
    assert team.remote.git("rev-parse", "notes/ork") == repo.git("rev-parse", "notes/ork")
    repo.ork("doctor")


@pytest.fixture
def managers(monkeypatch):
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{MANAGERS}")


@needs_real_managers
@pytest.mark.slow
@pytest.mark.parametrize("rc_in", ["lefthook.yml", "shared.yml"])
def test_real_lefthook_keeps_gitork_when_it_writes_its_hooks_afresh(team, managers, rc_in):
    repo = team.first
    repo.write("tools.sh", "export FROM_RC=loaded\n")
    repo.write("shared.yml", "rc: ./tools.sh\n")
    opening = "extends: [shared.yml]\n" if rc_in == "shared.yml" else repo.read("shared.yml")
    repo.write("lefthook.yml", opening + LINT)
    repo.commit()
    repo.run("lefthook", "install")
    repo.ork("init")
    assert (blocks_a_broken_seal(repo), repo.status()) == (True, [])

    os.utime(repo.write("lefthook.yml", opening + LINT + SCAN), (1, 1))
    repo.commit("Scan too")
    assert "# >>> gitork" not in repo.read(".git/hooks/pre-commit")
    guards_commits_and_pushes(team)
    assert not any(step["changed"] for step in repo.json("init"))

    repo.ork("init", "--undo")
    assert not any(b"/ork/" in script for _, script, _ in setup_of(repo)[0].values())
    assert not (repo.root / "lefthook-local.yml").exists()
    assert set(repo.read(".git/linted").splitlines()) == {"loaded"}
    repo.write(".git/linted", "")
    repo.write("new", "")
    repo.commit()
    assert repo.read(".git/linted") == "loaded\n"


@needs_real_managers
@pytest.mark.slow
@pytest.mark.parametrize("first", ["husky", "init"])
def test_real_husky_runs_gitork_and_spares_a_teammate_without_it(
    team, managers, monkeypatch, first
):
    repo = team.first
    package = json.loads((Path(MANAGERS).parent / "husky/package.json").read_text())
    is_old = package["version"].startswith("8.")
    opening = '#!/usr/bin/env sh\n. "$(dirname -- "$0")/_/husky.sh"\n' if is_old else ""
    install = ["husky", "install"] if is_old else ["husky"]
    scan = "echo >> .git/scanned\ntest ! -e .git/refuse\ntrue\n"
    repo.write(".husky/pre-push", opening + scan, 0o755)
    before = repo.commit()
    if first == "husky":
        repo.run(*install)
    repo.ork("init")
    repo.run(*install)
    repo.commit("Add gitork")
    guards_commits_and_pushes(team)

    repo.ork("init", "--undo")
    assert repo.git("diff", before, "--", ".husky") == ""
    teammate = team.clone()
    teammate.run(*install)
    without_gitork(monkeypatch)
    script = "git commit -q --allow-empty -m Work && git push -q"
    assert teammate.run("sh", "-c", f"({script}) 2>&1").stdout == ""
