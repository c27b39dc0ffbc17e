"""One requirement of one case, and what may explain its runs.

In any run a requirement is sound, and mostly met, or weak, and mostly missed. It is always the one
or always the other, unless some one edit mends it or breaks it.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

from gitork.search.edits import Edit

_NEGLIGIBLE = 0.004  # the chance of a cause that is not worth following
_SUSPECT = 0.2
_MOST_LOG_SUPPORT = 25  # stronger evidence is scaled down, so that no sum loses its small terms


class Rates(NamedTuple):
    """How often a sound requirement is met, how often a weak one is, and how many start sound."""

    sound: float
    weak: float
    share_sound: float


@dataclass(slots=True)
class Link:
    """What is known of one edit's effect on one requirement."""

    total: float = 0.0  # of the scores in the runs that had the edit
    runs: int = 0
    support: float = 1.0  # of those scores, for the requirement's being sound
    # By all that is known of the edit from elsewhere, supposing that there is room for it to:
    mend_odds: float = 0.0
    harm_odds: float = 0.0


class Cause(NamedTuple):
    """An edit that may mend a requirement, or break it."""

    edit: Edit
    mends: bool
    chance: float


class Requirement:
    """Its score in each run, and its link to each edit that is still in question."""

    def __init__(self, case: int, name: str) -> None:
        self.case, self.name = case, name
        self.runs: list[tuple[frozenset[Edit], float]] = []
        self.links: dict[Edit, Link] = {}
        self.causes: list[Cause] = []
        self.steady = 0.5  # the chance that it is sound, if no edit changes it
        self._unlinked = 0.5  # the same, before the links are weighed
        # Over the links: the odds of mending and of harm, before its own runs and after them.
        self._mend_before = self._mend_after = self._harm_before = self._harm_after = 1.0

    def add_run(self, on: frozenset[Edit], score: float) -> None:
        self.runs.append((on, score))
        for edit in on & self.links.keys():
            self.links[edit].total += score
            self.links[edit].runs += 1

    def unlink(self, edit: Edit) -> None:
        """Runs that the edit may have changed go with it, or another would get the credit."""
        del self.links[edit]
        if sum(cause.chance for cause in self.causes if cause.edit is edit) > _SUSPECT:
            runs, self.runs = self.runs, []
            for link in self.links.values():
                link.total, link.runs = 0.0, 0
            for on, score in runs:
                if edit not in on:
                    self.add_run(on, score)

    def weigh_runs(self, rates: Rates) -> None:
        """Works out how many times likelier each set of scores is if sound than if weak."""
        met = math.log(rates.sound / rates.weak)
        missed = math.log((1 - rates.sound) / (1 - rates.weak))
        whole = sum(score * met + (1 - score) * missed for _, score in self.runs)
        logs = [
            each.total * met + (each.runs - each.total) * missed for each in self.links.values()
        ]
        scale = _MOST_LOG_SUPPORT / max(_MOST_LOG_SUPPORT, abs(whole), *map(abs, logs))
        self._unlinked = given(rates.share_sound, math.exp(whole * scale))
        self._mend_before = self._mend_after = self._harm_before = self._harm_after = 1.0
        for link, log in zip(self.links.values(), logs, strict=True):
            link.support = math.exp(log * scale)
            self.count(link, 1)

    def count(self, link: Link, sign: int) -> None:
        """Adds a link to the sums over them all, or with -1 takes it out."""
        self._mend_before += sign * link.mend_odds
        self._mend_after += sign * link.mend_odds * link.support
        self._harm_before += sign * link.harm_odds
        self._harm_after += sign * link.harm_odds / link.support

    def unchanged(self) -> tuple[float, float]:
        """The chance that it is weak whatever the edit, and that it is sound whatever the edit."""
        weak = (1 - self._unlinked) / self._mend_before
        sound = self._unlinked / self._harm_before
        whole = weak * self._mend_after + sound * self._harm_after
        return weak / whole, sound / whole

    def find_causes(self) -> None:
        weak, sound = self.unchanged()
        self.steady = sound / (weak + sound)
        self.causes = []
        for edit, link in self.links.items():
            if (chance := weak * link.mend_odds * link.support) > _NEGLIGIBLE:
                self.causes.append(Cause(edit, True, chance))
            if (chance := sound * link.harm_odds / link.support) > _NEGLIGIBLE:
                self.causes.append(Cause(edit, False, chance))

    def chance_mended_by(self, edit: Edit) -> float:
        return sum(cause.chance for cause in self.causes if cause.edit is edit and cause.mends)

    def chance_sound(self, on: frozenset[Edit]) -> float:
        return self.steady + sum(
            chance * (((edit in on) == mends) - self.steady) for edit, mends, chance in self.causes
        )


def given(chance: float, support: float) -> float:
    """Bayes's rule."""
    return chance * support / (1 + chance * (support - 1))
