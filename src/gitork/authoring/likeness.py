"""Which cases ask the same thing, or nearly."""

import math
import unicodedata
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cache, lru_cache

from gitork.cases.case import Case, field_of, read_case
from gitork.errors import FileError
from gitork.reading.json import digest
from gitork.text import words

_WHAT_IS_ASKED = ("id", "prompt", "files", "earlier_messages")
_NEAR = Fraction(4, 5)  # the share of their words that two prompts have in common
_SHARED_RARE_TERMS = 4
_BUCKETS = 2**15  # terms share them, so that memory does not grow with the vocabulary


def request_of(case: Case) -> str:
    """A key that is equal for cases that set the same task, however they grade it."""
    prompt = unicodedata.normalize("NFKC", case.prompt).split()
    earlier = [message.content for message in case.earlier_messages]  # "Yes, do" asks for those
    return digest([prompt, sorted(map(str, case.files)), *earlier])


def case_shown_by(item: object) -> Case | None:
    """An item of the practice file as a case.

    One that cannot be graded still shows its prompt to whoever edits the skill, so it gets a
    requirement that stands in for its own.
    """
    with suppress(FileError):
        return read_case(item, "", 0, set())
    if isinstance(item, dict):
        asked = {key: value for key, value in item.items() if field_of(key) in _WHAT_IS_ASKED}
        with suppress(FileError):
            return read_case(asked | {"must": "unknown"}, "", 0, set())
    return None


class Lookalikes:
    """Finds the cases added so far that have the same files and nearly the same prompt.

    Counting shared buckets rules out nearly every case, and the rest are compared in full.
    """

    def __init__(self, cases: Iterable[Case] = ()) -> None:
        self._terms: list[array[int]] = []
        self._frequency = Counter[int]()  # of each bucket
        # A set of positions is the bits of an integer, so one operation meets every case.
        self._holders: dict[int, int] = defaultdict(int)  # by bucket
        self._of_size: dict[int, int] = defaultdict(int)
        for case in cases:
            self.add(case)

    def add(self, case: Case) -> None:
        terms, bit = _terms(case.prompt, case.files), 1 << len(self._terms)
        self._terms.append(array("q", terms))
        self._of_size[len(terms)] |= bit
        buckets = {term % _BUCKETS for term in terms}
        self._frequency.update(buckets)
        for bucket in buckets:
            self._holders[bucket] |= bit

    def like(self, case: Case) -> Iterator[int]:
        """The positions of the cases that look like this one, lowest first."""
        own = _terms(case.prompt, case.files)
        may_lack = len(own) - _least_shared(len(own), math.ceil(_NEAR * len(own)))
        # A lookalike has all but `may_lack` of any of these terms, and few others have rare ones.
        buckets = sorted((term % _BUCKETS for term in own), key=self._frequency.__getitem__)
        rarest = buckets[: may_lack + max(may_lack // 4, _SHARED_RARE_TERMS)]
        counts = _Counts(self._holders[bucket] for bucket in rarest)
        sized: dict[int, int] = defaultdict(int)  # by how many of the rarest they must have
        for size, holders in self._of_size.items():
            if (shared := _least_shared(len(own), size)) <= min(len(own), size):
                sized[shared - len(own) + len(rarest)] |= holders
        left = 0
        for needed, holders in sized.items():
            left |= counts.at_least(needed, holders)
        while left:
            position, left = (left & -left).bit_length() - 1, left & (left - 1)
            other = self._terms[position]
            if len(own.intersection(other)) >= _least_shared(len(own), len(other)):
                yield position


class _Counts:
    """How many of some sets each position is in. Each binary digit of the counts is one set."""

    def __init__(self, sets: Iterable[int]) -> None:
        self._digits: list[int] = []  # the lowest first
        for carry in sets:
            for place, digit in enumerate(self._digits):
                self._digits[place], carry = digit ^ carry, digit & carry
                if not carry:
                    break
            if carry:
                self._digits.append(carry)

    def at_least(self, number: int, among: int) -> int:
        """The positions, among these, whose count is the number or more."""
        if number >> len(self._digits):
            return 0
        above = 0
        for place, digit in reversed(list(enumerate(self._digits))):
            if number >> place & 1:
                among &= digit
            else:
                above |= among & digit
            if not among:
                break
        return above | among


@cache
def _least_shared(size: int, other_size: int) -> int:
    return math.ceil(_NEAR * (size + other_size) / (1 + _NEAR))


@lru_cache(maxsize=1)  # a case is looked up and then added
def _terms(prompt: str, files: tuple[object, ...]) -> frozenset[int]:
    """A hash of each word. Cases with other files share none."""
    attached = hash(frozenset(files))
    found = set(words(prompt)) or {" ".join(unicodedata.normalize("NFKC", prompt).split())}
    return frozenset(hash(word) ^ attached for word in found)
