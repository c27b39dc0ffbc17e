"""Keeping even short pieces of a holdout, sealed or not, from whatever drafts an edit."""

import re
from collections.abc import Iterator

WITHHELD = "[withheld]"

_RUN = 6  # words
_WORD = re.compile(r"[a-z0-9]+|[^\W_]")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|[nrt])")
# A code, a key or a marker: it has a digit, or is all capitals.
_MARKER = re.compile(r"(?<![\w-])(?:(?=[\w-]*\d)[\w-]{8,}|[A-Z][A-Z_-]{9,})(?![\w-])", re.ASCII)


class HoldoutText:
    """What the holdout says and the skill does not."""

    def __init__(self, source: str, skill: str) -> None:
        text = _ESCAPE.sub(lambda match: chr(int(match[1] or "20", 16)), source)
        self._runs = set(_runs(text)) - set(_runs(skill))
        self._markers = set(_MARKER.findall(text)) - set(_MARKER.findall(skill))

    def is_quoted_in(self, text: str) -> bool:
        return not self._runs.isdisjoint(_runs(text)) or self._masked(text) != text

    def _masked(self, text: str) -> str:
        for marker in sorted((each for each in self._markers if each in text), key=len)[::-1]:
            text = text.replace(marker, WITHHELD)
        return text

    def without_quotes(self, text: str) -> str:
        """Markers go, and each sentence or code span that has a run of its words."""
        pieces = re.split(r"(`+|(?<=\.) )", self._masked(text))
        return "".join(WITHHELD if self.is_quoted_in(piece) else piece for piece in pieces)


def _runs(text: str) -> Iterator[tuple[str, ...]]:
    words = _WORD.findall(text.casefold())
    return zip(*(words[start:] for start in range(_RUN)), strict=False)
