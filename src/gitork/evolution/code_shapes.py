"""The shape of a line of code: its keywords, brackets and names, without its values.

A corrected line comes without its file, so it may lie inside a string of many lines. It is
therefore not enough to take strings out. A word stays only where the line uses it as a name.
"""

import re
from collections.abc import Set

from gitork.evolution.code_lines import is_sentence
from gitork.evolution.keywords import COMMON_OBJECTS, KEYWORDS

HIDDEN = "…"
SMALL_NUMBER = r"\d{1,3}"  # too short to be a secret

_STRING = re.compile(r"""(?:\b[bfru]{1,2})?(["'])((?:\\.|(?!\1)[^\\])*)\1""")
_COMMENT = re.compile(r"(?<!\S)(#|//+|--|^\*)(?:\s|$)")
_NOT_CODE = re.compile(
    rf"""[^\w\s()\[\]{{}},;:.@$?!<>=+*/%&|~^"'{HIDDEN}-]"""
    r"|//|(?<!\w)--"  # a URL, an option, or a comment with no space
    r"|\w[$@]|[@$?!<>=+*/%&|~^-]{4}"
    rf"""|{HIDDEN}["']["'\w]""",  # a quote that did not end its string
    re.ASCII,
)
_UNCLOSED_QUOTE = re.compile(rf"""(?:[^"']|"{HIDDEN}?"|'{HIDDEN}?')*+(["'])""")

_NAME = r"\$?[A-Za-z_]\w*(?:(?:\??\.|::|->)[A-Za-z_]\w*)*"
_NAMING_PLACES = [
    re.compile(place.replace("NAME", rf"(?<![\w$])({_NAME})"))
    for place in (
        r"NAME(?:!?\(|\[)",  # called or indexed
        r"NAME [-+:|]?= ",  # assigned to
        r"[(,] ?NAME=[^=]",  # a keyword argument
        r"^\s*NAME=[^=].*,$",  # the same, on a line of its own
        r"(?:^\s*|[({,] ?)NAME\??: \S",  # a parameter or a field
        r"^\s*@NAME$",  # a decorator
        r"^\s*(?:export |public )?(?:class|enum|interface|struct) NAME(?::| \{)",
        r"\b(?:catch|except|rescue)\b.*?NAME(?<=Error)\b",
        r"\b(?:catch|except|rescue)\b.*?NAME(?<=Exception)\b",
        r"\bas NAME:$",
        r"\bfor NAME in .*[:\])]$",
    )
]
_IMPORT = re.compile(
    rf"\s*(?:import {_NAME}(?:, {_NAME})*(?: as \w+)?;?|from [\w.]+ import .*"
    rf"""|import .* from ["']{HIDDEN}["'];?|(?:use|using) {_NAME};)"""
)
_WORD = re.compile(r"\w+")
_NAME_OR_NUMBER = re.compile(rf"(?P<name>{_NAME})|\d[\w.]*")
# One alone, so that no list of small numbers spells a key.
_LONE_NUMBER = re.compile(rf"(?:(?<=\w[(=])|(?<=[<>=:] )){SMALL_NUMBER}(?=[,;:)]| [{{}}]|$)")
_SIGNS = r"[-+*/%&|~^@$?!.]*+"
_HIDDEN_RUN = re.compile(
    rf"""{_SIGNS}{HIDDEN}(?:(?: +{_SIGNS}|[^\s\w"'(),]*){HIDDEN})*(?:{_SIGNS}(?!\w))?"""
)

_PIECE_OF_NAME = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_MOST_PIECES = 6
_LONGEST_PIECE = 15


def is_wordlike(name: str) -> bool:
    """Whether it is a few words and at most one small number, as the names that people give are."""
    pieces = _PIECE_OF_NAME.findall(name)
    return (
        len(pieces) <= _MOST_PIECES
        and all(len(piece) <= _LONGEST_PIECE for piece in pieces)
        and re.fullmatch(rf"\D*(?:{SMALL_NUMBER}(?![a-z])\D*)?", name) is not None
    )


def names_in(line: str) -> set[str]:
    """The words that the line uses as names: those that it calls, assigns to or imports."""
    code, _ = _code_and_rest(line)
    if _IMPORT.fullmatch(code):
        return set(_WORD.findall(code))
    names = (name for place in _NAMING_PLACES for name in place.findall(code))
    return {word for name in names for word in _WORD.findall(name)}


def code_shape(line: str, names: Set[str]) -> str:
    """The line with HIDDEN in place of all that is not a keyword, one of `names`, or syntax."""
    code, rest = _code_and_rest(line)

    def kept(match: re.Match[str]) -> str:
        if match["name"]:
            words = _WORD.findall(match["name"])
            is_known = words[0] in COMMON_OBJECTS or all(
                word in names or word in KEYWORDS for word in words
            )
        else:
            is_known = _LONE_NUMBER.match(code, match.start()) is not None
        return match[0] if is_known else HIDDEN

    shape = _NAME_OR_NUMBER.sub(kept, code)
    if not _WORD.search(shape) and shape.strip(" \t()[]{},;"):
        return indent_of(line) + HIDDEN
    return _HIDDEN_RUN.sub(HIDDEN, shape + rest)


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def _code_and_rest(line: str) -> tuple[str, str]:
    """The line up to the first thing that is not plainly code, and the shape of the rest.

    Its strings are emptied.
    """
    indent = indent_of(line)
    code = _STRING.sub(_emptied, line[len(indent) :])
    rest = ""
    if comment := _COMMENT.search(code):
        before = code[: comment.start()].rstrip()
        code, rest = before, f"{code[len(before) : comment.end(1)]} {HIDDEN}"
    if is_sentence(code):
        return indent, HIDDEN
    doubts = [word.start() for word in _WORD.finditer(code) if not _is_word_or_number(word[0])]
    if stray := _NOT_CODE.search(code):
        doubts.append(stray.start())
    if quote := _UNCLOSED_QUOTE.match(code):
        doubts.append(quote.start(1))
    if doubts:
        # What is joined to it may be the start of the same secret.
        code, rest = code[: code.rfind(" ", 0, min(doubts)) + 1], HIDDEN
    return indent + code, rest


def _emptied(string: re.Match[str]) -> str:
    quote, text = string.groups()
    return f"{quote}{HIDDEN}{quote}" if text else quote * 2


def _is_word_or_number(word: str) -> bool:
    return word.isdigit() or is_wordlike(word)
