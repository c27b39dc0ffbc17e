"""Mock MCP tools, as a case or a holdout's file of them gives them."""

import json
import re
from typing import Any

from pydantic import Field, JsonValue, ValidationError, field_validator, model_validator

from gitork.cases.arguments import MISSING, as_text, fit, require_conditions, value_at
from gitork.cases.keys import respelt
from gitork.cases.script import Part
from gitork.errors import FileError
from gitork.reading.json import describe_invalid, parse_json
from gitork.size_limits import CASE_BYTES, require_size
from gitork.text import decode

_NAME = re.compile(r"mcp__[A-Za-z0-9-]+(?:_[A-Za-z0-9-]+)*__[A-Za-z0-9_-]+")
_ARGUMENT = re.compile(r"\{\{\s*input\.([^{}\s]+)\s*\}\}")
_ANY_ARGUMENTS: dict[str, Any] = {"type": "object", "additionalProperties": True}
_NO_RESULT = "This tool has no result for these arguments."


class MockResult(Part):
    """What a mock tool gives to a call whose arguments fit `when`."""

    result: str
    when: dict[str, JsonValue] = Field(default_factory=dict)
    error: bool = False

    @field_validator("result", mode="before")
    @classmethod
    def _as_text(cls, value: Any) -> str:
        return as_text(value)

    @field_validator("when")
    @classmethod
    def _can_be_tested(cls, conditions: dict[str, JsonValue]) -> dict[str, JsonValue]:
        require_conditions(conditions)
        return conditions


class Mock(Part):
    """A tool that answers each call with the first of its results that fits."""

    name: str
    description: str = ""
    input_schema: dict[str, Any] = _ANY_ARGUMENTS
    results: tuple[MockResult, ...]

    def result_for(self, arguments: dict[str, Any]) -> tuple[str, bool]:
        """The text, and whether it is an error."""

        def argument(found: re.Match[str]) -> str:
            value = value_at(arguments, found[1])
            return "" if value is MISSING else as_text(value)

        for each in self.results:
            if fit(arguments, each.when):
                return _ARGUMENT.sub(argument, each.result), each.error
        return _NO_RESULT, True

    @model_validator(mode="before")
    @classmethod
    def _with_one_result(cls, raw: Any) -> Any:
        fields = respelt(raw, [*cls.model_fields, *MockResult.model_fields])
        if not isinstance(fields, dict) or "results" in fields:
            return fields
        if "result" not in fields:
            raise ValueError('this needs a "result", which may be any JSON, or a list of "results"')
        only = {key: fields.pop(key) for key in MockResult.model_fields if key in fields}
        return fields | {"results": [only]}

    @field_validator("input_schema")
    @classmethod
    def _is_for_an_object(cls, schema: dict[str, Any]) -> dict[str, Any]:
        if schema.get("type", "object") != "object":
            raise ValueError('its "type" should be "object"')
        return {"type": "object"} | schema

    @field_validator("results")
    @classmethod
    def _all_reachable(cls, results: tuple[MockResult, ...]) -> tuple[MockResult, ...]:
        if not results:
            raise ValueError("there should be at least one")
        if not all(each.when for each in results[:-1]):
            raise ValueError('only the last may lack "when", since the first that fits is given')
        return results


def read_mocks(value: object) -> tuple[Mock, ...]:
    """From an object that has, under each tool's name, its text, its results or all about it."""
    if not isinstance(value, dict):
        raise ValueError('this should be an object such as {"mcp__desk__list": "Two tickets."}')
    return tuple(_read_mock(name, value[name]) for name in sorted(value))


def read_mock_file(data: bytes, path: str) -> tuple[Mock, ...]:
    require_size(len(data), CASE_BYTES, path)
    try:
        value = parse_json(decode(data, path), path)
        json.dumps(value, ensure_ascii=False).encode()
        return read_mocks(value)
    except UnicodeEncodeError:
        raise FileError(path, None, "has half of a \\u surrogate pair") from None
    except ValueError as error:
        raise FileError(path, None, str(error)) from None


def _read_mock(name: str, given: object) -> Mock:
    if not _NAME.fullmatch(name):
        raise ValueError(f"{name} should be named as a skill calls it: mcp__SERVER__TOOL")
    if not isinstance(given, dict):
        given = {"results" if isinstance(given, list) else "result": given}
    try:
        return Mock.model_validate(given | {"name": name})
    except ValidationError as error:
        raise ValueError(f"{name}: {describe_invalid(error)}") from None
