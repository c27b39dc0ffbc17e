import pytest

from support.team import Team, hooked


@pytest.fixture
def hooked_team(prepared):
    """A team whose first clone has gitork's hooks."""
    return Team(prepared(hooked))
