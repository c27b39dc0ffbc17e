"""Where two lines differ, once each is split into pieces."""

from collections.abc import Iterable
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


def common_start(texts: Iterable[Iterable[str]]) -> list[str]:
    """The letters, or the pieces, with which all of them begin."""
    columns = takewhile(lambda column: len(set(column)) == 1, zip(*texts, strict=False))
    return [column[0] for column in columns]


def _spare_at_start(old: list[str], new: list[str]) -> int:
    return max(len(common_start([old, new])) - _MARGIN, 0)
