"""Regular expressions: JavaScript's in Python's syntax, and ones that are built from others."""

import re
from collections.abc import Iterator

from gitork.authoring.candidate import Unportable

_MOST_CHARACTERS = 10_000
_WORD = "[A-Za-z0-9_]"
# A check takes `(?!` as a sign that its pattern forbids something, so these do without it.
_NO_WORD_BEFORE = r"(?<=[^A-Za-z0-9_]|\A)"
_NO_WORD_AFTER = r"(?=[^A-Za-z0-9_]|\Z)"
_ANYTHING = r"[\s\S]"
_ASCII_SETS = {r"\d": "0-9", r"\w": "A-Za-z0-9_"}  # Python's take in every script
_SAME_ESCAPES = (r"\s", r"\S", r"\t", r"\n", r"\r", r"\f", r"\v")
_ESCAPE = (
    r"\\(?:u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|u[0-9a-fA-F]{4}"
    r"|u\{[0-9a-fA-F]{1,6}\}|x[0-9a-fA-F]{2}|[pP]\{[\w=]+\}|k<\w+>|[0-9]+|.)"
)
_REPEAT = r"(?:[*+?]|\{[0-9]+(?:,[0-9]*)?\})\??"
_TOKEN = re.compile(
    rf"{_ESCAPE}|\[(?:\\.|[^\]\\])*\]|\(\?(?:<?[=!]|:|<\w+>|.?)|{_REPEAT}|.", re.DOTALL
)
_IN_A_CLASS = re.compile(rf"{_ESCAPE}|.", re.DOTALL)


def absence_of(pattern: str) -> str:
    """A regular expression that matches where this one does not."""
    return rf"\A(?!{_ANYTHING}*?(?:{pattern}))"


def all_of(texts: list[str]) -> str:
    return r"\A" + "".join(f"(?={_ANYTHING}*?{re.escape(text)})" for text in texts)


def any_of(texts: list[str]) -> str:
    return "|".join(map(re.escape, texts))


def from_javascript(pattern: str, flags: str = "", *, absent: bool = False) -> str:
    """Matches what `new RegExp(pattern, flags)` does, or with `absent` what it does not.

    The flag `i` is left to the check's `ignore_case`.
    """
    if len(pattern) > _MOST_CHARACTERS:
        raise Unportable(f"its pattern is longer than the limit of {_MOST_CHARACTERS:,} characters")
    if unknown := set(flags) - set("dgimsuy"):
        raise Unportable(f"gitork has nothing like the flag {min(unknown)}")
    translated = "".join(_Translation(pattern, is_unicode="u" in flags).pieces())
    if "y" in flags:
        translated = rf"\A(?:{translated})"
    if absent:
        translated = absence_of(translated)
    return "".join(f"(?{flag})" for flag in "ms" if flag in flags) + translated


class _Translation:
    """One pattern, token by token. What cannot be given the same meaning is refused."""

    def __init__(self, pattern: str, *, is_unicode: bool) -> None:
        self._tokens: list[str] = _TOKEN.findall(pattern)
        self._is_unicode = is_unicode
        self._groups: list[str] = []  # the opening of each group that captures
        self._open: list[int] = []  # their numbers; 0 for one that does not capture
        self._settled: set[int] = set()  # the groups that are closed, and inside no other

    def pieces(self) -> Iterator[str]:
        padded = ["", *self._tokens, "", ""]
        for at, token in enumerate(self._tokens):
            before, after, then = padded[at], padded[at + 2], padded[at + 3]
            if _is_repeat(token):
                if _is_repeat(before) or before in ("^", "$", r"\b", r"\B"):
                    raise Unportable(f"JavaScript cannot read {before}{token}")
                yield token
            elif token.startswith("(") or token == ")":
                yield self._bracket(token)
            elif token.startswith("["):
                yield self._class(token)
            elif token in (r"\b", r"\B"):
                yield _boundary(token, before, "" if _is_repeat(then) else after)
            elif re.fullmatch(r"\\([1-9][0-9]*|k<\w+>)", token):
                yield self._reference(token)
            elif token in (".", "^", "$", "|"):
                yield token
            elif ascii_set := _ASCII_SETS.get(token.lower()):
                yield f"[{ascii_set}]" if token.islower() else f"[^{ascii_set}]"
            else:
                yield self._character(token, is_alone=_is_repeat(after))

    def _bracket(self, token: str) -> str:
        if token == ")":
            if not self._open:
                raise Unportable("its brackets do not pair up")
            number = self._open.pop()
            if not self._open:
                self._settled.add(number)
            return token
        if token in ("(?:", "(?=", "(?!", "(?<=", "(?<!"):
            self._open.append(0)
            return token
        if token != "(" and not re.fullmatch(r"\(\?<\w+>", token):
            raise Unportable(f"JavaScript cannot read a group that starts with {token}")
        self._groups.append(token)
        self._open.append(len(self._groups))
        return "("

    def _reference(self, token: str) -> str:
        """In JavaScript, one to a group that took no part in the match is empty."""
        numbers = {f"\\k{each[2:]}": at for at, each in enumerate(self._groups, 1)}
        numbers |= {f"\\{at}": at for at in self._settled if at}
        number = numbers.get(token)
        if number not in self._settled:
            raise Unportable(f"{token} refers to a group that is nested, or does not come first")
        return rf"(?({number})\g<{number}>)"

    def _class(self, token: str) -> str:
        if token == "[":
            raise Unportable("its brackets do not pair up")
        if token == "[^]":
            return _ANYTHING
        is_negated = token.startswith("[^")
        items = _IN_A_CLASS.findall(token[:-1].removeprefix("[").removeprefix("^"))
        members, others, at = "", [], 0
        while at < len(items):
            first, dash, last = (*items[at : at + 3], "", "")[:3]
            if dash == "-" and last and not (_is_set(first) or _is_set(last)):
                members += f"{self._member(first)}-{self._member(last)}"
                at += 3
                continue
            # Beside a set such as \w, a dash is only a dash.
            taken = [first, dash, last] if dash == "-" and last else [first]
            for item in taken:
                if item in (r"\D", r"\W"):
                    others.append(f"[^{_ASCII_SETS[item.lower()]}]")
                else:
                    members += self._member(item)
            at += len(taken)
        if members and not others:
            return f"[^{members}]" if is_negated else f"[{members}]"
        if members:
            others.append(f"[{members}]")
        either = "|".join(others) or "(?!)"
        return f"(?:(?!{either}){_ANYTHING})" if is_negated else f"(?>{either})"

    def _member(self, item: str) -> str:
        if item == r"\b":
            return r"\x08"
        if item in ("-", "^", "&", "~", "|"):
            return f"\\{item}"
        return _ASCII_SETS.get(item) or self._character(item, is_alone=True, special="[]\\-^")

    def _character(self, token: str, *, is_alone: bool, special: str = "\\.^$*+?{}[]|()") -> str:
        """`is_alone` if it is repeated or in a class, where half of an emoji would count."""
        if token in _SAME_ESCAPES:
            return token
        if re.match(r"\\[pPu]\{", token) and not self._is_unicode:
            raise Unportable(f"without the flag u, JavaScript reads {token} as plain letters")
        if re.match(r"\\[pP]\{", token):
            return token
        character = _unescaped(token)
        if ord(character) > 0xFFFF and is_alone and not self._is_unicode:
            raise Unportable(f"without the flag u, JavaScript reads {character} as two halves")
        if character in special:
            return f"\\{character}"
        if token == character or (character.isascii() and character.isprintable()):
            return character
        return f"\\u{ord(character):04x}" if ord(character) <= 0xFFFF else character


def _unescaped(token: str) -> str:
    if token == "\\":
        raise Unportable("it ends in a backslash")
    if token == r"\0":
        return "\0"
    if len(token) <= 2 and not re.fullmatch(r"\\[A-Za-z0-9]", token):
        return token[-1]
    if len(token) > 2 and token[1] in "ux":
        try:
            units = "".join(chr(int(code, 16)) for code in re.findall("[0-9a-fA-F]+", token))
            return units.encode("utf-16", "surrogatepass").decode("utf-16")
        except ValueError:
            raise Unportable(f"{token} is no whole character") from None
    raise Unportable(f"{token} does not mean in JavaScript what it means in Python")


def _boundary(token: str, before: str, after: str) -> str:
    """To JavaScript only ASCII letters make words, so `\\bAPI\\b` is found in `このAPIは`."""
    if token == r"\B":
        return f"(?:(?<={_WORD})(?={_WORD})|{_NO_WORD_BEFORE}{_NO_WORD_AFTER})"
    if re.fullmatch(_WORD, before):
        return _NO_WORD_AFTER
    if re.fullmatch(_WORD, after):
        return _NO_WORD_BEFORE
    return f"(?:(?<={_WORD}){_NO_WORD_AFTER}|{_NO_WORD_BEFORE}(?={_WORD}))"


def _is_repeat(token: str) -> bool:
    return bool(re.fullmatch(_REPEAT, token))


def _is_set(item: str) -> bool:
    return bool(re.match(r"\\([dDwWsS]|[pP]\{)", item))
