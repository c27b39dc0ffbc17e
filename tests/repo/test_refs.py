import pytest

from gitork.repo import resolver
from gitork.repo.git import GitError, Repo
from gitork.repo.refs import LostRace, Move, move_refs, resolve, resolve_all
from gitork.repo.remotes import fetch_history
from gitork.repo.settings import user_settings
from support.sandbox import Sandbox


@pytest.mark.parametrize("expects_none", [False, True])
def test_no_ref_moves_if_one_is_not_where_it_was_expected(repo, expects_none):
    first, second, third = (repo.commit(name) for name in "abc")
    stale = (
        Move("refs/heads/main", first) if expects_none else Move("refs/heads/main", first, second)
    )
    with pytest.raises(LostRace):
        move_refs(Repo(repo.root), [Move("refs/ork/new", first), stale], "test")
    assert repo.git("for-each-ref", "--format=%(objectname)") == third


@pytest.mark.parametrize("ref_format", ["files", "reftable"])
def test_a_running_command_sees_what_other_programs_do_to_refs(tmp_path, monkeypatch, ref_format):
    monkeypatch.setenv("GIT_DEFAULT_REF_FORMAT", ref_format)  # git before 2.45 has only files
    repo = Sandbox.create(tmp_path / "repo")
    opened, names = Repo(repo.root), ["HEAD", "refs/ork/a", "topic", ":file"]
    assert resolve_all(opened, names) == [None] * 4
    for step in ("status", "pack-refs --all", "gc", "gc"):
        repo.write("file", f"after {repo.git('count-objects', '-v')}")
        commit = repo.commit()
        repo.git("update-ref", "refs/ork/a", commit)
        repo.git("branch", "--force", "topic")
        repo.git(*step.split())
        expected = [commit, commit, commit, repo.git("rev-parse", ":file")]
        assert [resolve(opened, name) for name in names] == expected
    repo.git("update-ref", "-d", "refs/ork/a")
    assert resolve(opened, "refs/ork/a") is None


def test_a_question_that_fails_or_is_interrupted_spoils_no_later_answer(repo, monkeypatch):
    first, second = repo.commit("a"), repo.commit("b")
    opened = Repo(repo.root)
    with pytest.raises(GitError, match="no upstream"):
        resolve(opened, "@{upstream}")
    assert resolve(opened, "HEAD") == second

    def interrupt():
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(resolver._running_git(opened)._process.stdout, "readline", interrupt)
        resolve(opened, "HEAD")
    assert resolve(opened, "HEAD^") == first


def test_what_a_command_fetches_or_sets_is_seen_at_once(repo, tmp_path):
    first, second = repo.commit("a"), repo.commit("b")
    opened = Repo(repo.clone(tmp_path / "clone", "--depth=1").root)
    assert (resolve(opened, "HEAD^"), opened.kept_text("rev-list", second)) == (None, second)
    fetch_history(opened, "origin", None)
    assert resolve(opened, "HEAD^") == first
    assert opened.kept_text("rev-list", second).split() == [second, first]

    assert user_settings(opened).get("ork.runner") is None
    opened.run("config", "ork.runner", "claude")
    assert user_settings(opened).get("ork.runner") == "claude"
