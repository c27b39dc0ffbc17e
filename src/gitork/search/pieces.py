"""Cutting a file into pieces that can each be added or taken out alone."""

import re

from gitork.reading.frontmatter import frontmatter_of

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_FENCE = re.compile(r"\s*(`{3,}(?!.*`)|~{3,})")
_HEADING = re.compile(r"\s*(#{1,6}) ")
_ITEM = re.compile(r"(?:[-*+]|\d+[.)]) ")
_SENTENCE_END = re.compile(r"[.!?。！？][\"')*_`]*$")
_WRAPPED_LENGTH = 50  # a shorter line was ended on purpose


def pieces_of(text: str) -> list[str]:
    """The frontmatter, and each heading, list item, table, and sentence that has lines of its own.

    A code block stays with what introduces it. A piece starts with the blank lines before it, so
    the pieces add up to the text.
    """
    start = len(frontmatter_of(text))
    pieces = [text[:start]] if start else []
    gap = fence = previous = ""
    for line in _LINE.findall(text, start):
        if fence:
            pieces[-1] += line
            if line.strip().startswith(fence) and not line.strip().strip(fence[0]):
                fence = ""
        elif not line.strip():
            gap += line
        else:
            if previous and _goes_on(previous.rstrip(), line, is_after_gap=bool(gap)):
                pieces[-1] += gap + line
            else:
                pieces.append(gap + line)
            fence = opening[1] if (opening := _FENCE.match(line)) else ""
            gap, previous = "", line
    if gap and pieces:
        pieces[-1] += gap
    return pieces or [text]


def heading_level(piece: str) -> int:
    """0 for a piece that is no heading."""
    return len(match[1]) if (match := _HEADING.match(piece)) else 0


def _goes_on(previous: str, line: str, *, is_after_gap: bool) -> bool:
    if line.startswith("#") or previous.startswith("#"):
        return False
    if line[0] in " \t" or (_FENCE.match(line) and previous.endswith(":")):
        return True
    if is_after_gap or _ITEM.match(line):
        return False
    if line[0] in "|>" and previous[0] == line[0]:
        return True
    return len(previous) >= _WRAPPED_LENGTH and not _SENTENCE_END.search(previous)
