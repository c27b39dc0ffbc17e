"""Keeping a team's own list of ADRs in step with the records that gitork writes."""

import posixpath
import re
from collections.abc import Sequence

from gitork.protocols.decisions.decision_set import DecisionSet
from gitork.protocols.decisions.index import Listing, escaped, listings, summary_column
from gitork.protocols.decisions.links import MARKDOWN_LINK
from gitork.protocols.decisions.outline import adr_key
from gitork.protocols.decisions.record import NUMBERING, DecisionRecord
from gitork.protocols.decisions.status import SUPERSEDED, language_of_status, read_status
from gitork.protocols.decisions.superseding import as_address, link_to, phrase
from gitork.reading.markdown import line_ending


def with_records(
    text: str, folder: str, decisions: DecisionSet, records: Sequence[DecisionRecord]
) -> str:
    """The index with a line for each new record, like the newest one's, and old statuses changed.

    A page that lists no record stays as it is.
    """
    for record in (each for each in records if each.folder == folder and not each.is_own):
        listed = [
            (line, known)
            for line in listings(text)
            for known in decisions.by_id.get(line.id, [])
            if known.folder == folder and line.file_name in (None, known.file_name)
        ]
        if lines := [line for line, known in listed if known.path == record.path]:
            for line in reversed(lines):
                text = _with_status(text, line, record, decisions)
        elif listed and record.status != SUPERSEDED:
            text = _with_line(text, listed, record)
    return text


def _with_status(text: str, line: Listing, record: DecisionRecord, decisions: DecisionSet) -> str:
    cells = list(line.cells)
    for place, header in enumerate(line.headers[: len(cells)]):
        is_stale = adr_key(header) == "STATUS" and read_status(cells[place]).word != SUPERSEDED
        if is_stale and (successors := decisions.successors(record)):
            link = link_to(successors[0], record.folder)
            language = language_of_status(cells[place] or record.status_text)
            cells[place] = phrase(link, language, backward=True, partial=False)
    return text if cells == line.cells else text[: line.start] + _row(cells) + text[line.end :]


def _with_line(
    text: str, listed: list[tuple[Listing, DecisionRecord]], record: DecisionRecord
) -> str:
    # A table is the index, where a page also has bullets that point to some records.
    newest, model = max(
        reversed(listed), key=lambda pair: (bool(pair[0].headers), pair[1].position)
    )
    if newest.headers:
        new = _row(_cells_like(newest, model, record))
    else:
        new = _bullet_like(text[newest.start : newest.end], model, record)
    ending = line_ending(text)
    if any(line.start == newest.end + len(ending) for line, _ in listed):  # newest first
        return text[: newest.start] + new + ending + text[newest.start :]
    return text[: newest.end] + ending + new + text[newest.end :]


def _cells_like(row: Listing, model: DecisionRecord, record: DecisionRecord) -> list[str]:
    facts = {"STATUS": record.status_text, "DATE": str(record.date or "")}
    facts["DECIDEDBY"] = record.decided_by
    cells = []
    for place, (header, cell) in enumerate(zip(row.headers, row.cells, strict=False)):
        link = re.search(MARKDOWN_LINK, cell)
        if adr_key(header) in facts:
            cells.append(escaped(facts[adr_key(header)]))
        elif link and as_address(model.file_name) in as_address(link["url"]).replace("%25", "%"):
            cells.append(_link_like(link, model, record))
        elif place == 0:
            cells.append(_label_like(cell, model, record))
        elif place == summary_column(row.headers, or_last=False) or cell == model.title:
            cells.append(escaped(record.summary))
        else:
            cells.append("")
    return cells


def _bullet_like(line: str, model: DecisionRecord, record: DecisionRecord) -> str:
    link = re.search(MARKDOWN_LINK, line)
    assert link
    before = record.in_place_of_number(line[: link.start()]) + _link_like(link, model, record)
    after = re.match(r"(\**)( ?[-–—:] )?", line[link.end() :])
    assert after
    has_title = escaped(record.summary).replace("]", "\\]") in before
    title = "" if has_title else (after[2] or " - ") + escaped(record.summary)
    return before + after[1] + title


def _link_like(link: re.Match[str], model: DecisionRecord, record: DecisionRecord) -> str:
    address = posixpath.join(posixpath.dirname(link["url"]), as_address(record.file_name))
    label = _label_like(link["label"], model, record).replace("]", "\\]")
    return f"[{label}]({address})"


def _label_like(label: str, model: DecisionRecord, record: DecisionRecord) -> str:
    """What stands for the record where `label` stands for the model: a name, number or title."""
    if label.strip("`") in (model.file_name, model.file_name.removesuffix(".md")):
        return record.file_name if ".md" in label else record.file_name.removesuffix(".md")
    if re.fullmatch(r"(?i)\W*(ADR)?\W*\d+\W*", label):
        return record.in_place_of_number(label)
    number = NUMBERING.match(label)
    return record.in_place_of_number(number[0] if number else "") + escaped(record.summary)


def _row(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"
