"""Values as JavaScript holds and prints them, since that is what promptfoo asks and checks."""

import json
import re
from decimal import Decimal
from typing import Any

from gitork.authoring.candidate import Unportable
from gitork.authoring.sources.yaml_files import CAPITALISED_WORDS, Bare

_DECIMAL = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_OTHER_BASE = re.compile(r"0x[0-9a-fA-F]{1,64}|0o[0-7]{1,64}")
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d{4}-\d\d?-\d\d?([Tt]| +)\d\d?:\d\d:\d\d[\d.:+ Z-]*")
_INDEX = re.compile(r"0|[1-9][0-9]{0,8}")


class Date(str):
    """A YAML date, which promptfoo holds as an object."""


def loaded(value: Any) -> Any:
    """Parsed YAML or JSON as promptfoo has it, where a bare `1.10` is the number 1.1."""
    if isinstance(value, dict):
        indexes = sorted(filter(_INDEX.fullmatch, value), key=int)  # an object lists these first
        return {key: loaded(value[key]) for key in dict.fromkeys([*indexes, *value])}
    if isinstance(value, list):
        return list(map(loaded, value))
    if isinstance(value, Bare):
        return _scalar(str(value))
    if value is None or isinstance(value, str | int | float):
        return value
    raise Unportable("it has a YAML tag that gitork does not read")


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def is_truthy(value: object) -> bool:
    return isinstance(value, list | dict) or bool(value)


def printed(value: object) -> str:
    """As a template prints it."""
    if isinstance(value, Date):
        raise Unportable(f"promptfoo does not print the date {value} as typed; put it in quotes")
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int | float):
        return _number(value)
    if isinstance(value, list):
        return ",".join(map(printed, value))
    raise Unportable("promptfoo prints keys with values as [object Object]; add `| dump`")


def stringified(value: object, indent: int | None = None) -> str:
    """As `JSON.stringify` gives it."""
    separators = (",", ": ") if indent else (",", ":")
    return json.dumps(
        _for_json(value), ensure_ascii=False, indent=indent or None, separators=separators
    )


def _for_json(value: object) -> object:
    if isinstance(value, dict):
        return {key: _for_json(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_for_json, value))
    if is_number(value):
        text = printed(value)
        if json.dumps(number := json.loads(text)) != text:
            raise Unportable(f"JavaScript writes the number {text} in its own way")
        return number
    return printed(value) if isinstance(value, str) else value


def _scalar(text: str) -> object:
    if _DECIMAL.fullmatch(text):
        number = float(text)
        return int(number) if number.is_integer() else number
    if _OTHER_BASE.fullmatch(text):
        return int(text, 0)
    return Date(text) if _DATE.fullmatch(text) else CAPITALISED_WORDS.get(text, text)


def _number(value: float) -> str:
    if not abs(value) < 1e21 or 0 < abs(value) < 1e-6:
        raise Unportable("JavaScript writes so large or small a number in its own way")
    return format(Decimal(repr(float(value) or 0.0)), "f").removesuffix(".0")
