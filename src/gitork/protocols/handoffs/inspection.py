"""Whether a report says that one of a batch's results was looked at."""

import re
import unicodedata

from gitork.protocols.handoffs.papers import says_nothing

_LABELLED = re.compile(
    r"(?:(?<!not )\b(?:inspected|spot[- ]checked)(?: one)?(?: success)?"
    r"|実物確認|目視確認?|抜き取り確認|確認した成功例?)[* ]*:[* ]*(?:\n\s*[-*・] ?)?(.*)",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<=[.;!?])\s|[。\n]|, but |が、")
_LOOKED_INSIDE = re.compile(
    r"\b(?:inspected|spot[- ]checked|opened|viewed|examined|sampled|eyeballed"
    r"|looked (?:at|inside|into|through))\b|開[いきけ]|目視|目で|抜き?取|実物|現物|中身",
    re.IGNORECASE,
)
# These say as much only about a sample: `checked errors.log` is no look at a result.
_CHECKED = re.compile(
    r"\b(?:checked|verified|reviewed|read|compared|confirmed)\b|確認|確かめ|照合|検証|突き合わせ",
    re.IGNORECASE,
)
_SAMPLE = re.compile(
    r"\b(?:(?:one|two|three|\d+) (?:of|success\w*|results?|outputs?|\w+ at random)|samples?"
    r"|random\w*|by (?:hand|eye)|contents? of)\b|(?<![\d全])[1-9一二三](?:件|つ|通|枚)[をのだ(目]"
    r"|サンプル|無作為|ランダム|の内容",
    re.IGNORECASE | re.ASCII,
)
_NAME = re.compile(
    r"\w\.(?!log\b)[A-Za-z]\w{0,4}(?![A-Za-z])|`[^`]+`|「[^」]+」|\"[^\"]+\"|#\d|[A-Za-z][-_=]?\d"
    r"|(?i:\b(?:row|record|id|invoice|order|customer|user|item|no\.?) ?\d|\bone\b)"
)
_NOT_DONE_BEFORE = re.compile(
    r"\b(?:not|never|no|none|nothing|nobody|without|cannot|will|should|must|be|todo)\b|n['’]t|未$",
    re.IGNORECASE,
)
_NOT_DONE_AFTER = re.compile(
    r"^\W*(?:none|nothing|no)\b|(?:確認|目視|照合|検証|実施|取り|開い|開け|見)[はも]?(?:して|できて|て)?"
    r"(?:い|おり|おら)?(?:でき|し|せ)?(?:ない|なかった|ません|ず)|未(?:実施|確認|検証)|予定|ください",
    re.IGNORECASE,
)


def names_an_inspection(text: str) -> bool:
    """Whether it has a line `inspected: NAME`, or a sentence to that effect."""
    text = unicodedata.normalize("NFKC", text)
    if not all(map(says_nothing, _LABELLED.findall(text))):
        return True
    return any(map(_tells_of_one, _SENTENCE_END.split(_LABELLED.sub("", text))))


def _tells_of_one(sentence: str) -> bool:
    looked = _LOOKED_INSIDE.search(sentence)
    if not (verb := looked or _CHECKED.search(sentence)):
        return False
    before, after = sentence[: verb.start()], sentence[verb.start() :]
    if _NOT_DONE_BEFORE.search(before) or any(
        map(_NOT_DONE_AFTER.search, (after, sentence[verb.end() :]))
    ):
        return False
    has_object = bool(_NAME.search(sentence) or re.search(r"\wを(?:開いて|実物|目視)", sentence))
    return bool(_SAMPLE.search(sentence) or (looked and has_object))
