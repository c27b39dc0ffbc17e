"""The gate and the decisions find the main branch in one way."""

from gitork.protocols.decisions.history import main_refs
from gitork.repo.git import Repo
from gitork.repo.main_branch import MainBranch


def test_it_is_found_by_a_usual_name_a_remotes_head_or_the_decisions_setting(repo):
    def found():
        return MainBranch.read(Repo(repo.root)).name, main_refs(Repo(repo.root))

    repo.commit()
    repo.git("branch", "-m", "trunk")
    assert found() == ("trunk", ["refs/heads/trunk"])
    repo.git("update-ref", "refs/remotes/origin/develop", "HEAD")
    repo.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/develop")
    assert found() == ("develop", ["refs/remotes/origin/develop"])
    repo.git("config", "ork.mainBranch", "trunk")
    assert found() == ("develop", ["refs/heads/trunk"])
