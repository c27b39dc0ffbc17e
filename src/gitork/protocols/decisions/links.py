"""The `supersedes` and `superseded by` lines of a record, as people and ADR tools write them."""

import posixpath
import re
import unicodedata
from typing import NamedTuple

from gitork.protocols.decisions.layout import format_id, id_of

_LINE = re.compile(
    r"^[-*+ \t]*(?:status\W+)?(?:partially |partly )?"
    r"super[sc]ede(?:s|(?P<backward>d(?: in part)?[ _-]by))\b[*: \t]*"
    r"(?P<targets>.*(?:\n[ \t]*- *(?:[A-Z]{3}-)?\d+[ \t]*$)*)",
    re.IGNORECASE | re.MULTILINE,
)
# A list ends at the first word that is no record, as in `none (but see DEC-0001)`.
_TARGET = re.compile(
    r"(?:[\s,、;&/\"'`*\[\]-]|and\b|と|\([^()]*\))*?"
    r"(?:\[(?P<label>[^\[\]]*)\]\((?P<url>[^()]*)\)"
    r"|(?:(?P<prefix>DEC|ADR)[-_ ]?)?(?P<number>\d{1,6})(?!\d|-\d\d-)(?:-[^\s,]*\.md)?)",
    re.IGNORECASE,
)
_PARTIAL = re.compile(r"\bpart(ial|ially|ly)\b|\bin part\b|一部|部分", re.IGNORECASE)


class Link(NamedTuple):
    """One record's mention of another that it supersedes, or that supersedes it."""

    id: str
    file_name: str | None  # tells apart two records with one number
    backward: bool  # names the successor
    partial: bool  # the older record stays in force


def links_in(text: str, usual_prefix: str) -> list[Link]:
    """The links in a record's text. A bare number gets the `usual_prefix`."""
    links = []
    for line in _LINE.finditer(unicodedata.normalize("NFKC", text).replace("\r", "")):
        partial = bool(_PARTIAL.search(re.sub(r"\[[^\[\]]*\]\([^()]*\)", "", line[0])))
        position = 0
        while target := _TARGET.match(line["targets"], position):
            position = target.end()
            name = posixpath.basename(target["url"] or "").partition("#")[0]
            if target["number"]:
                found: str | None = format_id(target["prefix"] or usual_prefix, target["number"])
            else:
                found = id_of(name) or id_of(f"{target['label']}.md")
            if found:
                links.append(Link(found, name or None, bool(line["backward"]), partial))
    return links
