"""The filters and operators that a template may use, each with its meaning in Nunjucks."""

import json
import operator
from collections.abc import Callable
from typing import Any

from jinja2 import Undefined

from gitork.authoring.candidate import Unportable
from gitork.authoring.sources.promptfoo.javascript import (
    is_number,
    is_truthy,
    loaded,
    printed,
    stringified,
)
from gitork.size_limits import CASE_BYTES, MEGABYTE

_ORDERINGS = {"gt": operator.gt, "gteq": operator.ge, "lt": operator.lt, "lteq": operator.le}


def not_rendered(what: str) -> Unportable:
    return Unportable(f"it uses {what}, which gitork does not render as promptfoo does")


def require_small(size: int) -> None:
    if size > CASE_BYTES:
        raise Unportable(f"it is larger than the limit of {CASE_BYTES // MEGABYTE} MB")


def _value(value: Any) -> Any:
    return None if isinstance(value, Undefined) else value


def output(value: Any) -> str:
    return printed(_value(value))


def _is_true(value: Any) -> bool:
    return is_truthy(_value(value))


def _text(value: Any) -> str:
    """What a filter for text was given. Nunjucks fails on a number or a list."""
    if _value(value) is None or value is False:
        return ""
    if not isinstance(value, str):
        raise TypeError
    return printed(value)


def _list(value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise TypeError
    return value


def length(value: Any) -> int:
    if isinstance(value, list | dict):
        return len(value)
    return len(_text(value).encode("utf-16-le", "surrogatepass")) // 2


def _default(value: Any, other: Any, if_false: Any = False) -> Any:
    is_missing = not _is_true(value) if _is_true(if_false) else isinstance(value, Undefined)
    return other if is_missing else value


def _dump(value: Any, indent: int = 0) -> str | Undefined:
    return value if isinstance(value, Undefined) else stringified(value, min(int(indent), 10))


def _join(items: Any, between: Any = "") -> str:
    require_small(len(_list(items)) * len(_text(between)))
    return _text(between).join(map(output, items))


def _replace(text: Any, old: Any, new: Any) -> str:
    if not (isinstance(text, str) and isinstance(old, str) and isinstance(new, str) and old):
        raise TypeError
    require_small(text.count(old) * len(new))
    return printed(text).replace(old, new)


def _indent(text: Any, width: int = 4, first_too: Any = False) -> str:
    require_small(int(width))
    margin = " " * (int(width) or 4)
    indented = _replace(_text(text), "\n", f"\n{margin}")
    return margin + indented if indented and _is_true(first_too) else indented


def _capitalize(text: Any) -> str:
    lower = _text(text).lower()
    return lower[:1].upper() + lower[1:]


def _concatenated(*values: Any) -> str:
    if any(_value(each) is None for each in values):
        raise Unportable("it joins a text to a variable that has no value")
    return "".join(map(printed, values))


def _added(left: Any, right: Any) -> Any:
    both_text = isinstance(left, str) and isinstance(right, str)
    if not (both_text or (is_number(left) and is_number(right))):
        raise not_rendered("`+` on different kinds of value")
    return _concatenated(left, right) if both_text else left + right


def _compared(left: Any, how: str, right: Any) -> bool:
    left, right = _value(left), _value(right)
    if how in ("in", "notin"):
        if isinstance(right, list):
            found = any(_kind(left) == _kind(each) and _equal(left, each) for each in right)
        elif isinstance(right, str | dict) and left is not None:
            found = printed(left) in right
        else:
            raise TypeError
        return found if how == "in" else not found
    if how in ("eq", "ne"):
        return _equal(left, right) == (how == "eq")
    if not (is_number(left) and is_number(right)):
        raise not_rendered("`<` or `>` on anything but numbers")
    return bool(_ORDERINGS[how](left, right))


def _equal(left: Any, right: Any) -> bool:
    if left is None or right is None:
        return left is right
    if _kind(left) != _kind(right) or isinstance(left, list | dict):
        raise not_rendered("`==` on different kinds of value")
    return bool(left == right)


def _kind(value: Any) -> type:
    return float if is_number(value) else type(value)


FILTERS: dict[str, Callable[..., Any]] = {
    "capitalize": _capitalize,
    "d": _default,
    "default": _default,
    "dump": _dump,
    "first": lambda items: next(iter(_list(items)), Undefined()),
    "indent": _indent,
    "join": _join,
    "last": lambda items: next(reversed(_list(items)), Undefined()),
    "length": length,
    "load": lambda text: loaded(json.loads(_text(text))),
    "lower": lambda text: _text(text).lower(),
    "replace": _replace,
    "title": lambda text: " ".join(map(_capitalize, _text(text).split(" "))),
    "trim": lambda text: _text(text).strip(),
    "upper": lambda text: _text(text).upper(),
}
OPERATORS: dict[str, Callable[..., Any]] = {
    "is true": _is_true,
    "is false": lambda value: not _is_true(value),
    "is defined": lambda value: not isinstance(value, Undefined),
    "is undefined": lambda value: isinstance(value, Undefined),
    "and": lambda left, right: right if _is_true(left) else left,
    "or": lambda left, right: left if _is_true(left) else right,
    "compared": _compared,
    "~": _concatenated,
    "+": _added,
}
