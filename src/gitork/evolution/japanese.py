"""Where Japanese words begin and end, by their scripts and by the small words of the grammar.

There is no dictionary, so most places are only possible edges. `phrases` settles those by comparing
sentences.
"""

import re
from enum import IntEnum

KANJI = r"々ヶヵ\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
KATAKANA = r"ァ-ヴー\uff66-\uff9f"
HIRAGANA = r"ぁ-ゖ"
LETTER = rf"[{KANJI}{KATAKANA}{HIRAGANA}]"
MARK = r"[、。，．！？：；・（）「」『』【】〜～,.!?:;()~]"
STEM_KANA = "[いきしちみりえけせめれ]"  # it ends a verb that is part of a longer word: 立ち上げる

_SCRIPTS = {"kanji": KANJI, "katakana": KATAKANA, "hiragana": HIRAGANA}
_NOUN = rf"(?:[{KANJI}]{{2}}|[^\W{KANJI}{HIRAGANA}])"  # one kanji may be the stem of a verb
_CASE = "[がのにへとではもや]"
_PARTICLE = rf"{_CASE}|から|まで|より|など|だけ|ほど|しか|くらい|ぐらい|[かねよ](?![{HIRAGANA}])"
_POLITE_VERB = "くださ|いただ|いたし|ござい|させて|おりま|でき[なまるずてた]"
_SMALL_WORD = (
    "こと|もの|ため|とき|ところ|とおり|よう[なにで]|うち|ほか|ごと|たち|さん|さま|つもり|はず|べき"
    rf"|[こそあど]の|じゃ|けれ?ど|みたい|らし[いく]|あ[りる]|な[りるら]|だ(?:っ|ろ|と|が|(?![{HIRAGANA}]))"
)
_STARTS_WORD = re.compile(f"{_PARTICLE}|{_POLITE_VERB}|{_SMALL_WORD}")
_FOLLOWS_NOUN = re.compile("し|す[るれべ]|さ[れせ]|せず|な")  # forms of する, and な
_STARTS_NO_WORD = re.compile("[ぁぃぅぇぉっゃゅょゎんるれ々]")
_IDIOM_START = re.compile(f"(?<![{KANJI}])[{KANJI}]を.?$")  # as in 的を射る
_FINISHED = r"(?:ます|ません|ました|です|でした|ださい)$"
_AUXILIARY = (
    "ま(?:す|せん|せんでした|した|して|しょう)|な(?:い|く|かった|ければ)|かった|ければ|たい"
    "|られ|[れせるば]|っ?[たて]|ん[だで]"
)
_LAST_KANA = "[うくぐすつぬぶむるい]"
_LINKING = "[きぎしちびみりえけげせてべめれ]|[さら][れせ]"  # it ends a word only before a comma
_ENDING = re.compile(f"{_LAST_KANA}|[{HIRAGANA}]?(?:{_AUXILIARY}){{1,3}}(?<![れせ])")


class Edge(IntEnum):
    """Whether a place in a sentence is between two words."""

    NO = 0
    POSSIBLE = 1
    SURE = 2


def has_japanese(text: str) -> bool:
    return re.search(LETTER, text) is not None


def is_ending(text: str, after: str) -> bool:
    """Whether it can be what a verb or an adjective changes by: きます in 頂きます."""
    if re.fullmatch(_LINKING, text):
        return not after[:1].isalnum()
    return _ENDING.fullmatch(text) is not None


def is_verb_ending(text: str) -> bool:
    """Whether it can be all the kana after a verb's last kanji: げました in 立ち上げました."""
    return re.fullmatch(f"[{HIRAGANA}]{{0,2}}(?:{_ENDING.pattern})", text) is not None


def is_past_or_te(verb: str) -> bool:
    """Such a form reads oddly in a rule."""
    return verb.endswith(("た", "て", "んだ", "んで"))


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
    follows_particle = re.search(f"(?:{_CASE}|て|から|まで|より)$", before)
    return Edge.POSSIBLE if follows_particle or re.match("て[いるまお]", after) else Edge.NO


def end_edge(before: str, after: str) -> Edge:
    """Whether a phrase can end here."""
    if not (before[-1:].isalnum() and after[:1].isalnum()) or "を" in (before[-1], after[0]):
        return Edge.SURE
    left, right = script_of(before[-1]), script_of(after[0])
    if _STARTS_NO_WORD.match(after):
        return Edge.NO
    if {left, right} & {"katakana", "other"}:
        return Edge.NO if left == right else Edge.SURE
    if right == "kanji":
        return Edge.SURE if re.search(f"(?:{_NOUN}{_CASE}|の)$", before) else Edge.POSSIBLE
    return _edge_before_hiragana(before, after)


def _edge_before_hiragana(before: str, after: str) -> Edge:
    follows_noun = re.search(f"{_NOUN}$", before) is not None
    if re.match(f"[おご][{KANJI}]", after):
        return Edge.SURE
    if re.match(_POLITE_VERB, after) and (follows_noun or before.endswith("て")):
        return Edge.SURE
    if follows_noun and re.match(f"{_CASE}(?![{HIRAGANA}])", after):
        return Edge.SURE
    if _STARTS_WORD.match(after) or (follows_noun and _FOLLOWS_NOUN.match(after)):
        return Edge.POSSIBLE
    return Edge.POSSIBLE if re.search(_FINISHED, before) else Edge.NO
