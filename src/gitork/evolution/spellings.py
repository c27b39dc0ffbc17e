"""Whether two Japanese texts are one word written in two ways, so that neither is a new value."""

import re

from gitork.evolution.everyday_words import is_listed
from gitork.evolution.japanese import HIRAGANA, KANJI, KATAKANA
from gitork.evolution.phrases import Swap

_SHORTEST_LOANWORD = 3  # shorter ones add up to many a foreign name


def are_spellings(swap: Swap) -> bool:
    """Whether they differ in a last ー, or one has kana for its last kanji, as 漏えい has."""
    if swap.old.removesuffix("ー") == swap.new.removesuffix("ー"):
        return True
    return any(
        re.fullmatch(f"[{KANJI}]{{2,}}", one)
        and re.fullmatch(f"{one[:-1]}[{HIRAGANA}]{{1,2}}", other)
        for one, other in (swap, swap[::-1])
    )


def is_abbreviation(swap: Swap) -> bool:
    """Whether one is picked from the letters of a common loanword or two, as スクショ is."""
    short, long = sorted(swap, key=len)
    if not all(re.fullmatch(f"[{KATAKANA}]+", text) for text in swap):
        return False
    if not re.search(".*".join(short), long):
        return False
    if short in long:  # the rest of two words could be a name that was struck out
        return is_listed(long)
    cuts = range(_SHORTEST_LOANWORD, len(long) - _SHORTEST_LOANWORD + 1)
    return is_listed(long) or any(is_listed(long[:cut]) and is_listed(long[cut:]) for cut in cuts)
