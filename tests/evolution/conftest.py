import pytest

from gitork.repo.git import Repo
from gitork.skills.release import release
from support.agent import SKILL, Agent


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
