"""From a path to candidates, whichever format it is in."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gitork.authoring.candidate import Candidate, listed
from gitork.authoring.sources.assertions import add_assertion
from gitork.authoring.sources.plugin_eval import CASE_FILES, read_plugin_evals
from gitork.authoring.sources.promptfoo import REFERENCE, Suite, is_test
from gitork.authoring.sources.references import beside
from gitork.authoring.sources.spreadsheet import read_spreadsheet
from gitork.authoring.sources.yaml_files import line_of, parse_yaml, with_numbers
from gitork.cases.case import field_of
from gitork.cases.practice import list_key
from gitork.errors import FileError
from gitork.files import read_text
from gitork.reading.json import item_lines, parse_json

_WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")
_TABLES = (".csv", ".tsv", ".txt")
_LINES = (".jsonl", ".ndjson")
_YAML = (".yaml", ".yml")
_PROSE_KEYS = {"text", "description", "name"}


def read_candidates(source: Path) -> list[Candidate]:
    if source.is_dir() or (source.name in CASE_FILES and source.is_file()):
        found = read_plugin_evals(source if source.is_dir() else source.parent)
        fix = "name a file, or a folder whose cases each have a prompt.md or a case.yaml"
    else:
        found, fix = _read_file(source, None), None
    if not found:
        raise FileError(str(source), None, "has no cases", fix)
    return found


def _read_file(file: Path, suite: Suite | None) -> list[Candidate]:
    """`suite` is the promptfoo configuration that points to this file, if one does."""
    suffix = file.suffix.lower()
    if suffix in _WORKBOOKS:
        raise FileError(str(file), None, "is a workbook", "save the sheet as CSV UTF-8")
    if suffix not in (*_TABLES, *_LINES, *_YAML, ".json"):
        raise FileError(str(file), None, "should be a .json, .jsonl, .csv, .tsv or .yaml file")
    text = read_text(file)
    if suffix in _TABLES:
        return read_spreadsheet(text, file, suite or Suite())
    if suffix in _LINES and not text.lstrip().startswith("["):
        return _read_lines(text, file, suite or Suite())
    document = parse_yaml(text, file) if suffix in _YAML else parse_json(text, str(file))
    key, found = list_key(document), []
    if not key and not suite and isinstance(document, Mapping) and "tests" in document:
        key, suite = "tests", _suite(document, file)
        if document.get("scenarios"):
            found.append(Candidate(file, None, fault="promptfoo's scenarios are not read"))
    items = document[key] if key else document
    if not (key or isinstance(items, list) or is_test(items)):
        raise FileError(str(file), None, "has no list of cases under evals, testCases or tests")
    if suffix not in _YAML and isinstance(items, list):
        lines: list[int | None] = [*item_lines(text, (key,) if key else ())]
    else:
        lines = list(map(line_of, listed(items)))
    for item, line in zip(listed(items), lines, strict=True):
        if key == "tests" and suite and isinstance(item, str):
            found += _referenced(item, file, suite)
        else:
            found += _candidates(item, file, line, suite or Suite())
    return found + (_other_lists(document, key, file) if key else [])


def _other_lists(document: Mapping[str, Any], key: str, file: Path) -> list[Candidate]:
    """Cases under a second key, such as a trigger set, are counted though they are not read."""
    fault = f'only the cases under "{key}" are read; import those under "{{}}" from their own file'
    return [
        Candidate(file, None, fault=fault.replace("{}", other))
        for other, items in document.items()
        if other != key and isinstance(items, list)
        for item in items
        if isinstance(item, Mapping) and (is_test(item) or "prompt" in map(field_of, item))
    ]


def _read_lines(text: str, file: Path, suite: Suite) -> list[Candidate]:
    found = []
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                found += _candidates(parse_json(line, str(file), number), file, number, suite)
            except FileError as error:
                found.append(Candidate(file, number, fault=error.problem))
    return found


def _suite(configuration: Mapping[str, Any], file: Path) -> Suite:
    defaults = configuration.get("defaultTest") or {}
    if isinstance(defaults, str):
        other = beside(file, defaults.removeprefix(REFERENCE))
        defaults = parse_yaml(read_text(other), other)
    if not isinstance(defaults, Mapping):
        raise FileError(str(file), None, "defaultTest should be keys with values")
    return Suite(defaults, listed(configuration.get("prompts")))


def _referenced(reference: str, file: Path, suite: Suite) -> list[Candidate]:
    pattern = reference.removeprefix(REFERENCE)
    try:
        if "://" in pattern:
            raise FileError(reference, None, "is not a local file")
        place = beside(file, pattern)
        relative = str(place.resolve().relative_to(file.parent.resolve()))
        matches = sorted(file.parent.glob(relative)) if "*" in pattern else []
        files = [beside(file, str(each.relative_to(file.parent))) for each in matches] or [place]
        return [candidate for each in files for candidate in _read_file(each, suite)]
    except FileError as error:
        return [Candidate(file, None, fault=error.message)]


def _candidates(item: object, file: Path, line: int | None, suite: Suite) -> list[Candidate]:
    if not isinstance(item, Mapping):
        return [Candidate(file, line, fault="a case should be an object with a prompt")]
    if is_test(item) and not any(field_of(key) == "prompt" for key in item):
        return suite.candidates(item, file, line)
    # The gate reads these shapes as they are. Only typed assertions have to become checks.
    candidate = Candidate(file, line, dict(item))
    for key in [key for key in item if field_of(key) == "checks" and item[key]]:
        candidate.fields[key] = list(map(_with_numbers, listed(item[key])))
    for key in [key for key in item if key == "assert" or field_of(key) == "must"]:
        if typed := [each for each in listed(item[key]) if key == "assert" or _is_typed(each)]:
            del candidate.fields[key]
            if prose := [each for each in listed(item[key]) if each not in typed]:
                candidate.fields[key] = prose
            for assertion in typed:
                add_assertion(candidate, assertion)
    return [candidate]


def _with_numbers(check: Any) -> Any:
    """To a json check, 1 and "1" differ."""
    is_json = isinstance(check, Mapping) and str(check.get("type")).strip().lower() == "json"
    return with_numbers(check) if is_json else check


def _is_typed(item: object) -> bool:
    if not isinstance(item, Mapping) or "type" not in item or "text" in item:
        return False
    return "value" in item or _PROSE_KEYS.isdisjoint(item)
