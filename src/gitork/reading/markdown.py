"""Markdown headings and sections, with their offsets, so that an edit can leave the rest alone."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_CODE_OR_COMMENT = re.compile(
    r"^ {0,3}(?:(?P<fence>`{3,}(?=[^`\n]*$)|~{3,}).*?(?:^ {0,3}(?P=fence)[`~]*[ \t]*\r?$|\Z)"
    r"|<!--.*?(?:-->|\Z))",
    re.MULTILINE | re.DOTALL,
)
_HEADING = re.compile(r"^\ufeff? {0,3}(#{1,6})[ \t\u3000\xa0]+(.*)\n?", re.MULTILINE)


class Section(NamedTuple):
    """A heading, and the text up to the next one. The numbers are offsets in the document."""

    level: int
    title: str
    start: int
    body_start: int
    end: int


def prose(text: str) -> str:
    """The text with its code blocks and comment blocks masked. Every offset and line stays."""
    text = re.sub(r"\r(?!\n)", "\n", text) if "\r" in text else text
    if not ("```" in text or "~~~" in text or "<!--" in text):
        return text
    return _CODE_OR_COMMENT.sub(lambda block: re.sub(r"[^\r\n]", "\0", block[0]), text)


def sections(text: str, deepest: int = 6) -> Iterator[Section]:
    """The text's sections. Headings deeper than `deepest` are part of the text above them."""
    found = [match for match in _HEADING.finditer(prose(text)) if len(match[1]) <= deepest]
    ends = [match.start() for match in found[1:]] + [len(text)]
    for match, end in zip(found, ends, strict=False):
        title = match[2].strip()
        if title.rstrip("#").endswith(" "):
            title = title.rstrip("# ")
        yield Section(len(match[1]), title, match.start(), match.end(), end)


def as_section_body(text: str) -> str:
    """The text, indented if it would otherwise start a section or swallow the next."""
    if [section.title for section in sections(f"{text}\n## \1", deepest=2)] == ["\1"]:
        return text
    return re.sub(r"(?m)^(?=.)", "    ", text)


def line_ending(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
