"""Batch work: whether a brief declares it, and wording that only hints at it."""

import re
import unicodedata

from gitork.protocols.forms import is_unfilled

YES, NO = "yes", "no"

_ANSWER = re.compile(
    r"(?:(?P<yes>yes|true|y|はい|あり|該当(?:する)?|一括処理)"
    r"|no|false|n|none|いいえ|なし|非該当|該当しない)(?![\w/|]|\s[/|])"
)
_MANY = (
    r"(?:records|rows|files|invoices|documents|images|photos|emails|messages|customers|users"
    r"|accounts|orders|entries|items|receipts|pages|products|contacts|pdfs|csvs|data)"
)
_WORK = (
    r"(?:migrat|convert|import|export|process|send|sent|email|upload|download|backfill|renam"
    r"|resiz|translat|transcrib|reindex|ingest|classif)(?:e|es|ed|s|ing|y|ied)?"
)
_WORK_IN_JAPANESE = (
    "(?:移行|変換|取り?込|インポート|エクスポート|処理|送信|送付|登録|更新|削除|集計|発行|投入)"
)
# The work is done to many things. `Fix the batch job` and `テストが全件通る` are about one.
_BATCH = re.compile(
    rf"\b{_WORK} (?:(?:all|every|each)(?: of)?(?: the)? |(?:the )?\d[\d,]+ )"
    rf"|(?:^|[.,;] |and |then ){_WORK} (?:(?!(?:to|for|of|from|in) )[\w-]+ ){{0,3}}{_MANY}\b(?! \w+er\b)"
    rf"|\b(?:batch|bulk)[ -]{_WORK}(?<!ing) (?!script|job|code|button|feature)"
    rf"|\bin (?:bulk|batches)\b|\b(?:all|each of)(?: the)? \d[\d,]+ (?:\w+ )?{_MANY}"
    rf"|(?:(?:一括|全件|すべて|全て|\d\d件)[でをの]?|(?:データ|レコード|名簿|台帳)を[^。、\n]{{0,12}}?)"
    rf"{_WORK_IN_JAPANESE}(?![のがはで機画ボ処バス]|時|する(?:機能|画面|処理|関数|スクリプト))",
    re.IGNORECASE | re.ASCII | re.MULTILINE,
)


def read_answer(text: str) -> bool | None:
    """What a BATCH field says, or None if it says neither yes nor no."""
    words = unicodedata.normalize("NFKC", text).lower().strip("-*`\n ")
    answer = None if is_unfilled(text) else _ANSWER.match(words)
    return bool(answer["yes"]) if answer else None


def sounds_like_a_batch(*texts: str) -> bool:
    return any(_BATCH.search(unicodedata.normalize("NFKC", text)) for text in texts)
