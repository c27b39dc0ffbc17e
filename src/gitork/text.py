"""Small rules for text that comes from, or goes to, people."""

import re
import shlex
import unicodedata

from gitork.errors import FileError
from gitork.size_limits import TEXT_FILE_BYTES, require_size
from gitork.translation import tr

# Control characters, bidirectional overrides and the surrogates of undecodable bytes.
_UNPRINTABLE = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
# Thai, Lao, Burmese, Khmer, kana and kanji, which put no spaces between words.
UNSPACED = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u30ff\u3400-\u9fff\U00020000-\U0003ffff"
WORD = rf"(?P<spaced>[^\W_{UNSPACED}]+)|[^\W_]"  # not compiled, since hooks import this file


def decode(data: bytes, path: str) -> str:
    require_size(len(data), TEXT_FILE_BYTES, path)
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise FileError(
            path, line, tr("this is not UTF-8 text"), tr("save the file as UTF-8")
        ) from None


def printable(text: str) -> str:
    """The text with nothing in it that a terminal would obey."""
    if text.isprintable():  # as for nearly every cell of a long table
        return text
    return re.sub(_UNPRINTABLE, "\ufffd", text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    """The text as one printable line, so that no part of it can pass for a commit trailer."""
    return printable(" ".join(text.split()))


def brief(text: str, limit: int = 200) -> str:
    """The text as one line, cut off after `limit` characters."""
    text = one_line(text)
    return text if len(text) <= limit else f"{text[:limit]}…"


def words(text: str) -> list[str]:
    """The text's words, without case, width or punctuation.

    In a script without spaces, each character counts as a word.
    """
    return [word[0].casefold() for word in re.finditer(WORD, unicodedata.normalize("NFKC", text))]


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def some(items: list[str], limit: int = 12) -> str:
    """A list short enough to read, which says how much it leaves out."""
    shown = ", ".join(items[:limit])
    return (
        shown
        if len(items) <= limit
        else tr("{shown} and {number} more", shown=shown, number=len(items) - limit)
    )


def listed(facts: list[str]) -> str:
    """Short facts that each stand alone, on one line."""
    return tr(", ").join(facts)


def shell_word(text: str) -> str:
    """The text, quoted for a shell. Unlike `shlex.quote`, it leaves Japanese names bare."""
    return text if re.fullmatch(r"[\w@%+=:,./-]+", text) else shlex.quote(text)
