"""Where two lines differ, once each is split into pieces."""

from difflib import SequenceMatcher
from itertools import takewhile
from typing import NamedTuple

# Pieces that are compared beside the changes. A repeated piece can be matched in more than one way.
_MARGIN = 40


class Difference(NamedTuple):
    """A stretch of the old line, and the stretch of the new one that took its place."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int


def differences(old: list[str], new: list[str]) -> list[Difference]:
    """Matching takes quadratic time, so most of a common start and end is set aside first."""
    start = _spare_at_start(old, new)
    end = _spare_at_start(old[start:][::-1], new[start:][::-1])
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    steps = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return [Difference(*(start + at for at in places)) for tag, *places in steps if tag != "equal"]


def _spare_at_start(old: list[str], new: list[str]) -> int:
    common = takewhile(lambda pair: pair[0] == pair[1], zip(old, new, strict=False))
    return max(len(list(common)) - _MARGIN, 0)
