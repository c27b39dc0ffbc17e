"""From a path to candidates, whichever format it is in."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gitork.authoring.candidate import Candidate, Unportable, mapping
from gitork.authoring.sources.items import (
    TABLES,
    Item,
    is_lines,
    is_test,
    items_in_document,
    items_in_lines,
    parse,
    suffix_of,
)
from gitork.authoring.sources.plugin_eval import CASE_FILES, read_plugin_evals
from gitork.authoring.sources.promptfoo.configuration import (
    is_configuration,
    read_suite,
    read_tests,
)
from gitork.authoring.sources.promptfoo.files import Files
from gitork.authoring.sources.promptfoo.suite import Suite
from gitork.authoring.sources.references import Reach
from gitork.authoring.sources.spreadsheet import read_spreadsheet
from gitork.authoring.sources.written_cases import read_written_case
from gitork.cases.case import field_of
from gitork.cases.practice import list_key
from gitork.errors import FileError, OrkError
from gitork.files import read_text


def read_candidates(
    source: Path, skill_name: str = "", reach: Reach | None = None
) -> list[Candidate]:
    """`skill_name` is what an agent calls the skill that the cases are for."""
    reach = reach or Reach()
    if source.is_dir() or (source.name in CASE_FILES and source.is_file()):
        found = read_plugin_evals(source if source.is_dir() else source.parent, skill_name, reach)
        fix = "name a file, or a folder whose cases each have a prompt.md or a case.yaml"
    else:
        found, fix = _read_file(source, Files(source, reach)), None
    if not found:
        raise FileError(str(source), None, "has no cases", fix)
    return found


def _read_file(file: Path, files: Files) -> list[Candidate]:
    suffix, suite = suffix_of(file), Suite(files)
    text = read_text(file)
    if suffix in TABLES:
        return read_spreadsheet(text, file, suite)
    if is_lines(text, file):
        return _candidates(items_in_lines(text, file), suite)
    document = parse(text, file)
    if key := list_key(document):
        items = items_in_document(text, file, document, key)
        return _candidates(items, suite) + _other_lists(document, key, file)
    if is_configuration(document):
        try:
            suite = read_suite(document, files)
            items = read_tests(text, file, document, suite)
        except Unportable as error:
            raise FileError(str(file), None, error.message) from None
        return _candidates(items, suite) + _other_lists(document, "tests", file)
    return _candidates(items_in_document(text, file, document, None), suite)


def _candidates(items: list[Item], suite: Suite) -> list[Candidate]:
    return [candidate for item in items for candidate in _candidates_of(item, suite)]


def _candidates_of(item: Item, suite: Suite) -> list[Candidate]:
    if item.fault or not isinstance(item.value, Mapping):
        fault = item.fault or "a case should be an object with a prompt"
        return [Candidate(item.file, item.line, fault=fault)]
    has_prompt = "prompt" in map(field_of, item.value)
    if not suite.prompts and (has_prompt or not is_test(item.value)):
        candidate = read_written_case(item.value, item.file, item.line)
        candidate.lose_keys("defaultTest's", suite.defaults, ("description",))
        return [candidate]
    try:
        test = mapping(
            suite.files.written_out(item.value, item.document, with_files=item.with_files), "a test"
        )
    except OrkError as error:
        return [Candidate(item.file, item.line, fault=error.message)]
    return suite.candidates(test, item.file, item.line)


def _other_lists(document: Mapping[str, Any], key: str, file: Path) -> list[Candidate]:
    """Cases under a second key, such as a trigger set, are counted though they are not read."""
    fault = 'only the cases under "{}" are read; import those under "{}" from their own file'
    return [
        Candidate(file, None, fault=fault.format(key, other))
        for other, items in document.items()
        if other != key and isinstance(items, list)
        for item in items
        if isinstance(item, Mapping) and (is_test(item) or "prompt" in map(field_of, item))
    ]
