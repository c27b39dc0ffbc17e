"""Whether a Japanese phrase that people keep replacing may be quoted.

Japanese has no spaces, so a phrase can take in a customer's name that only stood beside the
change, as 山田 does beside さん. And people strike names out, which leaves no term to compare.
"""

import re
from difflib import SequenceMatcher
from itertools import chain

from gitork.evolution.endings import LINKING
from gitork.evolution.everyday_words import is_everyday, is_listed
from gitork.evolution.japanese import HIRAGANA, KANJI, KATAKANA, NUMERAL
from gitork.evolution.phrases import Phrase, Swap, are_marks
from gitork.evolution.plain_verbs import are_plain_verbs
from gitork.evolution.shapes import Sighting
from gitork.evolution.spellings import are_spellings, is_abbreviation
from gitork.evolution.stock_words import (
    ends_in_title,
    has_stock_word,
    is_all_stock_words,
    is_harmless,
    is_stock_phrase,
    names_in,
    stands_for_name,
)
from gitork.evolution.terms import are_terms, speaks_of_passwords

_FEWEST_SENTENCES = 3
_OKURIGANA = f"も?(?:{LINKING})"
_UNIT = "[%％℃\\u3380-\\u33df]"  # the range has ㎏ and ㎡
_SPELT_OUT = {
    **dict.fromkeys("〜～→", "から"),
    **dict.fromkeys("＆&", "と"),
    **dict.fromkeys(["㈱", "(株)", "（株）"], "株式会社"),
    **dict.fromkeys(["㈲", "(有)", "（有）"], "有限会社"),
}
# Everyday words make many a firm or an amount: 第一生命, アップル and 五千円.
_LIKE_A_NAME = re.compile(f"[{KANJI}]{{4}}|[{KATAKANA}]{{2}}|{NUMERAL}{{2}}")
_SUM_OF_MONEY = re.compile(f"(?:{NUMERAL}|[兆萬〇])(?:[円万億兆]|ドル|ユーロ)")
_VERB_AFTER_NOUN = re.compile(f"[をに][{KANJI}].*")  # as in 担当者に聞く
# Such as 花火, 夏休み and 犬が好き.
_NOUN_OR_SAYING = re.compile(f"[^{HIRAGANA}]$|[{KANJI}](?:[きぎしちびみり]$|[がとのは][{KANJI}])")


def is_quotable_phrase(phrase: Phrase, sightings: list[Sighting]) -> bool:
    if are_marks(*phrase.whole) or phrase.whole in _SPELT_OUT.items():
        return True
    lines = _lines(*sightings)
    if all(is_stock_phrase(text) for text in phrase.whole if text):
        return not all(map(speaks_of_passwords, lines))
    if any(map(_SUM_OF_MONEY.search, phrase.whole)):
        return False
    if _is_about_a_name(phrase.stem, lines) or not _holds_only_a_replacement(phrase):
        return False
    if _cannot_be_a_password(phrase.whole):
        sightings = [each for each in sightings if not any(map(speaks_of_passwords, _lines(each)))]
    if phrase.is_inflected:
        return are_plain_verbs(phrase.whole) and _is_often_about_no_password(phrase, sightings)
    if _only_drops_a_stock_word(phrase) and _is_often_about_no_password(phrase, sightings):
        return True
    stem = _what_could_be_a_value(phrase.stem)
    if not (stem.old or stem.new):
        return are_terms(*phrase.stem, sightings)
    swaps = {stem}
    # A value could borrow the many places of the words around it, so it must be a term by itself.
    if not (_is_honorific(phrase) or _is_wording(phrase)):
        swaps.add(_what_could_be_a_value(Swap(*map(_if_long_enough, phrase.heart))))
    return all(are_terms(*swap, sightings) for swap in swaps)


def _lines(*sightings: Sighting) -> list[str]:
    return [line for each in sightings for line in chain(*each.change)]


def _cannot_be_a_password(swap: Swap) -> bool:
    """Whether it is everyday wording, or two spellings of one word, such as ルータ."""
    has_noun_or_saying = any(map(_NOUN_OR_SAYING.search, swap))
    return (not has_noun_or_saying or are_spellings(swap)) and all(map(is_everyday, swap))


def _only_drops_a_stock_word(phrase: Phrase) -> bool:
    """As 必要不可欠 to 不可欠 does. Nothing was filled in, so its places need not differ."""
    old, new = phrase.stem
    return is_listed(new) and old.endswith(new) and is_stock_phrase(old.removesuffix(new))


def _is_often_about_no_password(phrase: Phrase, sightings: list[Sighting]) -> bool:
    removed = (line for each in sightings for line in each.change.removed)
    sentences = {line for line in removed if phrase.stem.old in line}
    lines = _lines(*sightings)
    return len(sentences) >= _FEWEST_SENTENCES and not any(map(speaks_of_passwords, lines))


def _holds_only_a_replacement(phrase: Phrase) -> bool:
    """Whether all that people left alone, only removed or only added is harmless or everyday."""
    if all(map(is_listed, phrase.whole)) or is_abbreviation(phrase.whole):
        return True
    old, new = phrase.stem
    steps = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    kept = [old[a:b] for tag, a, b, _, _ in steps if tag == "equal"]
    changed = [old[a:b] + new[c:d] for tag, a, b, c, d in steps if tag != "equal"]
    if re.search(f"[{KATAKANA}]", "".join(changed)):  # as in サーバ to サーバー
        kept = [re.sub(f"[{KATAKANA}]", "", text) for text in kept]
    if re.fullmatch(_OKURIGANA, "".join(changed)):  # as in 手続 to 手続き
        kept = [re.sub(f"^[{KANJI}]{{2}}(?![{KANJI}])", "", text) for text in kept]
    is_addressed = any(map(ends_in_title, phrase.whole))
    everyday = [is_everyday(text) and not is_addressed for text in phrase.whole]
    if any(tag == "replace" for tag, *_ in steps):
        # Both sides have what is kept, so one can speak for it, as 違和感 does beside 異和感.
        return _are_harmless(kept, any(everyday))
    return _are_harmless(kept + changed, all(everyday))


def _are_harmless(texts: list[str], are_everyday: bool) -> bool:
    return all(
        is_harmless(text) or (are_everyday and not _LIKE_A_NAME.search(text)) for text in texts
    )


def _is_about_a_name(swap: Swap, lines: list[str]) -> bool:
    nouns = [_VERB_AFTER_NOUN.sub("", text) for text in swap]
    for one, other in (nouns, nouns[::-1]):
        # 担当者様 to 担当者 only drops a part of the stand-in.
        if stands_for_name(one) and other not in one and not _is_no_name(other):
            return True
    return any(
        found.start() < name.stop and name.start < found.end()
        for line in lines
        for name in names_in(line)
        for text in swap
        if text and not is_all_stock_words(text)
        for found in re.finditer(re.escape(text), line)
    )


def _is_no_name(text: str) -> bool:
    """Even where a name is expected, as harmless a text as 林 would be one."""
    is_polite_word = re.match(f"[おご][{KANJI}]", text) and is_everyday(text)
    return bool(is_polite_word) or (is_harmless(text) and has_stock_word(text))


def _what_could_be_a_value(swap: Swap) -> Swap:
    """Each text, unless it is stock words or a unit. A mark such as ○ may be a blank to fill in."""
    return Swap(
        *("" if is_all_stock_words(text) or re.fullmatch(_UNIT, text) else text for text in swap)
    )


def _if_long_enough(text: str) -> str:
    """Nothing, for a text as short as 害 or がい, which holds no value."""
    return "" if re.fullmatch(f".|[{HIRAGANA}]{{2}}", text) else text


def _is_wording(phrase: Phrase) -> bool:
    """Whether it is everyday words, in which something other than a noun was changed."""
    has_hiragana = re.search(f"[{HIRAGANA}]", "".join(phrase.heart))
    return bool(has_hiragana) and all(map(is_everyday, phrase.whole))


def _is_honorific(phrase: Phrase) -> bool:
    """Whether お or ご always stands before the word, as before no value."""
    return all(
        re.match(f"[おご][{KANJI}]", stem) and stem[1:].startswith(heart)
        for stem, heart in zip(phrase.stem, phrase.heart, strict=True)
    )
