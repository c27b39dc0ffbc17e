"""Which cases ask the same thing, or nearly."""

import math
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cache

from gitork.cases.case import Case
from gitork.reading.json import digest
from gitork.text import words

_NEAR = Fraction(4, 5)  # the share of their words that two prompts have in common
_SHARED_RARE_TERMS = 4


def request_of(case: Case) -> str:
    """A key that is equal for cases that set the same task, however they grade it."""
    return digest([unicodedata.normalize("NFKC", case.prompt).split(), sorted(case.files)])


class Lookalikes:
    """Finds the cases added so far that have the same files and nearly the same prompt."""

    def __init__(self, cases: Iterable[Case] = ()) -> None:
        self._terms: list[set[str]] = []
        self._frequency = Counter[str]()
        # A set of positions is the bits of an integer, so one operation meets every case.
        self._holders: dict[tuple[frozenset[str], str], int] = defaultdict(int)
        self._of_size: dict[int, int] = defaultdict(int)
        for case in cases:
            self.add(case)

    def add(self, case: Case) -> None:
        terms, files, bit = _terms(case), frozenset(case.files), 1 << len(self._terms)
        self._terms.append(terms)
        self._frequency.update(terms)
        self._of_size[len(terms)] |= bit
        for term in terms:
            self._holders[files, term] |= bit

    def like(self, case: Case) -> Iterator[int]:
        """The positions of the cases that look like this one, lowest first."""
        own, files = _terms(case), frozenset(case.files)
        may_lack = len(own) - _least_shared(len(own), math.ceil(_NEAR * len(own)))
        # A lookalike has all but `may_lack` of any of these terms, and few others have rare ones.
        rarest = sorted(own, key=self._frequency.__getitem__)[: may_lack + _SHARED_RARE_TERMS]
        having = [-1] + [0] * len(rarest)  # at least 0, 1, 2... of them
        for term in rarest:
            holders = self._holders.get((files, term), 0)
            for number in range(len(having) - 1, 0, -1):
                having[number] |= having[number - 1] & holders
        left = 0
        for size, holders in self._of_size.items():
            if (shared := _least_shared(len(own), size)) <= min(len(own), size):
                left |= holders & having[max(shared - len(own) + len(rarest), 1)]
        while left:
            position, left = (left & -left).bit_length() - 1, left & (left - 1)
            other = self._terms[position]
            if len(own & other) >= _least_shared(len(own), len(other)):
                yield position


@cache
def _least_shared(size: int, other_size: int) -> int:
    return math.ceil(_NEAR * (size + other_size) / (1 + _NEAR))


def _terms(case: Case) -> set[str]:
    return set(words(case.prompt)) or {request_of(case)}
