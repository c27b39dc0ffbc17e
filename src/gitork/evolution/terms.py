"""Telling a term that people keep replacing, such as `customers`, from a value that they fill in.

Both are plain words. But a term turns up among many different words, and a value has its place.
"""

import re
import unicodedata
from collections.abc import Iterator

from gitork.evolution.code_lines import is_code_file, is_prose_file, is_shell_file
from gitork.evolution.code_shapes import is_wordlike
from gitork.evolution.japanese import LETTER, has_japanese
from gitork.evolution.shapes import Sighting, shape_of
from gitork.text import words
from gitork.usage.corrections import Correction

_FEWEST_PLACES = 3
_FEWEST_OTHER_WORDS = 2

_LETTERS = r"[^\W\d]+"
_TERM = re.compile(rf"{_LETTERS}(?:[ '、-]{_LETTERS}){{0,2}}、?")
_JAPANESE = r"[、。々\u3040-\u30ff\u4e00-\u9fff]"
_BEFORE_IN_SENTENCE = re.compile(rf"(?:^\s*(?:[-*>#]+ )?|(?<!\S)[A-Za-z']+[,.]? |{_JAPANESE} ?)$")
_AFTER_IN_SENTENCE = re.compile(rf"[,.;?!]?(?: [A-Za-z]|$)| ?{_JAPANESE}")
# Japanese needs no space beside a number, a Latin word or a mark. A value is often in brackets.
_BEFORE_JAPANESE = re.compile(r"(?:[^\W_]|[，．！？）」』】])$")
_AFTER_JAPANESE = re.compile(r"[^\W_]|[，．！？（「『【]")
# 初期値は…です, 設定は…とします and …と入力 all state a value, whatever their other words.
_BEFORE_STATED = re.compile(r"[はがも]、? ?$")
_AFTER_STATED = re.compile(r" ?(?:[。．]|$|で[すしあご]|だ|[にと](?:な|し|する|設定))")
_AFTER_TYPED = re.compile(r" ?[とを](?:入力|入れ|打)")
_PASSWORD = (
    r"pass(?:w|.?phrase|.?code|\b)|pwd|\bpw\b|secret|credential|\b(?:pin|unlock)\b"
    r"|change.?me|placeholder|\b(?:todo|tbd|x{3,})\b"
    r"|パスワード|パスフレーズ|パスコード|合い?言葉|あいことば|暗証|秘密|シークレット|解凍|解錠"
)
_ACCESS = (
    r"token|(?:api|access|private).?key|\bauth\b|\b(?:log|sign)(?:s|g?ed|g?ing)?.?(?:in|on)"
    r"|authenticat|トークン|ログ[イオ]ン|サインイン|認証|鍵|(?:API|アクセス) ?キー"
)
_ABOUT_PASSWORDS = re.compile(_PASSWORD, re.IGNORECASE | re.ASCII)
_ABOUT_SECRETS = re.compile(f"{_PASSWORD}|{_ACCESS}", re.IGNORECASE | re.ASCII)


def are_terms(old: str, new: str, sightings: list[Sighting]) -> bool:
    """Whether a replacement of `old` by `new`, which these corrections show, may be quoted."""
    removed = [(seen.path, line) for seen in sightings for line in seen.change.removed]
    added = [(seen.path, line) for seen in sightings for line in seen.change.added]
    return all(_is_term(text, lines) for text, lines in ((old, removed), (new, added)) if text)


def speaks_of_secrets(text: str) -> bool:
    return _ABOUT_SECRETS.search(unicodedata.normalize("NFKC", text)) is not None


def speaks_of_passwords(text: str) -> bool:
    return _ABOUT_PASSWORDS.search(unicodedata.normalize("NFKC", text)) is not None


def _is_term(text: str, lines: list[tuple[str, str]]) -> bool:
    if not (_TERM.fullmatch(text) and is_wordlike(text)):
        return False
    lines = [(path, line) for path, line in lines if text in line]
    # No token or key is in Japanese letters, and writing about software is full of ログイン.
    is_warning = speaks_of_passwords if re.fullmatch(f"{LETTER}+、?", text) else speaks_of_secrets
    if any(is_warning(f"{path} {line}") for path, line in lines):
        return False
    places = {_place(*around) for path, line in lines for around in _places_of(text, path, line)}
    return len(places) >= _FEWEST_PLACES


def _place(before: str, after: str) -> tuple[str, ...]:
    if _AFTER_TYPED.match(after) or (_BEFORE_STATED.search(before) and _AFTER_STATED.match(after)):
        return ()
    return (*words(_without_digits(before))[-1:], "", *words(_without_digits(after))[:1])


def _places_of(text: str, path: str, line: str) -> Iterator[tuple[str, str]]:
    """What is before and after the text, wherever it stands as a term would."""
    if is_code_file(path):
        # This leaves the text in the line, unless it is in a string or a comment.
        (line,) = shape_of(path, Correction([], [line]), set(text.split())).added
    for found in re.finditer(whole_words(text), line):
        before, after = line[: found.start()], line[found.end() :]
        if _stands_as_term(text, path, before, after):
            yield before, after


def _stands_as_term(text: str, path: str, before: str, after: str) -> bool:
    """Whether it is an operand in brackets, a shell's command, or a word of a sentence."""
    if is_code_file(path):
        return "(" in before or "[" in before
    if is_shell_file(path):
        return not before.strip() and after.startswith(" ")
    opens, closes = _BEFORE_IN_SENTENCE.search(before), _AFTER_IN_SENTENCE.match(after)
    if has_japanese(text):
        opens = opens or _BEFORE_JAPANESE.search(before)
        closes = closes or _AFTER_JAPANESE.match(after)
    has_company = len(words(f"{before} {after}")) >= _FEWEST_OTHER_WORDS
    return is_prose_file(path) and bool(opens and closes) and has_company


def whole_words(text: str) -> str:
    """A regular expression for the text, where it is not a piece of a longer English word."""
    start = "" if has_japanese(text[:1]) else "(?<![A-Za-z0-9_])"
    end = "" if has_japanese(text[-1:]) else "(?![A-Za-z0-9_])"
    return start + re.escape(text) + end


def _without_digits(text: str) -> str:
    return re.sub(r"\d", "", text)
