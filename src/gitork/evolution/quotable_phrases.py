"""Whether a Japanese phrase that people keep replacing may be quoted.

Japanese has no spaces, so a phrase can take in a customer's name that only stood beside the
change, as 山田 does beside さん. And people strike names out, which leaves no term to compare.
"""

import re
from difflib import SequenceMatcher
from itertools import chain

from gitork.evolution.japanese import HIRAGANA, KANJI, KATAKANA, STEM_KANA
from gitork.evolution.phrases import Phrase, Swap, are_marks
from gitork.evolution.shapes import Sighting
from gitork.evolution.stock_words import (
    is_all_stock_words,
    is_harmless,
    is_stock_phrase,
    names_in,
    stands_for_name,
)
from gitork.evolution.terms import are_terms, speaks_of_passwords

_OKURIGANA = f"も?{STEM_KANA}"
_UNIT = "[%％℃\\u3380-\\u33df]"  # the range has ㎏ and ㎡


def is_quotable_phrase(phrase: Phrase, sightings: list[Sighting]) -> bool:
    if are_marks(*phrase.whole):
        return True
    lines = [line for each in sightings for line in chain(*each.change)]
    if _helps_one_noun(phrase, lines):
        return False
    if all(is_stock_phrase(text) for text in phrase.whole if text):
        return not all(map(speaks_of_passwords, lines))
    if not _holds_only_a_replacement(phrase.stem) or _is_about_a_name(phrase.stem, lines):
        return False
    if _belongs_to_one_noun(phrase, lines):
        return False
    if phrase.is_inflected:  # as no value is
        return not any(map(speaks_of_passwords, lines))
    stem = _what_could_be_a_value(phrase.stem)
    if not (stem.old or stem.new):
        return are_terms(*phrase.stem, sightings)
    swaps = {stem}
    # A value could borrow the many places of the words around it, so it must be a term by itself.
    if not _is_honorific(phrase):
        swaps.add(_what_could_be_a_value(Swap(*map(_if_long_enough, phrase.heart))))
    return all(are_terms(*swap, sightings) for swap in swaps)


def _holds_only_a_replacement(swap: Swap) -> bool:
    """Whether all that people left alone, only removed or only added is harmless."""
    steps = SequenceMatcher(None, *swap, autojunk=False).get_opcodes()
    kept = [swap.old[a:b] for tag, a, b, _, _ in steps if tag == "equal"]
    changed = [swap.old[a:b] + swap.new[c:d] for tag, a, b, c, d in steps if tag != "equal"]
    if re.search(f"[{KATAKANA}]", "".join(changed)):  # as in サーバ to サーバー
        kept = [re.sub(f"[{KATAKANA}]", "", text) for text in kept]
    if re.fullmatch(_OKURIGANA, "".join(changed)):  # as in 手続 to 手続き
        kept = [re.sub(f"^[{KANJI}]{{2}}", "", text) for text in kept]
    is_replaced = any(tag == "replace" for tag, *_ in steps)
    return all(map(is_harmless, kept if is_replaced else kept + changed))


def _is_about_a_name(swap: Swap, lines: list[str]) -> bool:
    for one, other in (swap, swap[::-1]):
        if stands_for_name(one) and not is_harmless(other):
            return True
    return any(
        found.start() < name.stop and name.start < found.end()
        for line in lines
        for name in names_in(line)
        for text in swap
        if text and not is_all_stock_words(text)
        for found in re.finditer(re.escape(text), line)
    )


def _belongs_to_one_noun(phrase: Phrase, lines: list[str]) -> bool:
    """Whether it is a verb that was only seen after one noun, as 取る is in 了承を取る.

    To write 得る for it is right there, and wrong in 休みを取る.
    """
    if not re.fullmatch(f"[{KANJI}]+[{HIRAGANA}]+", phrase.whole.old):
        return False
    verbs = filter(None, phrase.stem)
    return any(_times_after_one_noun(verb, r"\w\w[をがに]", lines) for verb in verbs)


def _helps_one_noun(phrase: Phrase, lines: list[str]) -> bool:
    """The same for a helping verb in several sentences, as できません in ご利用できません."""
    if not (phrase.stem.new and re.match(f"[{HIRAGANA}]{{2}}", phrase.stem.old)):
        return False
    return _times_after_one_noun(phrase.stem.old, f"[{KANJI}]{{2}}", lines) > 2


def _times_after_one_noun(verb: str, noun_pattern: str, lines: list[str]) -> int:
    """How often the different lines have it, or 0 unless it always follows the same noun."""
    pattern = f"({noun_pattern})?{re.escape(verb)}"
    nouns = [noun for line in set(lines) for noun in re.findall(pattern, line)]
    return len(nouns) if len(set(nouns)) == 1 and "" not in nouns else 0


def _what_could_be_a_value(swap: Swap) -> Swap:
    """Each text, unless it is stock words or a unit. A mark such as ○ may be a blank to fill in."""
    return Swap(
        *("" if is_all_stock_words(text) or re.fullmatch(_UNIT, text) else text for text in swap)
    )


def _if_long_enough(text: str) -> str:
    """Nothing, for a text as short as 害 or がい, which holds no value."""
    return "" if re.fullmatch(f".|[{HIRAGANA}]{{2}}", text) else text


def _is_honorific(phrase: Phrase) -> bool:
    """Whether お or ご always stands before the word, as before no value."""
    return all(
        re.match(f"[おご][{KANJI}]", stem) and stem[1:].startswith(heart)
        for stem, heart in zip(phrase.stem, phrase.heart, strict=True)
    )
