"""CSV, as spreadsheets save it: a row a case, under a row of headings."""

import csv
import io
import re
import sys
from collections.abc import Callable, Iterator
from itertools import islice, zip_longest
from pathlib import Path
from typing import NamedTuple

from gitork.authoring.candidate import Candidate, listed
from gitork.authoring.sources.promptfoo.rows import as_test, is_assertion_heading
from gitork.authoring.sources.promptfoo.suite import Suite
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
_JSON_COLUMNS = ("earlier_messages", "later_messages", "scripted_answers", "mock_tools")
_WHOLE_CELL_CHECKS = ("equals", "regex")
_OTHER_HEADINGS = {
    "prompt": ("input", "question", "request", "message", "プロンプト", "入力", "質問", "依頼"),
    "must": ("criteria", "requirements", "条件", "要件", "評価基準"),
    "expected_output": ("answer", "expectedanswer", "期待する出力", "期待される出力", "期待値"),
}
_TRUTH = dict.fromkeys(("true", "yes", "1", "はい"), True)
_TRUTH |= dict.fromkeys(("false", "no", "0", "いいえ"), False)
_BULLET = re.compile(r"^(?:[-*•]\s+|・\s*)")
_GRADING = ("must", "expected_output", "checks", "dimensions", "should_trigger")


class _Headings(NamedTuple):
    """A sheet's row of headings, and the delimiter with which it was found."""

    delimiter: str
    line: int
    cells: list[str]


def read_spreadsheet(text: str, file: Path, suite: Suite) -> list[Candidate]:
    """A sheet by itself: of cases, or of promptfoo tests if it has an `__expected` column."""
    if not (headings := _find_headings(text, _heads_cases)):
        fix = (
            "head one column `prompt`, and another `must`, `expected_output` or `contains`; "
            "for a sheet of promptfoo variables, import the configuration that names it"
        )
        raise FileError(str(file), None, "has no row of headings that gitork knows", fix)
    if not any(map(is_assertion_heading, headings.cells)):
        return _read_rows(text, file, headings, _fill_case)
    found = []
    for row in _read_rows(text, file, headings, _fill_test):
        found += [row] if row.fault else suite.candidates(row.fields, file, row.line)
    return found


def read_tests_in_sheet(text: str, file: Path, suite: Suite) -> list[Candidate]:
    """A sheet that a configuration names. Each row's `fields` are a promptfoo test, as typed."""
    names = suite.names_in_prompts | {"prompt"}

    def heads_tests(cells: list[str]) -> bool:
        return not names.isdisjoint(cells) or any(map(is_assertion_heading, cells))

    if not (headings := _find_headings(text, heads_tests) or _find_headings(text, any)):
        raise FileError(str(file), None, "is empty")
    return _read_rows(text, file, headings, _fill_test, exact=True)


def _read_rows(
    text: str,
    file: Path,
    headings: _Headings,
    fill: Callable[[Candidate, list[tuple[str, str]]], None],
    *,
    exact: bool = False,
) -> list[Candidate]:
    found, width = [], len(headings.cells)
    for line, cells in _rows(text, headings.delimiter, file, exact=exact):
        if line <= headings.line or cells[:width] == headings.cells:
            continue
        found.append(candidate := Candidate(file, line))
        if any(cell.strip() for cell in cells[width:]):
            fix = f"quote any text with {headings.delimiter!r} in it"
            candidate.leave_out(f"it has more cells than headings; {fix}")
            continue
        with candidate.reading():
            fill(candidate, list(zip_longest(headings.cells, cells[:width], fillvalue="")))
    return found


def _find_headings(text: str, are_headings: Callable[[list[str]], bool]) -> _Headings | None:
    """Rows above the headings are titles."""
    for delimiter in _DELIMITERS:
        for line, cells in islice(_rows(text, delimiter, None), _MOST_TITLE_ROWS):
            if are_headings(cells):
                last = max(at for at, cell in enumerate(cells) if cell)
                return _Headings(delimiter, line, cells[: last + 1])
    return None


def _heads_cases(cells: list[str]) -> bool:
    """Whether they name a prompt and a way to grade it."""
    meanings = list(map(_meaning, cells))
    grades = not {*_GRADING, *_CHECK_COLUMNS, *_WHOLE_CELL_CHECKS}.isdisjoint(meanings)
    asserts = len(cells) > 1 and any(map(is_assertion_heading, cells))
    return ("prompt" in meanings and grades) or asserts


def _rows(text: str, delimiter: str, file: Path | None, *, exact: bool = False) -> Iterator[Row]:
    """With a file to blame, a quote that is never closed is an error. It would swallow rows."""
    csv.field_size_limit(min(sys.maxsize, 2**31 - 1))
    reader = csv.reader(
        io.StringIO(text), delimiter=delimiter, skipinitialspace=not exact, strict=file is not None
    )
    line = 1
    try:
        for cells in reader:
            if any(stripped := [cell.strip() for cell in cells]):
                yield line, cells if exact else stripped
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
    return field_of(key) or other or key


def _fill_test(candidate: Candidate, cells: list[tuple[str, str]]) -> None:
    candidate.fields = as_test(cells)


def _fill_case(candidate: Candidate, cells: list[tuple[str, str]]) -> None:
    headings: dict[str, str] = {}
    for heading, cell in cells:
        if not cell:
            continue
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
        elif meaning in _JSON_COLUMNS and cell.lstrip().startswith(("[", "{")):
            with candidate.reading(column):
                candidate.fields[meaning] = parse_json(cell, column)
        elif not heading:
            candidate.lose("a cell under no heading")
        elif (key := meaning if field_of(meaning) else heading) in headings:
            candidate.leave_out(f'"{headings[key]}" and "{heading}" both give the {key}; keep one')
        else:
            truth = _TRUTH.get(plain_key(cell), cell) if key == "should_trigger" else cell
            candidate.fields[key], headings[key] = truth, heading


def _add_written_checks(candidate: Candidate, cell: str, column: str) -> None:
    try:
        checks = listed(parse_json(cell, column))
    except FileError:
        checks = [None]
    for check in checks:
        if isinstance(check, dict):
            candidate.add_check(column, check)
        else:
            candidate.leave_out(f"{column} should hold checks as JSON")


def _items(cell: str) -> list[str]:
    return [line.strip() for line in cell.split("\n") if line.strip()]
