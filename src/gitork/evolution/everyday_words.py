"""Whether Japanese is made of everyday words, none of which is also known as a name.

The words are those of share/japanese/words.txt. A verb with one kanji, such as 頂く, is not listed,
since its ending shows what it is.
"""

import re
from functools import cache

from gitork.evolution.endings import ENDING, LINKING, is_ending, is_of_suru, plain_forms
from gitork.evolution.japanese import HIRAGANA, KANJI, KATAKANA, MARK
from gitork.evolution.stock_words import GRAMMAR, is_all_stock_words
from gitork.shipped import shipped

_ENDING_OR_LINK = re.compile(f"{ENDING}|{LINKING}")
# Of words as short as these, the list has none, since they add up to many a name.
_TWO_KANA = (
    "[こそあど][のれう]|[こそど]こ|よう|ふう|ため|とき|たび|わけ|はず|べき|ほか"
    "|だけ|のみ|ずつ|かつ|[いよ]い"
)
_SMALL_WORD = re.compile(f"{GRAMMAR}|{_TWO_KANA}|[なかね]|{MARK}")
_KANJI = re.compile(f"[{KANJI}]")
_TWO_KATAKANA = re.compile(f"[{KATAKANA}]{{2}}")
_VERB_ROOT = re.compile(f"[{KANJI}][{HIRAGANA}]?")
_HELPING_ROOTS = ("あ", "い", "お", "な")  # ある, いる, いう, おる, ない and なる
_SHORTEST_KANA_VERB = 5  # a shorter one may as well be a name, like しのぶ or いわて
_PREFIXES = "不未非無再各全本当約誤"
_SUFFIXES = "者員師士婦的化性力率用別内外中上下前後時間日月年円分件名数量料費額書欄値版先元側式感"


def is_everyday(text: str) -> bool:
    word_ends = {0}
    for end in range(1, len(text) + 1):
        if any(_is_word(text[:start], text[start:end], text[end:]) for start in word_ends):
            word_ends.add(end)
    return len(text) in word_ends


def is_listed(word: str) -> bool:
    return word in _listed_words()


def _is_word(before: str, word: str, after: str) -> bool:
    if is_listed(word):  # short loanwords add up to many a foreign name
        return not _TWO_KATAKANA.match(word[-1] + after)
    if _SMALL_WORD.fullmatch(word) or is_all_stock_words(word):
        return True
    if word in ("お", "ご"):
        return bool(_KANJI.match(after))
    if _KANJI.fullmatch(word):
        return _may_stand_alone(before, word, after)
    return any(_is_verb(before, word[:cut], word[cut:]) for cut in range(len(word)))


def _may_stand_alone(before: str, kanji: str, after: str) -> bool:
    """Beside another kanji it could be half of a name, as 山 is of 山田."""
    if kanji in _PREFIXES and is_listed(after[:2]):
        return True
    if kanji in _SUFFIXES and (is_listed(before[-2:]) or is_listed(after[:2])):
        return True
    return not _KANJI.search(before[-1:] + after[:1])


def _is_verb(before: str, root: str, ending: str) -> bool:
    if _VERB_ROOT.fullmatch(root):
        return bool(_ENDING_OR_LINK.fullmatch(ending)) and not _KANJI.match(before[-1:])
    if not is_ending(ending):
        return False
    if not root:
        return bool(before) and is_of_suru(ending)
    if root in _HELPING_ROOTS:
        return bool(before)
    is_clear = _KANJI.match(root) or len(root + ending) >= _SHORTEST_KANA_VERB
    return bool(is_clear) and any(map(is_listed, plain_forms(root)))


@cache
def _listed_words() -> frozenset[str]:
    return frozenset(shipped("share/japanese/words.txt").read_text(encoding="utf-8").split())
