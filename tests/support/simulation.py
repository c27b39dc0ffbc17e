"""Simulated bake-offs, decided by the product's own rule.

A case's level is N(6.5, 1). A run adds the edit's effect and N(0, noise), and is rounded and
clipped to 0..10.
"""

import functools
import itertools
import random

from gitork.ledger.records import CaseScores, Decision
from gitork.rule import no_worse
from gitork.rule.gain import MOST_RUNS, decide
from gitork.rule.scores import Policy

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


def no_worse_ruling(run, cases, attempt=1, policy=POLICY):
    """`run(case, side)` gives one score; side 0 is the champion. Runs are made when needed."""
    made = [([], []) for _ in range(cases)]

    def scores(case, runs):
        for side, column in enumerate(made[case]):
            column += [run(case, side) for _ in range(runs - len(column))]
        return CaseScores(f"c{case}", *({"quality": column} for column in made[case]))

    rule = no_worse.deliberate(scores, cases, policy, attempt)
    try:
        while True:
            next(rule)
    except StopIteration as finished:
        return finished.value


def noisy(rng, cases, loss, noise):
    """Every case loses the same. The clipping is rare, and takes little from the loss."""
    levels = [rng.gauss(5.5, 1) for _ in range(cases)]
    return lambda case, side: min(10, max(0, round(rng.gauss(levels[case] - loss * side, noise))))


def rarely_ruined(rng, cases, loss, noise):
    """The champion always passes, and the challenger fails outright now and then."""
    return lambda case, side: 0 if side and rng.random() < loss / 10 else 10


def one_flaky_case(rng, cases, loss, noise):
    """All of the loss is in one case."""
    return lambda case, side: 0 if side and not case and rng.random() < loss * cases / 10 else 10


def share_no_worse(world, cases, loss, noise, trials, tries=1, seed=0):
    """With several tries, the champion's runs are kept, as the cache keeps them."""
    rng = random.Random(seed)

    def trial():
        run = world(rng, cases, loss, noise)
        champion = functools.cache(lambda case, repeat: run(case, 0))

        def wins(attempt):
            repeats = [itertools.count() for _ in range(cases)]
            ruling = no_worse_ruling(
                lambda case, side: run(case, 1) if side else champion(case, next(repeats[case])),
                cases,
                attempt,
            )
            return ruling.decision is Decision.PROMOTED

        return any(map(wins, range(1, tries + 1)))

    return sum(trial() for _ in range(trials)) / trials
