import pytest

from gitork.repo.git import Repo
from gitork.repo.refs import LostRace, Move, move_refs


@pytest.mark.parametrize("expects_none", [False, True])
def test_no_ref_moves_if_one_is_not_where_it_was_expected(repo, expects_none):
    first, second, third = (repo.commit(name) for name in "abc")
    stale = (
        Move("refs/heads/main", first) if expects_none else Move("refs/heads/main", first, second)
    )
    with pytest.raises(LostRace):
        move_refs(Repo(repo.root), [Move("refs/ork/new", first), stale], "test")
    assert repo.git("for-each-ref", "--format=%(objectname)") == third
