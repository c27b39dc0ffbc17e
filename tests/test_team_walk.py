"""A random walk of a team with private branches. `make walk` takes a long one."""

import os

import pytest

from support.forked import forked_program
from support.walk.walk import Walk

SEEDS = [int(seed) for seed in os.environ.get("ORK_TEST_WALK_SEEDS", "1").split()]
STEPS = int(os.environ.get("ORK_TEST_WALK_STEPS", "25"))


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_a_team_loses_nothing_leaks_nothing_and_is_never_stuck(repo, isolated_environment, seed):
    (isolated_environment / "bin/git-ork").symlink_to(forked_program())
    walk = Walk(repo, seed)
    walk.take(STEPS)
    walk.finish()
