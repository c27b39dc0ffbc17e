import os
import shutil
import sysconfig
from pathlib import Path

import pytest

from support.sandbox import Sandbox
from support.skills import HOLDOUT, PATH, SKILL, add_skill, edit, win
from support.team import SEAL_BREAKS, fully_sealed

PROJECT = Path(__file__).parents[2]


def sealed_with_hooks(repo):
    fully_sealed(repo)
    repo.ork("init")


@pytest.fixture
def hooked(prepared):
    return prepared(sealed_with_hooks)


def refused(repo, *options):
    head = repo.head()
    done = repo.run("git", "commit", "-m", "Sneak", *options, code=1)
    assert repo.head() == head
    return done.stdout + done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("name", SEAL_BREAKS)
def test_a_broken_seal_is_refused_however_it_is_committed(hooked, name):
    SEAL_BREAKS[name](hooked)
    assert "fix: " in refused(hooked, "-a")
    assert "fix: " in refused(hooked, PATH)
    hooked.git("add", "--all")
    assert "fix: " in refused(hooked)
    hooked.git("restore", "--source=HEAD", ".")  # the work tree is clean again, the index is not
    assert "fix: " in refused(hooked)
    hooked.ork("verify", "--staged", code=3)


def test_a_rubric_outside_the_skill_is_watched_too(repo):
    add_skill(repo)
    repo.write("shared/rubric.json", '{"dimensions": [{"name": "checks"}]}')
    repo.commit()
    repo.ork("seal", "notes", "--rubric", "shared/rubric.json")
    repo.ork("init")
    repo.write("shared/rubric.json", "{}")
    assert "shared/rubric.json: changed after sealing" in refused(repo, "-a")


def test_a_copied_pin_is_refused(hooked, real_starts):
    shutil.copytree(hooked.root / PATH, hooked.root / "skills/copy")
    hooked.git("add", ".")
    assert "both pin the name notes" in refused(hooked)


@pytest.mark.slow
def test_ordinary_work_is_allowed(hooked, real_starts):
    hooked.write(HOLDOUT, "".join(reversed(hooked.read(HOLDOUT).splitlines(keepends=True))))
    hooked.commit("Reorder the cases")
    edit(hooked, 5)
    hooked.write(f"{PATH}/evals/evals.json", "[]")
    hooked.commit("Work in progress")
    hooked.git("mv", PATH, "moved")
    hooked.commit("Move the skill")
    win(hooked, 12, "moved", "--no-commit")
    hooked.commit("Promote")
    hooked.ork("verify")
    hooked.ork("retire", "notes", "-m", "done", "--no-commit")
    hooked.commit("Retire")


@pytest.mark.slow
def test_a_fault_that_is_already_committed_does_not_block_other_work(hooked):
    SEAL_BREAKS["holdout edited"](hooked)
    hooked.commit("Sneak", "--no-verify")
    hooked.write(f"{PATH}/evals/evals.json", "[]")
    hooked.commit("Other work")
    hooked.write(HOLDOUT, "worse")
    refused(hooked, "-a")


@pytest.mark.slow
def test_a_checkout_with_autocrlf_works_from_hook_to_rollback(team):
    clone = team.clone("--config", "core.autocrlf=true")
    clone.ork("init")
    assert "\r\n" in clone.read(HOLDOUT)
    clone.write(HOLDOUT, "".join(reversed(clone.read(HOLDOUT).splitlines(keepends=True))))
    clone.commit("Reorder")
    first = clone.read(SKILL)
    clone.write(SKILL, first + "".join(f"fact-{number}.\r\n" for number in range(12)))
    clone.ork("promote", "notes")
    assert ('"1.1.0"\r\n' in clone.read(SKILL), clone.status()) == (True, [])
    clone.ork("rollback", "notes", "1.0.0", "-y")
    assert clone.read(SKILL) == first
    clone.ork("verify")


@pytest.mark.slow
@pytest.mark.parametrize("how", ["--no-commit", "--squash"])
def test_merging_a_teammates_promotion_needs_no_ledger(team, how):
    clone = team.clone()
    clone.ork("init")
    clone.commit("Mine")
    win(team.first)
    team.first.git("push", "origin", "main")
    clone.git("pull", "--no-rebase", how)
    clone.git("commit", "-m", "Merge")


@pytest.mark.slow
def test_the_pre_commit_framework_installs_the_hook_from_a_git_url(
    prepared, tmp_path, monkeypatch, real_starts
):
    source = Sandbox.create(tmp_path / "source")
    for name in ("src", "hooks", "fixtures", "share"):
        shutil.copytree(PROJECT / name, source.root / name, ignore=shutil.ignore_patterns("*.pyc"))
    for name in ("pyproject.toml", "README.md", ".pre-commit-hooks.yaml", "LICENSE"):
        shutil.copy(PROJECT / name, source.root)
    revision = source.commit()
    repo = prepared(fully_sealed)
    config = (
        f"repos:\n- repo: {source.root.as_uri()}\n  rev: {revision}\n  hooks:\n  - id: ork-verify\n"
    )
    repo.write(".pre-commit-config.yaml", config)
    repo.commit()
    # No package index: gitork is built and installed, and its dependencies are borrowed.
    borrowed = tmp_path / "borrowed"
    borrowed.mkdir()
    for package in Path(sysconfig.get_path("purelib")).iterdir():
        if not package.name.startswith(("gitork", "pip")):
            (borrowed / package.name).symlink_to(package)
    for name, value in {"NO_INDEX": "1", "NO_DEPS": "1", "NO_BUILD_ISOLATION": "0"}.items():
        monkeypatch.setenv(f"PIP_{name}", value)
    monkeypatch.setenv("PYTHONPATH", str(borrowed))
    repo.run("pre-commit", "install", "--install-hooks")
    assert list(Path(os.environ["HOME"]).glob(".cache/pre-commit/*/py_env-*/bin/git-ork"))

    for name in ("holdout edited", "holdout deleted", "lock recomputed"):
        SEAL_BREAKS[name](repo)
        assert "after sealing" in refused(repo, "-a")
        repo.git("reset", "--hard")
    edit(repo, 5)
    repo.commit("Work in progress")
    assert "through .pre-commit-config.yaml" in repo.ork("init").stdout
    repo.ork("doctor")
