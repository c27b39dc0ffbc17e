import gc
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from filelock import FileLock

from gitork.repo.git import Repo
from gitork.skills.committing import Committing
from gitork.skills.release import release
from support.agent import SKILL, Agent
from support.disks import MEMORY_DISK, memory_disk_has_room
from support.forked import exec_path, fork_server
from support.practice import bare_skill, practised_skill
from support.sandbox import Sandbox
from support.skills import seal_new
from support.team import Team, pushed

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
[receive]
    autogc = false
[pack]
    threads = 1
"""


def pytest_configure(config):
    gc.set_threshold(50_000)  # collecting the tests makes many objects and frees few
    if "PYTEST_XDIST_WORKER" not in os.environ:
        # Codex's sandbox has a /dev of its own, which would hide the test's folders.
        if memory_disk_has_room() and not os.environ.get("ORK_TEST_CODEX"):
            os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", str(MEMORY_DISK))
        stack = ExitStack()
        stack.enter_context(fork_server())
        config.add_cleanup(stack.close)


def pytest_collection_finish():
    gc.freeze()


@pytest.fixture(scope="session")
def git_template(tmp_path_factory):
    """What a new repository starts with: git's own template, less its sample files."""
    template = tmp_path_factory.mktemp("git-template")
    for folder in ("hooks", "info"):
        (template / folder).mkdir()
    return template


@pytest.fixture
def own_folder(request, tmp_path_factory):
    """Holds all the files of one test. It is kept only if the test fails."""
    # pytest's own mktemp lists every earlier test's folder to find the next number.
    folder = Path(tempfile.mkdtemp(prefix="test", dir=tmp_path_factory.getbasetemp()))
    failures = request.session.testsfailed
    yield folder
    if request.session.testsfailed == failures:
        subprocess.run(["/bin/rm", "-rf", folder], stderr=subprocess.DEVNULL)


@pytest.fixture
def tmp_path(own_folder):
    (own_folder / "files").mkdir()
    return own_folder / "files"


@pytest.fixture(autouse=True)
def isolated_environment(tmp_path_factory, own_folder, git_template, monkeypatch):
    """No test sees the user's HOME, git settings, keys, or any agent on their PATH."""
    home, temporary = own_folder / "home", own_folder / "tmp"
    for folder in (home, home / "bin", temporary):
        folder.mkdir()
    (home / ".gitconfig").write_text(GIT_CONFIG)
    for program in ("git", "git-filter-repo", "git-lfs", "node", "ssh-keygen"):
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
    monkeypatch.setenv("TMPDIR", str(temporary))
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path_factory.getbasetemp()))
    monkeypatch.setenv("GIT_TEMPLATE_DIR", str(git_template))
    monkeypatch.setenv("GIT_EXEC_PATH", str(exec_path()))
    monkeypatch.setenv("GIT_TEST_FSYNC", "0")
    monkeypatch.setenv("ORK_DEBUG", "1")
    return home


@pytest.fixture
def real_starts(isolated_environment, monkeypatch):
    """git and its hooks start the installed `git-ork`, where they would otherwise get a fork."""
    monkeypatch.delenv("GIT_EXEC_PATH")


@pytest.fixture
def repo(tmp_path):
    """A new repository with no commits."""
    return Sandbox.create(tmp_path / "repo")


@pytest.fixture(scope="session")
def templates(tmp_path_factory):
    """A folder that all the workers of this run share."""
    base = tmp_path_factory.getbasetemp()
    return base.parent if "PYTEST_XDIST_WORKER" in os.environ else base


@pytest.fixture
def prepared(tmp_path, templates):
    """Builds a repository once, and gives each test a copy of it and of what lies beside it."""

    def copy(build):
        template = templates / f"{build.__module__}.{build.__name__}"
        with FileLock(f"{template}.lock"):  # another worker may be building it
            if not template.exists():
                draft = Path(tempfile.mkdtemp(dir=templates))
                build(Sandbox.create(draft / "repo"))
                draft.rename(template)
        Sandbox(template).copy(tmp_path)
        sandbox = Sandbox(tmp_path / "repo")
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
    return Team(prepared(pushed))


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
        release(Repo(repo.root), "api", "test", "minor", Committing())

    return new_version
