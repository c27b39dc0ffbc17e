"""The gate and the decisions find the main branch in one way."""

from gitork.ledger.sources import is_trusted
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


def test_without_an_origin_the_first_remote_is_the_teams_whatever_its_name(repo):
    repo.commit()
    for name in ("team.eu", "alice"):
        repo.git("remote", "add", name, f"../{name}.git")
        repo.git("update-ref", f"refs/remotes/{name}/main", "HEAD")
    clone = Repo(repo.root)
    assert (is_trusted(clone, "team.eu"), is_trusted(clone, "alice")) == (True, False)
    assert MainBranch.read(clone).remote[0] == "refs/remotes/team.eu/main"
