"""Which cases ask the same thing, or nearly."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from gitork.formats import digest
from gitork.gate.cases import Case

_NEAR = 0.8  # the share of their words that two prompts have in common
_WORD = re.compile(r"[a-z0-9]+|[^\W_]")


def request_of(case: Case) -> str:
    """Equal for cases that give a runner the same task, however they grade it."""
    return digest([unicodedata.normalize("NFKC", case.prompt).split(), sorted(case.files)])


def alike(cases: Sequence[Case]) -> Iterator[tuple[int, int]]:
    """The positions of each two cases with the same files and nearly the same prompt."""
    terms = [_terms(case) for case in cases]
    holders = Counter(term for each in terms for term in each)
    earlier: dict[object, list[int]] = defaultdict(list)
    for position, (case, own) in enumerate(zip(cases, terms, strict=True)):
        # Two sets this alike must share one of their rarest terms, so only those are indexed.
        rarest = sorted(own, key=lambda term: (holders[term], term))
        enough = len(own) - math.floor(_NEAR * len(own)) + 1
        keys = [(frozenset(case.files), term) for term in rarest[:enough]]
        for other in sorted({other for key in keys for other in earlier[key]}):
            if len(own & terms[other]) >= _NEAR * len(own | terms[other]):
                yield other, position
        for key in keys:
            earlier[key].append(position)


def _terms(case: Case) -> set[str]:
    words = _WORD.findall(unicodedata.normalize("NFKC", case.prompt).casefold())
    return set(words) or {request_of(case)}
