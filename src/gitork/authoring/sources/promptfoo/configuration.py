"""A promptfoo configuration: its settings, its tests and its scenarios."""

from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from gitork.authoring.candidate import Unportable, listed, mapping
from gitork.authoring.sources.items import (
    TABLES,
    Item,
    is_lines,
    items_in_document,
    items_in_lines,
    parse,
    suffix_of,
)
from gitork.authoring.sources.promptfoo.files import Files, is_code, is_reference
from gitork.authoring.sources.promptfoo.filters import FILTERS
from gitork.authoring.sources.promptfoo.prompts import read_prompts
from gitork.authoring.sources.promptfoo.providers import read_providers
from gitork.authoring.sources.promptfoo.suite import Suite
from gitork.authoring.sources.spreadsheet import read_tests_in_sheet
from gitork.authoring.sources.yaml_files import line_of
from gitork.cases.practice import list_key
from gitork.errors import OrkError
from gitork.size_limits import CASES

_SWITCHES = (
    "PROMPTFOO_DISABLE_TEMPLATING",
    "PROMPTFOO_DISABLE_VAR_EXPANSION",
    "PROMPTFOO_DISABLE_JSON_AUTOESCAPE",
    "PROMPTFOO_PROMPT_SEPARATOR",
)


def is_configuration(document: object) -> bool:
    if not isinstance(document, Mapping):
        return False
    return (
        "tests" in document or "scenarios" in document or {"prompts", "defaultTest"} <= {*document}
    )


def read_suite(configuration: Mapping[str, Any], files: Files) -> Suite:
    """Refuses a configuration whose every test may be other than it is written."""
    if configuration.get("extensions"):
        raise Unportable("its extensions are code that can change any test")
    if own := FILTERS.keys() & mapping(configuration.get("nunjucksFilters"), "nunjucksFilters"):
        raise Unportable(f"its own filter {min(own)} is code that can change any test")
    if switches := mapping(configuration.get("env"), "env").keys() & set(_SWITCHES):
        raise Unportable(f"it sets {min(switches)}, which changes how its tests are read")
    files.base = str(configuration.get("basePath") or "")
    defaults = files.written_out(configuration.get("defaultTest"), configuration)
    if is_reference(defaults):
        defaults = files.content(defaults)
    prompts = read_prompts(files.written_out(configuration.get("prompts"), configuration), files)
    providers = read_providers(
        configuration.get("providers") or configuration.get("targets"), files
    )
    return Suite(files, prompts, mapping(defaults, "defaultTest"), providers)


def read_tests(text: str, file: Path, configuration: Mapping[str, Any], suite: Suite) -> list[Item]:
    items = list(islice(_tests(text, file, configuration, suite), CASES + 1))
    if len(items) > CASES:
        raise Unportable(f"stands for more than the limit of {CASES:,} cases")
    return items


def _tests(text: str, file: Path, configuration: Mapping[str, Any], suite: Suite) -> Iterator[Item]:
    scenarios = _scenarios_in(configuration, suite.files)
    if tests := configuration.get("tests"):
        for item in items_in_document(text, file, configuration, "tests", with_files=False):
            yield from _tests_behind(item, suite, is_alone=not isinstance(tests, list))
    elif suite.defaults and not scenarios:
        yield Item(file, line_of(suite.defaults), {"vars": {}})
    for home, scenario in scenarios:
        yield from _tests_in_scenario(mapping(scenario, "a scenario"), home, suite)


def _tests_behind(item: Item, suite: Suite, *, is_alone: bool = False) -> Iterator[Item]:
    """The item itself, or the tests in the files that it names. `is_alone` if it is in no list."""
    files = suite.files
    try:
        value = item.value
        if isinstance(value, Mapping) and "$ref" in value:
            value = files.written_out(value, item.document)
        if isinstance(value, Mapping) and isinstance(value.get("path"), str):
            value = value["path"]
        if not isinstance(value, str):
            yield from (Item(item.file, item.line, each, item.document) for each in listed(value))
            return
        if is_code(value):
            raise Unportable(f"the tests in {files.relative(value)} are made by code")
        references = files.matches(value)
    except OrkError as error:
        yield Item(item.file, item.line, fault=error.message)
        return
    for reference in references:
        try:
            # promptfoo reads a lone JSON file of tests by another route, which loads no files.
            is_lone_json = is_alone and "*" not in value and value.endswith((".json", ".jsonl"))
            yield from _tests_in_file(reference, suite, with_files=not is_lone_json)
        except OrkError as error:
            yield Item(item.file, item.line, fault=error.message)


def _tests_in_file(reference: str, suite: Suite, *, with_files: bool) -> list[Item]:
    file = suite.files.path(reference)
    suffix, text = suffix_of(file), suite.files.text(reference)
    if suffix in TABLES:
        rows = read_tests_in_sheet(text, file, suite)
        return [Item(file, row.line, row.fields, fault=row.fault) for row in rows]
    if is_lines(text, file):
        return items_in_lines(text, file, with_files=with_files)
    document = parse(text, file)
    return items_in_document(text, file, document, list_key(document), with_files=with_files)


def _tests_in_scenario(scenario: Mapping[str, Any], file: Path, suite: Suite) -> Iterator[Item]:
    line = line_of(scenario)
    inline = [Item(file, line_of(each) or line, each) for each in listed(scenario.get("tests"))]
    items = [each for item in inline for each in _tests_behind(item, suite)]
    for item in items or [Item(file, line, {})]:
        if item.fault:
            yield item
            continue
        for shared in listed(scenario.get("config")):
            try:
                test = mapping(
                    suite.files.written_out(item.value, item.document, with_files=item.with_files),
                    "a test",
                )
                test["vars"] = suite.variables_of(test, item.file)
                merged = _in_scenario(test, mapping(shared, "a scenario's config"))
            except OrkError as error:
                yield Item(item.file, item.line, fault=error.message)
            else:
                yield Item(item.file, item.line, merged)


def _scenarios_in(configuration: Mapping[str, Any], files: Files) -> list[tuple[Path, Any]]:
    """Each with the file that holds it."""
    written = files.written_out(configuration.get("scenarios"), configuration)
    found = []
    for each in listed(written):
        if is_reference(each):
            for file in files.matches(each):
                found += [(files.path(file), item) for item in listed(files.content(file))]
        else:
            found.append((files.source, each))
    return found


def _in_scenario(test: Mapping[str, Any], shared: Mapping[str, Any]) -> dict[str, Any]:
    """A test under one entry of its scenario's `config`."""
    merged = {**shared, **test}
    for key in ("vars", "options", "metadata"):
        merged[key] = mapping(shared.get(key), key) | mapping(test.get(key), key)
    merged["assert"] = listed(shared.get("assert")) + listed(test.get("assert"))
    return merged
