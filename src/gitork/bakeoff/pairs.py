"""Pairs: the two sides' calls for one run of one case, made side by side.

No fingerprint sees an environment variable, or new weights under an old name. So a call from
another day may have met another model, and a promotion reuses only whole pairs.
"""

from collections.abc import Sequence
from itertools import count

from gitork.bakeoff.conditions import Side
from gitork.reading.json import digest
from gitork.skills.content import masked


def name_of_pairing(sides: Sequence[Side]) -> str:
    """Starts the name of every pair of these two contents."""
    return digest([masked(side.content).id for side in sides])[-16:]


def name_of_pair(prefix: str, keys: dict[Side, str], model: str | None) -> str:
    """The first name under which both sides have their call, or neither has.

    Half a pair, which a stop or a failure left, is passed over. Ask before either call is made.
    """

    def is_half(name: str) -> bool:
        first, second = (side.cache.of_pair(name).get(key, model) for side, key in keys.items())
        return (first is None) != (second is None)

    return next(name for number in count() if not is_half(name := f"{prefix}.{number}"))
