"""Reading and writing the JSON formats that pydantic models define."""

import hashlib
import json
import re
from collections.abc import Iterator, ValuesView
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from gitork.errors import FileError
from gitork.size_limits import NESTING, too_deep
from gitork.text import decode

_NO_SEPARATOR = re.compile(r"[^\s,:]")


class Stored(BaseModel):
    """The base of every stored format.

    Keys that this version does not know are kept, so rewriting a file loses nothing.
    """

    model_config = ConfigDict(
        frozen=True,
        extra="allow",
        allow_inf_nan=False,
        validate_by_name=True,
        serialize_by_alias=True,
        defer_build=True,
    )

    def to_bytes(self) -> bytes:
        return self.model_dump_json(indent=2).encode() + b"\n"


Model = TypeVar("Model", bound=BaseModel)


def read_model(model: type[Model], data: bytes, path: str) -> Model:
    text = decode(data, path)
    try:
        return model.model_validate(parse_json(text, path))
    except ValidationError as error:
        line = _line_of(text, error.errors()[0]["loc"])
        raise FileError(path, line, describe_invalid(error)) from None


def parse_json(text: str, path: str, first_line: int = 1) -> Any:
    """Parses JSON from a user's file. It refuses a repeated key, and errors name their line."""

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for key, value in pairs:
            if key in values:
                line = first_line + text.count("\n", 0, max(text.rfind(f'"{key}"'), 0))
                raise FileError(path, line, f'"{key}" is given twice')
            values[key] = value
        return values

    try:
        parsed = json.loads(text, object_pairs_hook=without_repeats)
    except json.JSONDecodeError as error:
        problem = f"this is not JSON ({error.msg.removesuffix(' at')} at column {error.colno})"
        raise FileError(path, first_line + error.lineno - 1, problem) from None
    except RecursionError:
        raise too_deep(path, first_line) from None
    except ValueError:
        raise FileError(path, first_line, "has a number with thousands of digits") from None
    if text.count("[") + text.count("{") > NESTING and _is_too_deep(parsed):
        raise too_deep(path, first_line)
    return parsed


def _is_too_deep(value: object) -> bool:
    level = [value]
    for _ in range(NESTING):
        inside = (each.values() if isinstance(each, dict) else each for each in level)
        level = [item for items in inside if isinstance(items, list | ValuesView) for item in items]
    return bool(level)


def describe_invalid(error: ValidationError) -> str:
    first = error.errors()[0]
    place = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in first["loc"])
    problem = first["msg"].removeprefix("Value error, ").replace("Input should", "should")
    if first["type"] == "model_type":
        problem = "should be a JSON object"
    elif first["type"] == "missing":
        problem = "is missing"
    return f"{place.lstrip('.')}: {problem}" if place else problem


def item_lines(text: str, location: tuple[int | str, ...]) -> list[int]:
    """The line on which each item starts, of the JSON array at a path of keys and indexes."""
    lines, line, counted = [], 1, 0
    for _, position in _members(text, _position_of(text, location)):
        line, counted = line + text.count("\n", counted, position), position
        lines.append(line)
    return lines


def span_of(text: str, location: tuple[int | str, ...]) -> tuple[int, int]:
    """Where the value at a path of keys and indexes starts and ends."""
    start = _position_of(text, location)
    return start, json.JSONDecoder().raw_decode(text, start)[1]


def _line_of(text: str, location: tuple[int | str, ...]) -> int:
    return text.count("\n", 0, _position_of(text, location)) + 1


def _position_of(text: str, location: tuple[int | str, ...]) -> int:
    """Where the value at a path of keys and indexes starts, or the nearest one above it."""
    start = _past_separators(text, 0)
    for wanted in location:
        start = next((at for key, at in _members(text, start) if key == wanted), start)
    return start


def _members(text: str, start: int) -> Iterator[tuple[int | str, int]]:
    """The keys or indexes of the value at `start`, and where their values are."""
    if text[start] not in "[{":
        return
    decoder, position, index = json.JSONDecoder(), _past_separators(text, start + 1), 0
    while text[position] not in "]}":
        key: int | str = index
        if text[start] == "{":
            key, end = decoder.raw_decode(text, position)
            position = _past_separators(text, end)
        yield key, position
        position, index = _past_separators(text, decoder.raw_decode(text, position)[1]), index + 1


def _past_separators(text: str, position: int) -> int:
    found = _NO_SEPARATOR.search(text, position)
    return found.start() if found else len(text)


def sha256(data: bytes) -> str:
    return "sha256:" + hashlib.sha256(data).hexdigest()


def digest(value: object) -> str:
    """A hash of JSON data that key order and spacing do not change."""
    return sha256(json.dumps(value, sort_keys=True, separators=(",", ":")).encode())
