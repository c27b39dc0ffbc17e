"""The items of a JSON, JSON Lines or YAML file, each with the line that it is on."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gitork.authoring.candidate import listed
from gitork.authoring.sources.yaml_files import line_of, parse_yaml
from gitork.errors import FileError
from gitork.reading.json import item_lines, parse_json

_WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")
TABLES = (".csv", ".tsv", ".txt")
_LINES = (".jsonl", ".ndjson")
_YAML = (".yaml", ".yml")


@dataclass(frozen=True)
class Item:
    """A case or a promptfoo test as a file has it, or why there is none in its place."""

    file: Path
    line: int | None
    value: Any = None
    document: Any = None  # which its `$ref`s point into
    with_files: bool = False  # whether a `file://` anywhere in it stands for the file's content
    fault: str | None = None


def suffix_of(file: Path) -> str:
    suffix = file.suffix.lower()
    if suffix in _WORKBOOKS:
        raise FileError(str(file), None, "is a workbook", "save the sheet as CSV UTF-8")
    if suffix not in (*TABLES, *_LINES, *_YAML, ".json"):
        raise FileError(str(file), None, "should be a .json, .jsonl, .csv, .tsv or .yaml file")
    return suffix


def is_lines(text: str, file: Path) -> bool:
    return file.suffix.lower() in _LINES and not text.lstrip().startswith("[")


def parse(text: str, file: Path) -> Any:
    return parse_yaml(text, file) if file.suffix.lower() in _YAML else parse_json(text, str(file))


def items_in_document(
    text: str, file: Path, document: Any, key: str | None, *, with_files: bool = True
) -> list[Item]:
    values = document[key] if key else document
    if not (key or isinstance(values, list) or is_test(values)):
        raise FileError(str(file), None, "has no list of cases under evals, testCases or tests")
    if file.suffix.lower() not in _YAML and isinstance(values, list):
        lines: list[int | None] = [*item_lines(text, (key,) if key else ())]
    else:
        lines = list(map(line_of, listed(values)))
    placed = zip(lines, listed(values), strict=True)
    return [Item(file, line, value, document, with_files) for line, value in placed]


def items_in_lines(text: str, file: Path, *, with_files: bool = True) -> list[Item]:
    items = []
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                value = parse_json(line, str(file), number)
                items.append(Item(file, number, value, with_files=with_files))
            except FileError as error:
                items.append(Item(file, number, fault=error.problem))
    return items


def is_test(item: object) -> bool:
    """Whether it has the shape of a promptfoo test."""
    return isinstance(item, Mapping) and not {"vars", "assert"}.isdisjoint(item)
