"""Conditions on a tool call's arguments: for each dotted path, a type, a pattern or values."""

import json
import re
import unicodedata
from collections.abc import Mapping
from typing import Any

from gitork.cases.patterns import is_found, require_pattern

MISSING = object()

_TYPES = {
    "string": (str,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
}
_PATTERN = re.compile(r"/(?P<body>.+)/(?P<flags>[is]{0,2})", re.DOTALL)


def require_conditions(conditions: object) -> None:
    if not isinstance(conditions, Mapping):
        raise ValueError('this should be an object such as {"priority": ["low", "high"]}')
    for path, wanted in conditions.items():
        values = wanted if isinstance(wanted, list) else [wanted]
        if not values or any(isinstance(each, dict | list) for each in values):
            raise ValueError(
                f"{path} should have a type's name, a /pattern/, a value or a list of values; "
                f"name a part of it as {path}.PART"
            )
        if pattern := _pattern_in(wanted):
            require_pattern(pattern)


def fit(arguments: object, conditions: Mapping[str, Any]) -> bool:
    return all(_fits(value_at(arguments, path), wanted) for path, wanted in conditions.items())


def value_at(arguments: object, path: str) -> object:
    """MISSING if there is none. A number in the path is a place in a list."""
    value = arguments
    for key in path.split("."):
        if isinstance(value, list):
            value = {str(index): each for index, each in enumerate(value)}
        if not (isinstance(value, dict) and key in value):
            return MISSING
        value = value[key]
    return value


def as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _fits(value: object, wanted: object) -> bool:
    if value is MISSING:
        return False
    if isinstance(wanted, str) and wanted in _TYPES:
        return type(value) in _TYPES[wanted]
    if pattern := _pattern_in(wanted):
        return is_found(pattern, as_text(value), ignore_case=False)
    return _plain(value) in map(_plain, wanted if isinstance(wanted, list) else [wanted])


def _plain(value: object) -> str:
    """A model without a schema may send 7, 7.0 or "7"."""
    is_whole = isinstance(value, float) and value.is_integer()
    return f"{value:.0f}" if is_whole else unicodedata.normalize("NFC", as_text(value))


def _pattern_in(wanted: object) -> str | None:
    if not (isinstance(wanted, str) and (found := _PATTERN.fullmatch(wanted))):
        return None
    return f"(?{found['flags']}){found['body']}" if found["flags"] else found["body"]
