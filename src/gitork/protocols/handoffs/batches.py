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
    r"|resiz|translat|transcrib|reindex|ingest|classif)(?:e|ed|y|ied)?"
)
_WORK_IN_JAPANESE = (
    "(?:移行|変換|インポート|エクスポート|処理|送信|送付|登録|更新|削除|集計|発行|投入|取り?込)"
)
_OPENING = r"(?:^[-* ]*|[.;] |\b(?:please|then|I|we) )"
_END_OF_OBJECT = r"(?=[.,;]|$| (?:to|into|from|in|for|with|as|and|under|that)\b)"
_END_OF_CLAUSE = (
    r"(?:する|した|します|しました|して(?:ください)?|し|む|んだ|み|済み)?(?=[。、.\s]|$)"
)
# The work is the sentence's own verb, and is done to many things. `Add a button to export all
# orders`, `一括登録機能を追加する` and `テストが全件通る` are one piece of work each.
_BATCH = re.compile(
    rf"{_OPENING}(?:(?:batch|bulk)[ -]{_WORK} "
    rf"|{_WORK} (?:(?:all|every|each) |(?:the )?\d[\d,]+ )"
    rf"|{_WORK} (?:(?!(?:to|for|of|from|in) )[\w-]+ ){{0,3}}{_MANY}{_END_OF_OBJECT}"
    rf"|{_WORK} [^.;\n]{{1,80}} in (?:bulk|batches)\b)"
    rf"|\b(?:all|each of)(?: the)? \d[\d,]+ (?:\w+ )?{_MANY}"
    r"|(?:一括|全件|すべて|全て|全顧客|全員|\d\d件|(?:データ|レコード|名簿|台帳)を)[^。、\n]{0,12}?"
    rf"{_WORK_IN_JAPANESE}{_END_OF_CLAUSE}|一括で[^。、\nを]{{1,8}}?(?:する|した)(?=[。、\s]|$)",
    re.IGNORECASE | re.ASCII | re.MULTILINE,
)


def read_answer(text: str) -> bool | None:
    """What a BATCH field says, or None if it says neither yes nor no."""
    words = unicodedata.normalize("NFKC", text).lower().strip("-*`\n ")
    answer = None if is_unfilled(text) else _ANSWER.match(words)
    return bool(answer["yes"]) if answer else None


def sounds_like_a_batch(*texts: str) -> bool:
    return any(_BATCH.search(unicodedata.normalize("NFKC", text)) for text in texts)
