"""Simulated bake-offs, decided by the product's own rule.

A case's level is N(6.5, 1). A run adds the edit's effect and N(0, noise), and is rounded and
clipped to 0..10.
"""

import itertools
import random
from contextlib import suppress

from gitork.ledger.records import CaseScores, Decision
from gitork.rule import gain, no_worse
from gitork.rule.early_stop import screen
from gitork.rule.needs import RunKind
from gitork.rule.scores import Policy

POLICY = Policy(margin=0.5, weights={"quality": 1})
BETTING = Policy(0.5, {"quality": 1}, no_worse_test="betting")


class Bench:
    """Makes the runs that a rule asks for. `champion(case)` and `challenger(case)` give a score.

    `old` has the champion's cached score on some cases, and is kept up to date as the cache is.
    """

    def __init__(self, champion, challenger, cases, old=None):
        self.champion, self.challenger, self.cases = champion, challenger, cases
        self.old = {} if old is None else old
        self.pairs = [([], []) for _ in range(cases)]
        self.runs = 0

    def ruling(self, attempt=1, policy=POLICY):
        return follow(gain.deliberate(self.cases, policy, attempt, set(self.old)), self.meet)

    def no_worse_ruling(self, attempt=1, policy=POLICY, champion=()):
        rule = no_worse.deliberate(self.cases, policy, attempt, champion=champion)
        return follow(rule, self.meet)

    def meet(self, need):
        return [self._scores(case, need) for case in need.cases]

    def _scores(self, case, need):
        old, new = self.pairs[case]
        if need.kind is RunKind.PAIRED:
            while len(old) < need.runs:
                old.append(self._run(self.champion, case))
                new.append(self._run(self.challenger, case))
            self.old[case] = old[0]
        else:
            if case not in self.old:
                self.old[case] = self._run(self.champion, case)
            old = [self.old[case]]
            new = [self._run(self.challenger, case)] if need.kind is RunKind.ANY_AGE else []
        return CaseScores(f"c{case}", {"quality": old[: need.runs]}, {"quality": new[: need.runs]})

    def _run(self, side, case):
        self.runs += 1
        return side(case)


def ruling_on(champion, challenger, attempt=1, policy=POLICY):
    """Each side is a list with the runs of each case."""
    old, new = ([itertools.cycle(runs) for runs in side] for side in (champion, challenger))
    bench = Bench(lambda case: next(old[case]), lambda case: next(new[case]), len(old))
    return bench.ruling(attempt, policy)


def follow(rule, meet):
    """Gives the rule what it needs until it has its result."""
    try:
        need = next(rule)
        while True:
            need = rule.send(meet(need))
    except StopIteration as finished:
        return finished.value


def decide(cases, total, policy, attempt, rule=gain.confirm):
    """The ruling on scores that are all at hand, or None if the rule needs more of them."""

    def at_hand(need):
        if any(cases[position].runs < need.runs for position in need.cases):
            raise IndexError
        return [cases[position].first_runs(need.runs) for position in need.cases]

    with suppress(IndexError):
        return follow(rule(total, policy, attempt), at_hand)
    return None


def is_win(ruling):
    return ruling.decision is Decision.PROMOTED


def wins(champion, challenger, attempt=1):
    return is_win(ruling_on(champion, challenger, attempt))


def side_at(rng, levels, noise=1.0, effect=0):
    return lambda case: min(10, max(0, round(rng.gauss(levels[case] + effect, noise))))


def old_runs(champion, cases):
    return {case: champion(case) for case in range(cases)}


def share_promoted(cases, effect, noise, trials, tries=1, seed=0, cached=False):
    """With `cached`, the champion starts with an old run of each case."""
    rng = random.Random(seed)
    promoted = 0
    for _ in range(trials):
        levels = [rng.gauss(6.5, 1) for _ in range(cases)]
        champion, challenger = side_at(rng, levels, noise), side_at(rng, levels, noise, effect)
        old = old_runs(champion, cases) if cached else {}
        promoted += any(
            is_win(Bench(champion, challenger, cases, old).ruling(attempt))
            for attempt in range(1, tries + 1)
        )
    return promoted / trials


# Edits that gain about twice the margin on 50 cases: the champion's level, as a mean and a
# deviation; on how many cases the edit gains; how much; and the champion's level on those.
SHAPES = {
    "spread evenly": ((6.5, 1), 50, 1, None),
    "6 weak cases gain 8": ((7.5, 1), 6, 8, 1),
    "12 weak cases gain 4": ((7.5, 1), 12, 4, 5),
    "12 ordinary cases gain 4": ((5, 0.7), 12, 4, None),
    "poor everywhere, and 6 cases gain 8": ((1.5, 0.5), 6, 8, None),
    "poor everywhere, and all gain 1": ((2, 0.5), 50, 1, None),
}


# The same for cases that are graded by a few requirements: how many, and the chance that the
# champion meets each. The edit adds a tenth to that chance.
COARSE_SHAPES = {
    "pass or fail, from 70% to 80%": (1, 0.7),
    "two requirements, from 80% to 90%": (2, 0.8),
}


def sides_of(shape, rng):
    if shape in COARSE_SHAPES:
        size, chance = COARSE_SHAPES[shape]
        return [
            lambda case, p=p: 10 * sum(rng.random() < p for _ in range(size)) / size
            for p in (chance, chance + 0.1)
        ]
    level, mended, gained, weak_level = SHAPES[shape]
    before = [rng.gauss(*level) for _ in range(50)]
    after = before.copy()
    for case in rng.sample(range(50), mended):
        before[case] = weak_level or before[case]
        after[case] = before[case] + gained
    return side_at(rng, before), side_at(rng, after)


def share_stopped_early(shape, trials, cached, seed=0):
    """Rejected before every case was run as a pair."""
    rng, stopped = random.Random(seed), 0
    for _ in range(trials):
        champion, challenger = sides_of(shape, rng)
        bench = Bench(champion, challenger, 50, old_runs(champion, 50) if cached else {})
        ruling = follow(screen(50, POLICY, set(bench.old)), bench.meet)
        stopped += ruling is not None and not all(old for old, _ in bench.pairs)
    return stopped / trials


CAMPAIGN = [0, -0.5, 0, -1, 1] * 2  # the true effects of ten edits in a row


def campaign_calls(seed):
    """For ten edits on 50 cases, with a run and a grade for each score."""
    rng = random.Random(seed)
    levels = [rng.gauss(6.5, 1) for _ in range(50)]
    level, old, attempt, runs = 0, {}, 1, 0
    for effect in CAMPAIGN:
        sides = (side_at(rng, levels, effect=each) for each in (level, level + effect))
        bench = Bench(*sides, 50, old)
        if is_win(bench.ruling(attempt)):
            old = {case: new[0] for case, (_, new) in enumerate(bench.pairs)}
            level, attempt = level + effect, 0
        runs, attempt = runs + bench.runs, attempt + 1
    return 2 * runs


def no_worse_ruling(run, cases, attempt=1, policy=POLICY):
    """`run(case, side)` gives one score; side 0 is the champion."""
    bench = Bench(lambda case: run(case, 0), lambda case: run(case, 1), cases)
    return bench.no_worse_ruling(attempt, policy)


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


def share_no_worse(world, cases, loss, noise, trials, tries=1, seed=0, policy=POLICY):
    rng = random.Random(seed)

    def trial():
        run = world(rng, cases, loss, noise)
        rulings = (no_worse_ruling(run, cases, attempt, policy) for attempt in range(1, tries + 1))
        return any(map(is_win, rulings))

    return sum(trial() for _ in range(trials)) / trials


class History:
    """A skill that takes one edit after another through `--no-worse`.

    `side(effect)` gives the runs of a version that is so much better than the first.
    """

    def __init__(self, side, cases):
        self.side, self.cases = side, cases
        self.champion = self.yardstick = 0
        self.champions_scores, self.attempt, self.wins = (), 1, 0

    def edit(self, effect):
        """Gives whether it passed, and how many runs a side it took."""
        bench = Bench(self.side(self.yardstick), self.side(self.champion + effect), self.cases)
        ruling = bench.no_worse_ruling(self.attempt, champion=self.champions_scores)
        if not is_win(ruling):
            self.attempt += 1
        elif ruling.no_worse:
            self.champion, self.champions_scores = self.champion + effect, ruling.paired.cases
        else:
            self.champion = self.yardstick = self.champion + effect
            self.champions_scores, self.attempt, self.wins = (), 1, self.wins + 1
        return is_win(ruling), bench.runs / 2
