"""CSV, as spreadsheets save it: a row a case, under a row of headings."""

import csv
import io
import re
import sys
import unicodedata
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from gitork.authoring.candidate import Candidate, listed
from gitork.authoring.sources.assertions import from_shorthand
from gitork.authoring.sources.promptfoo import Suite, names_the_request
from gitork.cases.case import field_of
from gitork.cases.keys import plain_key
from gitork.errors import FileError
from gitork.reading.json import parse_json

Row = tuple[int, list[str]]  # the line that it starts on, and its cells

_DELIMITERS = ",;\t|"
_MOST_TITLE_ROWS = 30
_CHECK_COLUMNS = {
    "contains": "contains",
    "notcontains": "not_contains",
    "fileexists": "file_exists",
    "toolused": "tool_used",
}
_WHOLE_CELL_CHECKS = ("equals", "regex")
_OTHER_HEADINGS = {
    "prompt": ("プロンプト", "入力", "質問", "依頼"),
    "must": ("criteria", "requirements", "条件", "要件", "評価基準"),
    "expected_output": ("answer", "expectedanswer", "期待する出力", "期待される出力", "期待値"),
}
_TRUTH = dict.fromkeys(("true", "yes", "1", "はい"), True)
_TRUTH |= dict.fromkeys(("false", "no", "0", "いいえ"), False)
_BULLET = re.compile(r"^(?:[-*•]\s+|・\s*)")
_GRADING = ("must", "expected_output", "checks", "dimensions", "should_trigger")


def read_spreadsheet(text: str, file: Path, suite: Suite) -> list[Candidate]:
    csv.field_size_limit(min(sys.maxsize, 2**31 - 1))
    delimiter, heading_line, headings = _find_headings(text, file)
    found = []
    for line, cells in _rows(text, delimiter, file):
        if line <= heading_line or cells[: len(headings)] == headings:
            continue
        named = [(heading, cell) for heading, cell in zip(headings, cells, strict=False) if cell]
        if any(cells[len(headings) :]):
            fault = f"it has more cells than headings; quote any text with {delimiter!r} in it"
            found.append(Candidate(file, line, fault=fault))
        elif any(map(_is_promptfoo_assertion, headings)):
            found += suite.candidates(_promptfoo_test(named), file, line)
        else:
            found.append(_candidate(named, file, line))
    return found


def _find_headings(text: str, file: Path) -> tuple[str, int, list[str]]:
    """The first row that names a prompt and a way to grade it. Rows above it are titles."""
    for delimiter in _DELIMITERS:
        for line, cells in islice(_rows(text, delimiter, None), _MOST_TITLE_ROWS):
            meanings = list(map(_meaning, cells))
            grades = not {*_GRADING, *_CHECK_COLUMNS, *_WHOLE_CELL_CHECKS}.isdisjoint(meanings)
            if len(cells) > 1 and (
                ("prompt" in meanings and grades) or any(map(_is_promptfoo_assertion, cells))
            ):
                return delimiter, line, cells[: max(i for i, cell in enumerate(cells) if cell) + 1]
    fix = "head one column `prompt`, and another `must`, `expected_output` or `contains`"
    raise FileError(str(file), None, "has no row of headings that gitork knows", fix)


def _rows(text: str, delimiter: str, file: Path | None) -> Iterator[Row]:
    """With a file to blame, a quote that is never closed is an error. It would swallow rows."""
    reader = csv.reader(
        io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=file is not None
    )
    line = 1
    try:
        for cells in reader:
            if any(cells := [cell.strip() for cell in cells]):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        fix = 'put the whole cell in quotes, and write each " inside it twice'
        raise FileError(
            str(file), line, f"this row's quotes do not pair up ({error})", fix
        ) from None


def _meaning(heading: str) -> str:
    """`Must 2:` means `must`."""
    key = plain_key(heading).rstrip(":*.0123456789")
    other = next((name for name, keys in _OTHER_HEADINGS.items() if key in keys), None)
    return field_of(key) or other or ("prompt" if names_the_request(key) else key)


def _is_promptfoo_assertion(heading: str) -> bool:
    return unicodedata.normalize("NFKC", heading).lower().startswith("__expected")


def _promptfoo_test(cells: list[tuple[str, str]]) -> dict[str, object]:
    special = {h[2:].lower(): cell for h, cell in cells if h.startswith("__")}
    options = {key: special.pop(key) for key in ("prefix", "suffix") if key in special}
    return {key: cell for key, cell in special.items() if not key.startswith("expected")} | {
        "vars": {heading: cell for heading, cell in cells if not heading.startswith("__")},
        "assert": [from_shorthand(cell) for h, cell in cells if _is_promptfoo_assertion(h)],
        "options": options,
    }


def _candidate(cells: list[tuple[str, str]], file: Path, line: int) -> Candidate:
    candidate = Candidate(file, line)
    headings: dict[str, str] = {}
    for heading, cell in cells:
        meaning, column = _meaning(heading), f"the column {heading}"
        if meaning in ("must", "files", "dimensions"):
            for item in _items(cell):
                candidate.add(meaning, _BULLET.sub("", item))
        elif meaning in _CHECK_COLUMNS:
            for item in _items(cell):
                candidate.add_check(column, {"type": _CHECK_COLUMNS[meaning], "value": item})
        elif meaning in _WHOLE_CELL_CHECKS:
            candidate.add_check(column, {"type": meaning, "value": cell})
        elif meaning == "checks":
            _add_written_checks(candidate, cell, column)
        elif not heading:
            candidate.lose("a cell under no heading")
        elif (key := meaning if field_of(meaning) else heading) in headings:
            candidate.fault = f'"{headings[key]}" and "{heading}" both give the {key}; keep one'
        else:
            truth = _TRUTH.get(plain_key(cell), cell) if key == "should_trigger" else cell
            candidate.fields[key], headings[key] = truth, heading
    return candidate


def _add_written_checks(candidate: Candidate, cell: str, column: str) -> None:
    try:
        checks = listed(parse_json(cell, column))
    except FileError:
        checks = [None]
    for check in checks:
        if isinstance(check, dict):
            candidate.add_check(column, check)
        else:
            candidate.lose(f"{column} (it should hold checks as JSON)")


def _items(cell: str) -> list[str]:
    return [line.strip() for line in cell.split("\n") if line.strip()]
