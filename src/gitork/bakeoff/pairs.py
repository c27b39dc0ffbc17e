"""Pairs: the two sides' calls for one run of one case, made side by side.

No fingerprint sees an environment variable, or new weights under an old name. So a call from
another day may have met another model, and a promotion reuses only whole pairs.
"""

import secrets
from collections.abc import Callable

from gitork.bakeoff.cache import CallCache
from gitork.bakeoff.conditions import Side
from gitork.reading.json import digest
from gitork.skills.content import masked


class Pairs:
    """Names the pairs of two sides in their caches.

    A name ends in a token of the bake-off that made it, so halves from two bake-offs never join.
    """

    def __init__(self, sides: tuple[Side, Side]) -> None:
        self._sides = sides
        self._prefix = digest([[masked(side.content).id, side.context.id] for side in sides])[-16:]
        self._token = secrets.token_hex(6)

    @property
    def have_met(self) -> bool:
        """Whether any call has been made for a pair of these two sides."""
        return any(side.cache.pair_names(self._prefix) for side in self._sides)

    def name(self, has_call: Callable[[Side, CallCache], object], within: str = "") -> str:
        """Of the first pair in which both sides have their call, or else of a new one.

        A pair of grades lies `within` the pair of runs that it grades.
        """
        prefix = within or self._prefix
        for name in self._sides[0].cache.pair_names(prefix):
            if all(has_call(side, side.cache.of_pair(name)) for side in self._sides):
                return name
        return f"{prefix}.{self._token}"

    def has_begun(self, has_call: Callable[[Side, CallCache], object]) -> bool:
        """Whether either side has its call in any pair of these two."""
        return any(
            has_call(side, side.cache.of_pair(name))
            for side in self._sides
            for name in side.cache.pair_names(self._prefix)
        )
