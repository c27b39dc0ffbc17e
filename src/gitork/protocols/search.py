"""Ranking short texts by the rare words that they share with a query, in English and Japanese."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from typing import TypeVar

Item = TypeVar("Item")

# Japanese has no spaces, but its script changes between a word and the grammar around it.
_KANJI, _KATAKANA, _HIRAGANA = "\u3400-\u9fff々", "ァ-ヺー", "ぁ-ゖ"
_RUNS = re.compile(
    rf"[{_KANJI}]+|[{_KATAKANA}]+|[^\W_{_KANJI}{_KATAKANA}{_HIRAGANA}]+",
)
_ENDING = re.compile(r"(?<=...)(?:ations?|ions?|ing|ie[sd]|ed|es|ly|(?<!s)s|e|y)$")
_COMMON = frozenset(
    re.findall(
        r"\w+",
        """a about after again all always an and any are as at be been before but by can did do does
        don for from had has have how i if in into is it its me must my never no not of on or our
        s should so t than that the their them then there they this to too up us use used using was
        we were what when which who why will with would you your""",
    )
)
_STEM_LENGTH = 7
_BODY_WEIGHT = 0.7  # of a word that is missing from the headline


def ranked(
    query: str, items: Sequence[Item], texts: Callable[[Item], tuple[str, str]], least: float
) -> list[tuple[Item, float]]:
    """The items that match, best first, each with a score from 0 to 1.

    `texts` gives an item's headline and its other text.
    """
    phrase, wanted = _folded(query).strip(), _terms(_folded(query))
    folded = [(_folded(headline), _folded(body)) for headline, body in map(texts, items)]
    indexed = [(_terms(headline), _terms(body) & wanted) for headline, body in folded]
    holders = Counter(term for headline, body in indexed for term in headline | body)
    # A phrase counts where a word starts, so that `log` is not found in `catalog`.
    word_start = r"(?<![a-z])" if phrase[:1].isascii() else ""
    verbatim = re.compile(word_start + re.escape(phrase))

    def weight(terms: set[str]) -> float:
        rarity = (math.log(2 + len(items) / max(holders[term], 1)) for term in terms)
        return math.fsum(r / (3 if len(t) == 1 else 1) for r, t in zip(rarity, terms, strict=True))

    scored, whole = [], weight(wanted) or 1
    for item, (headline, body), text in zip(items, indexed, folded, strict=True):
        shared = headline & wanted
        score = (weight(shared) + _BODY_WEIGHT * weight(body - shared)) / whole
        if len(shared) > 1:  # a long query matches by covering the headline instead
            score = max(score, weight(shared) / weight(headline))
        if phrase and any(phrase in part and verbatim.search(part) for part in text):
            score = max(score, 1.0 if phrase in text[0] else _BODY_WEIGHT)
        if score >= least:
            scored.append((item, score))
    return sorted(scored, key=lambda pair: -pair[1])


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _terms(text: str) -> set[str]:
    return set().union(*map(_terms_of_run, set(_RUNS.findall(text))))


@cache
def _terms_of_run(run: str) -> tuple[str, ...]:
    if re.match(f"[{_KATAKANA}]", run):
        word = run.rstrip("ー")
        return tuple(word[start : start + 3] for start in range(max(len(word) - 2, 1)))
    if re.match(f"[{_KANJI}]", run):
        return (*run, *(run[start : start + 2] for start in range(len(run) - 1)))
    if run in _COMMON:
        return ()
    stem = re.sub(r"([b-df-hj-np-tv-z])\1$", r"\1", _ENDING.sub("", run))
    return (stem[:_STEM_LENGTH] if run.isalpha() else run,)
