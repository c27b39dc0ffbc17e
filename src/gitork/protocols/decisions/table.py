"""The table in the decisions' README. Text, columns, summaries and other rows all stay."""

import posixpath
import re
from collections.abc import Iterator
from urllib.parse import quote, unquote

from gitork.files import plain
from gitork.protocols.decisions.dates import read_date
from gitork.protocols.decisions.decision_set import DecisionSet
from gitork.protocols.decisions.index import COLUMNS, cells_of, escaped, summary_column
from gitork.protocols.decisions.layout import OWN, format_id
from gitork.protocols.decisions.record import DecisionRecord
from gitork.protocols.decisions.status import read_status
from gitork.protocols.forms import field_key, template
from gitork.reading.markdown import line_ending, prose
from gitork.translation import Language, tr

# Two branches that each add a row conflict, so the markers count as part of the table.
_TABLE = re.compile(
    r"^\ufeff?(?P<header>\|.*)\n\|[-:| \t]*-[-:| \t]*\r?(?:\n|\Z)"
    r"(?P<rows>(?:(?:\||<{7}|={7}|>{7}).*(?:\n|\Z))*)",
    re.MULTILINE,
)
_ID = re.compile(rf"\W*({OWN})-(\d{{1,6}})")


class Table:
    """The table of decisions in a README, compared with the records that it should list."""

    def __init__(self, text: str, decisions: DecisionSet, language: Language = "en") -> None:
        """Finds the table in the text. A text that has none gains one."""
        self._decisions = decisions
        if not (found := _find(text)):
            fresh, ending = template("decisions.md", language), line_ending(text)
            bare = fresh[fresh.index("\n|") :].replace("\n", ending)
            text = text.rstrip() + ending + bare if text.strip() else fresh
            found = _find(text)
        assert found
        self._text, self._span = text, found.span("rows")
        self._headers = [field_key(cell) for cell in cells_of(found["header"])]
        self._columns = {
            name: position
            for name, words in COLUMNS.items()
            for position, header in enumerate(self._headers)
            if header in words
        }
        lines = plain(text[slice(*self._span)]).split("\n")
        self._rows = [line for line in lines if re.match(r"\|(?!\|{6})", line)]
        self._has_conflict = len(self._rows) < len(list(filter(None, lines)))

    def stale(self) -> list[str]:
        """What is out of date: an id for each row that is missing, wrong or left over."""
        changed = [name for name, old, new in self._pairs() if old != new]
        if self._has_conflict:
            changed.append(tr("conflict markers"))
        return changed

    def rebuilt(self, earlier: dict[str, DecisionRecord] | None = None) -> str:
        """The whole text, with its rows brought up to date.

        `earlier` gives, by path, what renamed or amended records were before.
        """
        start, end = self._span
        ending = line_ending(self._text)
        head = self._text[:start]
        if not head.endswith("\n"):
            head += ending
        rows = [new + ending for _, _, new in self._pairs(earlier) if new]
        return head + "".join(rows) + self._text[end:]

    def _pairs(
        self, earlier: dict[str, DecisionRecord] | None = None
    ) -> Iterator[tuple[str, str | None, str | None]]:
        """Each row's id, as it is and as it should be."""
        rows: dict[str, list[str]] = {}
        for row in self._rows:
            cells = cells_of(row)[self._columns.get("id", 0) :]
            found = _ID.match(cells[0]) if cells else None
            rows.setdefault(format_id(*found.groups()) if found else "", []).append(row)
        for record in (each for each in self._decisions.records if each.is_own):
            was = (earlier or {}).get(record.path, record)
            candidates = rows.get(was.id, [])
            row_now = next((row for row in candidates if was.file_name in unquote(row)), None)
            if not row_now and len(candidates) == 1 and was.id == record.id:
                row_now = candidates[0] if len(self._decisions.by_id[record.id]) == 1 else None
            if row_now:
                candidates.remove(row_now)
            yield record.id, row_now, self._row(record, was, row_now)
        unreadable = {error.path.rpartition("/")[2] for error in self._decisions.unreadable}
        for name, left_over in rows.items():
            for row in left_over:
                stays = not name or any(file.startswith(name) for file in unreadable)
                yield name, row, row if stays else None

    def _row(self, record: DecisionRecord, was: DecisionRecord, row: str | None) -> str:
        old = cells_of(row) if row else []
        cells = old + [""] * (len(self._headers) - len(old))
        summary = summary_column(self._headers, or_last=True)
        if summary and (not row or cells[summary] == escaped(was.own_summary)):
            cells[summary] = escaped(record.own_summary)
        place = self._columns.get("id", 0)
        moved = "](" in cells[place] and record.file_name not in unquote(cells[place])
        if not row or moved or was.id != record.id:
            link = posixpath.relpath(record.path, self._decisions.home)
            cells[place] = f"[{record.id}]({re.sub(r'[ ()|%]', lambda c: quote(c[0]), link)})"
        dated, stated = self._columns.get("date"), self._columns.get("status")
        if dated is not None and record.date and read_date(cells[dated]) != record.date:
            cells[dated] = record.date.isoformat()
        if stated is not None and not _agrees(cells[stated], record):
            cells[stated] = record.status
        return row if row and cells == old else f"| {' | '.join(cells)} |"


def _find(text: str) -> re.Match[str] | None:
    for table in _TABLE.finditer(prose(text)):
        headers = set(map(field_key, cells_of(table["header"])))
        lists_records = re.search(rf"(?m)^\|\W*{OWN}-\d", table["rows"])
        if lists_records or (headers & COLUMNS["id"] and headers & COLUMNS["status"]):
            return table
    return None


def _agrees(cell: str, record: DecisionRecord) -> bool:
    """Whether a cell gives the record's status, in other words or by its first."""
    stated, status = field_key(cell), field_key(record.status)
    first_word = re.match(r"\W*(\w*)", record.status_text)
    is_short = bool(stated and first_word and stated == field_key(first_word[1]))
    return stated.startswith(status) or is_short or read_status(cell).word == record.status
