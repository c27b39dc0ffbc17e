import os
import shutil
import sys
from pathlib import Path

import pytest

from gitork.repo.git import Repo
from gitork.skills.release import release
from support.agent import SKILL, Agent
from support.practice import bare_skill, practised_skill
from support.sandbox import Sandbox
from support.skills import seal_new
from support.team import Team, fully_sealed

GIT_CONFIG = """\
[user]
    name = Test
    email = test@example.com
[init]
    defaultBranch = main
[gc]
    auto = 0
[maintenance]
    auto = false
"""


@pytest.fixture(autouse=True)
def isolated_environment(tmp_path_factory, monkeypatch):
    """No test sees the user's HOME, git settings, keys, or any agent on their PATH."""
    home = tmp_path_factory.mktemp("home")
    (home / ".gitconfig").write_text(GIT_CONFIG)
    (home / "bin").mkdir()
    for program in ("git", "git-lfs", "ssh-keygen"):
        if found := shutil.which(program):
            (home / "bin" / program).symlink_to(found)
    for agent in (home / "bin" / "claude", home / "bin" / "codex"):
        agent.write_text("#!/bin/sh\necho 'not in tests' >&2\nexit 127\n")
        agent.chmod(0o755)
    for name in list(os.environ):
        if not name.startswith(("ORK_TEST_", "PYTEST_")):
            monkeypatch.delenv(name)
    path = [home / "bin", Path(sys.executable).parent, "/usr/bin", "/bin"]
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, path)))
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("TMPDIR", str(tmp_path_factory.mktemp("tmp")))
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path_factory.getbasetemp()))
    monkeypatch.setenv("GIT_TEST_FSYNC", "0")
    monkeypatch.setenv("ORK_DEBUG", "1")
    return home


@pytest.fixture
def repo(tmp_path):
    """A new repository with no commits."""
    return Sandbox.create(tmp_path / "repo")


@pytest.fixture
def prepared(tmp_path, tmp_path_factory):
    """Builds a repository once for each test process, and gives each test a copy."""

    def copy(build):
        template = tmp_path_factory.getbasetemp() / f"{build.__module__}.{build.__name__}"
        if not template.exists():
            draft = Sandbox.create(tmp_path / "template")
            build(draft)
            draft.root.rename(template)
        sandbox = Sandbox(shutil.copytree(template, tmp_path / "repo", symlinks=True))
        sandbox.git("update-index", "-q", "--refresh")
        return sandbox

    return copy


@pytest.fixture
def sealed(prepared):
    """skills/notes at v1.0.0, which passes 2 of its 12 cases."""
    return prepared(seal_new)


@pytest.fixture
def bare(prepared):
    """That skill, committed, with no cases at all."""
    return prepared(bare_skill)


@pytest.fixture
def practised(prepared):
    return prepared(practised_skill)


@pytest.fixture
def team(prepared):
    return Team(prepared(fully_sealed))


@pytest.fixture
def agent(repo, monkeypatch):
    """At work in a repository with one skill, `api`."""
    repo.write("skills/api/SKILL.md", SKILL)
    repo.commit()
    monkeypatch.chdir(repo.root)
    return Agent(repo)


@pytest.fixture
def new_version(repo):
    def new_version(addition="", path="SKILL.md"):
        if addition:
            file = repo.root / "skills/api" / path
            repo.write(file, (file.read_text() if file.exists() else "") + addition)
        release(Repo(repo.root), "api", "test", "minor")

    return new_version
