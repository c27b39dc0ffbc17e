"""Simulated bake-offs, decided by the product's own rule.

A case's level is N(6.5, 1). A run adds the edit's effect and N(0, noise), and is rounded and
clipped to 0..10.
"""

import random

from gitork.gate.verdict import MOST_RUNS, Policy, decide
from gitork.ledger.records import CaseScores, Decision

POLICY = Policy(margin=0.5, weights={"quality": 1})


def ruling_on(champion, challenger, attempt=1, policy=POLICY):
    """Each side is a list with the runs of each case."""
    cases = [
        CaseScores(f"c{number}", {"quality": old}, {"quality": new})
        for number, (old, new) in enumerate(zip(champion, challenger, strict=True))
    ]
    return decide(cases, len(cases), policy, attempt)


def wins(champion, challenger, attempt=1):
    return ruling_on(champion, challenger, attempt).decision is Decision.PROMOTED


def simulated_runs(rng, levels, effect, noise):
    return [
        [min(10, max(0, round(rng.gauss(level + effect, noise)))) for _ in range(MOST_RUNS)]
        for level in levels
    ]


def share_promoted(cases, effect, noise, trials, tries=1, seed=0):
    """With several tries, the champion's runs are kept, as the cache keeps them."""
    rng = random.Random(seed)
    promoted = 0
    for _ in range(trials):
        levels = [rng.gauss(6.5, 1) for _ in range(cases)]
        champion = simulated_runs(rng, levels, 0, noise)
        promoted += any(
            wins(champion, simulated_runs(rng, levels, effect, noise), attempt)
            for attempt in range(1, tries + 1)
        )
    return promoted / trials
