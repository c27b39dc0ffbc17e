"""Whether the challenger crashes, refuses or runs out of turns more often than the champion.

A retry hides such a failure from the scores, but the skill's users would meet it.
"""

import math
from typing import NamedTuple, Self

from gitork.ledger.records import Rule
from gitork.rule.scores import PairedScores
from gitork.text import count

_CLEAR = 0.05
_SUSPICIOUS_EXCESS = 2


class FailedRuns(NamedTuple):
    """In how many runs each side failed by its own doing at least once."""

    champion: int
    challenger: int

    @classmethod
    def of(cls, paired: PairedScores) -> Self:
        sides = [failure.side for case in paired.cases for failure in case.own_failures or ()]
        return cls(sides.count("champion"), sides.count("challenger"))

    @property
    def is_suspicious(self) -> bool:
        """Whether more runs should be made before the challenger is trusted."""
        return self.challenger - self.champion >= _SUSPICIOUS_EXCESS

    def rejection(self) -> tuple[Rule, str] | None:
        """The rule and the reason, if a fair coin would rarely give the challenger so many."""
        if not self.is_suspicious:
            return None
        both = self.champion + self.challenger
        if sum(math.comb(both, fewer) for fewer in range(self.champion + 1)) / 2**both > _CLEAR:
            return None
        return Rule.REGRESSION, (
            f"It crashed, refused or ran out of turns in {count(self.challenger, 'run')}, and the "
            f"champion in {self.champion}."
        )
