"""Reading the page on which a team lists its records, in a table or as bullets."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from gitork.protocols.decisions.layout import FOREIGN, format_id, id_of
from gitork.protocols.decisions.links import MARKDOWN_LINK
from gitork.protocols.decisions.outline import TABLE_RULE
from gitork.protocols.forms import field_key
from gitork.reading.markdown import prose

COLUMNS = {
    "id": {"ID", "DECISIONID", "番号"},
    "date": {"DATE", "日付", "決定日"},
    "status": {"STATUS", "状態", "ステータス"},
}
_SUMMARY = re.compile("SUMMARY|TITLE|DECISION$|要約|概要|タイトル|内容|件名")
_BULLET = re.compile(rf"\s*[-*+] [^\[\]]{{0,16}}{MARKDOWN_LINK}")


class Listing(NamedTuple):
    """The line of an index that stands for one record."""

    id: str
    file_name: str | None
    start: int
    end: int  # before the line's ending
    headers: list[str]  # none for a bullet
    cells: list[str]

    @property
    def summary(self) -> str:
        column = summary_column(self.headers, or_last=False)
        cell = self.cells[column] if 0 < column < len(self.cells) else ""
        return re.sub(r"\\([\\|<\[])", r"\1", re.sub(MARKDOWN_LINK, r"\g<label>", cell))


def listings(text: str) -> Iterator[Listing]:
    headers: list[str] = []
    above = ""
    for line in re.finditer(r"[^\r\n]+", prose(text)):
        row = line[0].removeprefix("\ufeff")
        if TABLE_RULE.match(row):
            headers = [field_key(cell) for cell in cells_of(above)]
        elif row.startswith("|") and headers and (named := _named_in(cells_of(row), headers)):
            yield Listing(*named, *line.span(), headers, cells_of(row))
        elif (bullet := _BULLET.match(row)) and (named := _linked(bullet)):
            yield Listing(*named, *line.span(), [], [])
        above = row


def _named_in(cells: list[str], headers: list[str]) -> tuple[str, str | None] | None:
    column = next((place for place, each in enumerate(headers) if each in COLUMNS["id"]), 0)
    links = re.finditer(MARKDOWN_LINK, "|".join(cells[column : column + 2]))
    linked = next(filter(None, map(_linked, links)), None)
    stated = re.match(
        r"(?i)\W*(?:(DEC|ADR)[-_ ]?|(?=0))(\d{1,6})(?!\d)", "".join(cells[column : column + 1])
    )
    if not stated:
        return linked
    record_id = format_id(stated[1] or FOREIGN, stated[2])
    return linked if linked and linked[0] == record_id else (record_id, None)


def _linked(link: re.Match[str]) -> tuple[str, str | None] | None:
    name = posixpath.basename(unquote(link["url"]).partition("#")[0])
    return (record_id, name) if (record_id := id_of(name)) else None


def summary_column(headers: list[str], *, or_last: bool) -> int:
    """The column of the summaries, or 0 if there is none."""
    taken = set().union(*COLUMNS.values())
    free = [place for place in range(1, len(headers)) if headers[place] not in taken]
    is_clear = or_last or (len(free) == 1 and len(headers) > 3)
    last = free[-1] if free and is_clear else 0
    return next((place for place in free if _SUMMARY.search(headers[place])), last)


def cells_of(row: str) -> list[str]:
    cells = [cell.strip() for cell in re.split(r"(?<!\\)\|", row.strip())[1:]]
    return cells[:-1] if cells and not cells[-1] else cells


def escaped(text: str) -> str:
    return re.sub(r"([\\|<\[])", r"\\\1", text)
