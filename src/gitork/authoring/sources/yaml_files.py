"""YAML whose values stay as they were typed: `1.10`, `no` and `2027-01-02` are all text."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

import yaml

from gitork.errors import FileError
from gitork.reading.yaml import require_tame

_RESOLVED = {
    "merge": "<<",
    "null": "~|null|",
    "bool": "true|false|True|False",
    "bare": r"[\s\S]+",
}
# One that is too large for a float, such as 12e4567, is more likely a hash.
_JSON_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,99})(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?")
# The loader leaves these as text, since a case may well look for NULL in a reply.
CAPITALISED_WORDS = {"Null": None, "NULL": None, "TRUE": True, "FALSE": False}
_HASH_WORD = re.compile(r"[ \t]+#\S")
CUT_SHORT = "text after a #, which YAML takes for a comment unless it is in quotes"
_HOW_TO_WRITE = (
    "indent with plain spaces, put one after each key's colon, "
    "and put quotes around a value that has punctuation"
)


class Bare(str):
    """Text without quotes, which another tool may take for a number or a date."""

    is_cut_short = False  # by a comment that looks like more of it, as in `Closes #12`


class Placed(dict[str, Any]):
    """A mapping that knows where it was written."""

    line: int


class _Loader(yaml.CSafeLoader):
    """libyaml, since the pure parser refuses `{question: Why?}`, which other tools accept."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.text = text


def _placed(loader: _Loader, node: yaml.MappingNode) -> Iterator[Placed]:
    placed = Placed()
    placed.line = node.start_mark.line + 1
    yield placed
    keys = set()
    for key, _ in node.value:
        if isinstance(key, yaml.ScalarNode) and key.value != "<<":
            if key.value in keys:
                problem = f'"{key.value}" is given twice'
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            keys.add(key.value)
    values, emptied = loader.construct_mapping(node), dict[object, str]()
    for key, value in node.value:
        # In `colour: #ff0000` no text is left to bear the mark, so the key does.
        if value.value == "" and value.tag.endswith(":null") and _is_cut_short(loader, value):
            marked = Bare(key.value)
            marked.is_cut_short = True
            emptied[marked] = marked
    placed.update((emptied.get(key, str(key)), value) for key, value in values.items())


def _bare(loader: _Loader, node: yaml.ScalarNode) -> Bare:
    bare = Bare(loader.construct_scalar(node))
    if _is_cut_short(loader, node):
        bare.is_cut_short = True
    return bare


def _is_cut_short(loader: _Loader, node: yaml.Node) -> bool:
    return bool(_HASH_WORD.match(loader.text, node.end_mark.index))


def _refuse(loader: _Loader, node: yaml.Node) -> None:
    loader.construct_undefined(node)


_Loader.add_constructor("tag:yaml.org,2002:map", _placed)
for _tag in ("bare", "float", "timestamp"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", _bare)
for _tag in ("binary", "set"):  # JSON has nothing like them
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", _refuse)
for _tag, _pattern in _RESOLVED.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"(?:{_pattern})$"), None)


def parse_yaml(text: str, file: Path, first_line: int = 1) -> Any:
    require_tame(text, str(file), first_line)
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        raise _refusal(error, file, first_line) from None
    except yaml.reader.ReaderError as error:
        line = first_line + text.count("\n", 0, text.find(chr(error.character)))
        raise FileError(str(file), line, f"this is not YAML ({error.reason})") from None
    # PyYAML lets Python's own errors through for a value that does not fit its tag: `!!int x`.
    except (yaml.YAMLError, RecursionError, ValueError, LookupError, TypeError):
        raise FileError(str(file), None, "this is not YAML") from None


def _refusal(error: yaml.MarkedYAMLError, file: Path, first_line: int) -> FileError:
    line = first_line + error.problem_mark.line if error.problem_mark else None
    if error.problem == "but found another document":
        return FileError(str(file), line, "a second YAML document starts here", "delete the ---")
    is_syntax = isinstance(error, yaml.scanner.ScannerError | yaml.parser.ParserError)
    fix = _HOW_TO_WRITE if is_syntax else None
    return FileError(str(file), line, f"this is not YAML ({error.problem})", fix)


def has_text_cut_short(value: object) -> bool:
    if isinstance(value, dict):
        prose = (each for key, each in value.items() if key not in ("id", "type"))
        value = [*value, *prose]
    if isinstance(value, list):
        return any(map(has_text_cut_short, value))
    return isinstance(value, Bare) and value.is_cut_short


def with_numbers(value: Any, *, as_typed: bool = False) -> Any:
    """With `as_typed`, one that would be printed in another way, such as 3.10, stays text."""
    if isinstance(value, dict):
        return {key: with_numbers(each, as_typed=as_typed) for key, each in value.items()}
    if isinstance(value, list):
        return [with_numbers(each, as_typed=as_typed) for each in value]
    if isinstance(value, Bare) and value in CAPITALISED_WORDS and not as_typed:
        return CAPITALISED_WORDS[value]
    if not (isinstance(value, Bare) and _JSON_NUMBER.fullmatch(value)):
        return value
    number = json.loads(value)
    return value if as_typed and json.dumps(number) != value else number


def line_of(value: object) -> int | None:
    return value.line if isinstance(value, Placed) else None
