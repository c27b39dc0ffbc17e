"""Telling a term that people keep replacing, such as `customers`, from a value that they fill in.

Both are plain words. But a term turns up among many different words, and a value has its place.
"""

import re
from collections.abc import Iterator
from itertools import chain

from gitork.evolution.code_lines import is_code_file, is_prose_file, is_shell_file
from gitork.evolution.code_shapes import is_wordlike
from gitork.evolution.japanese import HIRAGANA, has_japanese, is_stock_phrase
from gitork.evolution.phrases import Phrase, Swap, are_marks
from gitork.evolution.shapes import Sighting, shape_of
from gitork.text import words
from gitork.usage.corrections import Correction

_FEWEST_PLACES = 3
_FEWEST_OTHER_WORDS = 2
_MOST_LETTERS_AROUND = 4

_LETTERS = r"[^\W\d]+"
_TERM = re.compile(rf"{_LETTERS}(?:[ '、-]{_LETTERS}){{0,2}}、?")
_JAPANESE = r"[、。々\u3040-\u30ff\u4e00-\u9fff]"
_BEFORE_IN_SENTENCE = re.compile(rf"(?:^\s*(?:[-*>#]+ )?|(?<!\S)[A-Za-z']+[,.]? |{_JAPANESE} ?)$")
_AFTER_IN_SENTENCE = re.compile(rf"[,.;?!]?(?: [A-Za-z]|$)| ?{_JAPANESE}")
# Japanese needs no space beside a number, a Latin word or a mark. A value is often in brackets.
_BEFORE_JAPANESE = re.compile(r"(?:[^\W_]|[，．！？）」』】])$")
_AFTER_JAPANESE = re.compile(r"[^\W_]|[，．！？（「『【]")
_ABOUT_SECRETS = re.compile(
    r"pass(?:w|.?phrase|.?code|\b)|pwd|secret|token|credential|(?:api|access|private).?key"
    r"|\b(?:pin|auth|unlock)\b|\b(?:log|sign)(?:s|g?ed|g?ing)?.?(?:in|on)|authenticat"
    r"|change.?me|placeholder|\b(?:todo|tbd|x{3,})\b"
    r"|パスワード|パスフレーズ|パスコード|合言葉|暗証|秘密|トークン|ログイン|認証|鍵",
    re.IGNORECASE | re.ASCII,
)


def are_terms(old: str, new: str, sightings: list[Sighting]) -> bool:
    """Whether a replacement of `old` by `new`, which these corrections show, may be quoted."""
    removed = [(seen.path, line) for seen in sightings for line in seen.change.removed]
    added = [(seen.path, line) for seen in sightings for line in seen.change.added]
    return all(_is_term(text, lines) for text, lines in ((old, removed), (new, added)) if text)


def is_phrase_of_terms(phrase: Phrase, sightings: list[Sighting]) -> bool:
    """Whether a Japanese phrase may be quoted.

    A value could borrow the many places of the words that a phrase takes in. So what lies within it
    must be a term too, and only a few letters may join its heart that are not from a fixed list.
    """
    if are_marks(*phrase.whole):
        return True
    if all(is_stock_phrase(text) for text in phrase.whole if text):
        lines = (f"{each.path} {line}" for each in sightings for line in chain(*each.change))
        return not any(map(speaks_of_secrets, lines))
    if len(phrase.bare.old) - len(phrase.heart.old) > _MOST_LETTERS_AROUND:
        return False
    within = {Swap(*map(_if_long_enough, swap)) for swap in (phrase.bare, phrase.heart)}
    return all(are_terms(*swap, sightings) for swap in {phrase.stem, *within})


def _if_long_enough(text: str) -> str:
    """Nothing, for a text as short as 害 or がい, which holds no value."""
    return "" if re.fullmatch(f".|[{HIRAGANA}]{{2}}", text) else text


def speaks_of_secrets(text: str) -> bool:
    return _ABOUT_SECRETS.search(text) is not None


def _is_term(text: str, lines: list[tuple[str, str]]) -> bool:
    if not (_TERM.fullmatch(text) and is_wordlike(text)):
        return False
    lines = [(path, line) for path, line in lines if text in line]
    if any(speaks_of_secrets(f"{path} {line}") for path, line in lines):
        return False
    places = {
        (*words(_without_digits(before))[-1:], "", *words(_without_digits(after))[:1])
        for path, line in lines
        for before, after in _places_of(text, path, line)
    }
    return len(places) >= _FEWEST_PLACES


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
