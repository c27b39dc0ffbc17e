"""Keeping even short pieces of the holdout from a drafter."""

import re
from collections.abc import Iterable, Iterator

from gitork.cases.blocks import blocks_of
from gitork.text import words

WITHHELD = "[withheld]"

_RUN = 6  # words
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|[nrt])")
# A code, a key or a marker: it has a digit, or is all capitals.
_MARKER = re.compile(r"(?<![\w-])(?:(?=[\w-]*\d)[\w-]{8,}|[A-Z][A-Z_-]{9,})(?![\w-])", re.ASCII)


class HoldoutText:
    """What the holdout says and the skill does not. Even short pieces are kept from a drafter."""

    def __init__(self, source: bytes, skill: bytes) -> None:
        held = (_ESCAPE.sub(_unescaped, text) for text in _pieces(source))
        self._held, self._skill = _Wording(held), _Wording(_pieces(skill))

    def is_quoted_in(self, text: str) -> bool:
        return any(map(self._is_quote, _runs(words(text)))) or self._masked(text) != text

    def _is_quote(self, run: str) -> bool:
        return self._held.has(run) and not self._skill.has(run)

    def _masked(self, text: str) -> str:
        markers = self._held.markers_in(text) - self._skill.markers_in(text)
        for marker in sorted(markers, key=len, reverse=True):
            text = text.replace(marker, WITHHELD)
        return text

    def without_quotes(self, text: str) -> str:
        """Markers go, and each sentence or code span that has any part of a run of its words."""
        pieces = re.split(r"(`+|(?<=\.) )", text)
        found = [(at, word) for at, piece in enumerate(pieces) for word in words(piece)]
        for start, run in enumerate(_runs([word for _, word in found])):
            if self._is_quote(run):
                for at, _ in found[start : start + _RUN]:
                    pieces[at] = WITHHELD
        return self._masked("".join(pieces))


class _Wording:
    """A text's words and markers. They are kept as strings, since sets take 30 times the room."""

    def __init__(self, pieces: Iterable[str]) -> None:
        self._words: list[str] = []
        self._markers: list[str] = []
        for piece in pieces:
            self._words.append(_spaced(words(piece)))
            self._markers.append(" ".join(set(_MARKER.findall(piece))))

    def has(self, run: str) -> bool:
        return any(run in piece for piece in self._words)

    def markers_in(self, text: str) -> set[str]:
        return {marker for piece in self._markers for marker in piece.split() if marker in text}


def _pieces(data: bytes) -> Iterator[str]:
    return (block.data.decode(errors="replace") for block in blocks_of(None, data))


def _unescaped(escape: re.Match[str]) -> str:
    return chr(int(escape[1] or "20", 16))


def _runs(found: list[str]) -> Iterator[str]:
    return (_spaced(found[start : start + _RUN]) for start in range(len(found) - _RUN + 1))


def _spaced(found: list[str]) -> str:
    return f" {' '.join(found)} "
