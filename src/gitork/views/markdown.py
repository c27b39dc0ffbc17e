"""Markdown in which text from users and models stays text."""

import re
from collections.abc import Iterable, Sequence

from gitork.text import one_line

_SPECIAL = re.compile(r"[\\`*_\[\]<>|&~$!#@:]")


def escaped(text: str) -> str:
    return _SPECIAL.sub(lambda match: f"&#{ord(match[0])};", one_line(text))


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *([escaped(cell) for cell in row] for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)
