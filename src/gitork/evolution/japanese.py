"""Where Japanese words begin and end, by their scripts and by the small words of the grammar.

Most places are only possible edges. `phrases` settles those by comparing sentences.
"""

import re
from enum import IntEnum
from functools import cache

from gitork.evolution.endings import ENDING, LINKING

KANJI = r"々ヶヵ\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
KATAKANA = r"ァ-ヴー\uff66-\uff9f"
HIRAGANA = r"ぁ-ゖ"
LETTER = rf"[{KANJI}{KATAKANA}{HIRAGANA}]"
MARK = r"[、。，．！？：；・（）「」『』【】〜～＆／％＋…‥―—,.!?:;()~&/%+]"
NUMERAL = "[一二三四五六七八九十百千万億数何幾]"
CASE = "[がのにへとではもや]"  # the particles of one kana, except を, which is in no other word
LONG_CASE = "から|まで|より"

_SCRIPTS = {"kanji": KANJI, "katakana": KATAKANA, "hiragana": HIRAGANA}
_NOUN = rf"(?:[{KANJI}]{{2}}|[^\W{KANJI}{HIRAGANA}])"  # one kanji may be the stem of a verb
_PARTICLE = (
    f"{CASE}|{LONG_CASE}|など|だけ|のみ|[ずづ]つ|ほど|しか|[くぐ]らい|[かねよ](?![{HIRAGANA}])"
)
_POLITE_VERB = "くださ|いただ|いたし|ござい|させて|おりま|でき[なまるずてた]"
_SMALL_WORD = (
    "こと|もの|ため|とき|ところ|とおり|よう[なにで]|うち|ほか|ごと|たち|さん|さま|つもり|はず|べき"
    "|んです|かも[し知]|ざる[をお]|っぽ[いく]"
    rf"|[こそあど]の|じゃ|けれ?ど|みたい|らし[いく]|あ[りる]|な[りるら]|だ(?:っ|ろ|と|が|(?![{HIRAGANA}]))"
)
_STARTS_WORD = re.compile(f"{_PARTICLE}|{_POLITE_VERB}|{_SMALL_WORD}")
_FOLLOWS_NOUN = re.compile("し|す[るれべ]|さ[れせ]|せず|な")  # forms of する, and な
_STARTS_NO_WORD = re.compile("[ぁぃぅぇぉゃゅょゎるれ々]|ん(?!です)|っ(?!ぽ[いく])")
_IN_PLACE_NAME = re.compile(f"(?!{NUMERAL})[{KANJI}][ヶケヵノ][{KANJI}]")  # as in 茅ヶ崎
_IDIOM_START = re.compile(f"(?<![{KANJI}])[{KANJI}]を.?$")  # as in 的を射る
_VERB = re.compile(
    f"[おご]?(?:[{KANJI}]{{1,3}}(?:[{HIRAGANA}]{{1,2}}[{KANJI}])?|[{KATAKANA}]+)?[{HIRAGANA}]*"
)
_NOUN_WITH_PARTICLE = re.compile(f"を|{_NOUN}(?:{CASE}(?![きらりるれっ]|$)|だ)|[{KANJI}]で[すし]")
_FINISHED = r"(?:ます|ません|ました|です|でした|ださい)$"


class Edge(IntEnum):
    """Whether a place in a sentence is between two words."""

    NO = 0
    POSSIBLE = 1
    SURE = 2


def has_japanese(text: str) -> bool:
    return re.search(LETTER, text) is not None


def companions(before: str, phrase: str, after: str) -> tuple[int, int]:
    """How many letters before and after the phrase lead into a word that it may depend on."""
    noun = f"[{KANJI}{KATAKANA}]"
    is_verb = re.search(f"(?:{ENDING})$", phrase)
    left = right = 0
    if re.search(f"{noun}$", before):
        left = 1
    elif is_verb and re.search(r"\w[をがに]$", before):
        left = 2
    elif re.search(f"(?:{noun}|[こそあ])の$", before) and re.match(
        f"[{KANJI}](?![{KANJI}])", phrase
    ):
        left = 2  # as in 二の舞 and この度
    if re.match(f"{noun}{{2}}", phrase[-1:] + after):
        right = 1
    return left, right


def verb_after(phrase: str, after: str) -> str:
    """The particle and the root of a verb that follow a noun, such as を濁 after 口."""
    verb = re.match(f"[をに][{KANJI}](?={ENDING}|{LINKING})", after)
    return verb[0] if verb and script_of(phrase[-1]) == "kanji" else ""


def starts_polite_verb(text: str) -> bool:
    return re.match(_POLITE_VERB, text) is not None


def may_be_one_verb(text: str) -> bool:
    """Whether it is shaped like 受け取る, お電話します or クリックする, with no noun before it."""
    return bool(_VERB.fullmatch(text)) and not _NOUN_WITH_PARTICLE.search(text)


@cache
def script_of(character: str) -> str:
    found = (name for name, letters in _SCRIPTS.items() if re.match(f"[{letters}]", character))
    return next(found, "other")


def start_edge(before: str, after: str) -> Edge:
    """Whether a phrase can start here. It may follow a particle, or be a helping verb."""
    if re.search(f"{_NOUN}[はがも]$", before) and not _STARTS_NO_WORD.match(after):
        return Edge.SURE
    if edge := end_edge(before, after):
        may_be_idiom = after[:1].isalnum() and _IDIOM_START.search(before + after[:1])
        return Edge.POSSIBLE if may_be_idiom else edge
    if _STARTS_NO_WORD.match(after) or script_of(after[0]) != "hiragana":
        return Edge.NO
    follows_particle = re.search(f"(?:{CASE}|て|{LONG_CASE})$", before)
    return (
        Edge.POSSIBLE
        if follows_particle or re.match(f"て[いるまおみきく{KANJI}]", after)
        else Edge.NO
    )


def end_edge(before: str, after: str) -> Edge:
    """Whether a phrase can end here."""
    if not (before[-1:].isalnum() and after[:1].isalnum()) or "を" in (before[-1], after[0]):
        return Edge.SURE
    left, right = script_of(before[-1]), script_of(after[0])
    if _STARTS_NO_WORD.match(after) or _IN_PLACE_NAME.match(before[-1] + after):
        return Edge.NO
    if {left, right} & {"katakana", "other"}:
        return Edge.NO if left == right else Edge.SURE
    if right == "kanji":
        ends_clause = re.search(f"(?:{_NOUN}{CASE}|の|[るい]よう)$", before)
        return Edge.SURE if ends_clause else Edge.POSSIBLE
    return _edge_before_hiragana(before, after)


def _edge_before_hiragana(before: str, after: str) -> Edge:
    follows_noun = re.search(f"{_NOUN}$", before) is not None
    if re.match(f"[おご][{KANJI}]", after):
        return Edge.SURE
    if starts_polite_verb(after) and (follows_noun or before.endswith("て")):
        return Edge.SURE
    if follows_noun and re.match(f"{CASE}(?![{HIRAGANA}])", after):
        return Edge.SURE
    if _STARTS_WORD.match(after) or (follows_noun and _FOLLOWS_NOUN.match(after)):
        return Edge.POSSIBLE
    return Edge.POSSIBLE if re.search(_FINISHED, before) else Edge.NO
