"""Whether Japanese that was seen in several forms is a verb, with no name or amount beside it.

Having forms does not show that, since 山田に聞く and 五千円かかる have forms too.
"""

import re

from gitork.evolution.endings import ENDING, LINKING, is_ending
from gitork.evolution.everyday_words import is_everyday, is_listed
from gitork.evolution.japanese import CASE, HIRAGANA, KANJI, KATAKANA, LONG_CASE, NUMERAL
from gitork.evolution.phrases import Swap
from gitork.evolution.stock_words import is_stock_phrase

_AMOUNT = re.compile(f"{NUMERAL}{{2}}")
_LONG_WORD = re.compile(f"[{KANJI}]{{3,}}|[{KATAKANA}]{{2,}}")
_OKURIGANA = re.compile(f"(?<=[{KANJI}])(?:(?:{LINKING})(?=[{KANJI}])|も(?=(?:{ENDING})$))")

# The roots of verbs that are not everyday words, in shapes that leave little room for a name.
_ROOTS = [
    f"[{KANJI}](?!{CASE}|{LONG_CASE})[{HIRAGANA}]{{1,2}}",  # 紐づける
    f"[{HIRAGANA}]{{1,2}}(?:{LINKING})[込返直合切替換扱組消][{HIRAGANA}]?",  # やり直す
    f"(?:[{KANJI}]|[{HIRAGANA}]{{2}})[付掘難]",  # ひも付ける
    f"[{KANJI}]?[{HIRAGANA}]{{0,3}}(?:[づず]ら|にく|やす)",  # 分かりづらい
    f"[{KANJI}]{{2}}(?:{LINKING})?(?=[さしす])",  # 明記する and 深掘りする
    f"[{KATAKANA}]+(?=[さしすらりるれっ])",  # リスケする and サチる
    f"[{HIRAGANA}]{{0,2}}",  # わたる
    f"[{HIRAGANA}]{{3}}(?=.$)",  # しちゃう
]
_RARE_VERB = re.compile(f"(?:{'|'.join(_ROOTS)})(?:{ENDING})")


def are_plain_verbs(swap: Swap) -> bool:
    if any(_AMOUNT.search(text) or _has_long_noun(text) for text in swap):
        return False
    if _OKURIGANA.sub("", swap.old) == _OKURIGANA.sub("", swap.new):
        return any(map(_is_plain_verb, swap))  # 読み込む speaks for 読込む
    return all(map(_is_plain_verb, swap))


def _has_long_noun(text: str) -> bool:
    """Everyday words make many a firm, such as 日本通運. A word with an ending is the verb."""
    return any(
        not (is_ending(text[word.end() :]) or is_stock_phrase(word[0]))
        for word in _LONG_WORD.finditer(text)
    )


def _is_plain_verb(text: str) -> bool:
    """It may start with a noun of two letters or a particle, as 関連付ける and て見る do."""
    verb = text[2:] if is_listed(text[:2]) else re.sub(f"^(?:{CASE}|[をて])", "", text)
    return any(is_everyday(each) or _RARE_VERB.fullmatch(each) for each in (text, verb))
