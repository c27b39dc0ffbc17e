import pytest

from support.team import Team, fully_sealed


@pytest.fixture
def team(prepared):
    return Team(prepared(fully_sealed))
