"""A test's variables: expanded, loaded from files, and filled into templates."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from itertools import product
from pathlib import Path
from typing import Any

from gitork.authoring.candidate import Unportable
from gitork.authoring.sources.promptfoo.files import Files, is_reference
from gitork.authoring.sources.promptfoo.filters import require_small
from gitork.authoring.sources.promptfoo.javascript import loaded, printed, stringified
from gitork.authoring.sources.promptfoo.templates import Templates
from gitork.size_limits import CASES

_COMPUTED = re.compile(r"package:.*|file://.*\.([cm]?[jt]s|py)(:\w+)?")
_MEDIA = re.compile(
    r"\.(pdf|jpe?g|png|gif|bmp|webp|svg|hei[cf]|avif|tiff?|mp[34g]|mpeg|webm|ogg|mov|avi|flv|wm[va]"
    r"|mkv|m4[va]|3gpp?|wav|aac|flac|aif[fc]?|opus)",
    re.IGNORECASE,
)
_PLACEHOLDER = re.compile(r"\{\{\s*(\w+)\s*\}\}", re.ASCII)
_PLACEHOLDER_ROUNDS = 5
_FIRST_NAME = re.compile(
    r"\{\{\s*([A-Za-z_]\w*+)[^{}\s|]*\s*(?:\|[^{}]+)?\}\}|\{%\s*(?:if|for)\s+([A-Za-z_]\w*)",
    re.ASCII,
)
_LOOP = re.compile(r"\{%\s*for\s+(\w+)\s+in\s+(\w+)\s*%\}", re.ASCII)
_RAW = re.compile(r"\{%\s*raw\s*%\}")


def names_in(value: object) -> set[str]:
    """Every word inside a template's tags, anywhere in the value."""
    written = json.dumps(value, ensure_ascii=False, default=str).replace("\\n", " ")
    return set(re.findall(r"\w+", " ".join(re.findall(r"\{[{%]([^{}]*)", written))))


def placeholders_in(template: str) -> set[str]:
    """The variables that it prints as they are."""
    return set(_PLACEHOLDER.findall(template))


def combinations(variables: Mapping[str, Any], files: Files) -> Iterator[dict[str, Any]]:
    """A list of texts, or a glob, gives a test for each."""

    def choices(value: Any) -> list[Any]:
        if is_reference(value):
            return files.matches(value)
        is_texts = isinstance(value, list) and value and type(value[0]) is str
        return value if is_texts else [value]

    each_choices = list(map(choices, variables.values()))
    if math.prod(map(len, each_choices)) > CASES:
        raise Unportable(f"its variables combine into more than the limit of {CASES:,} cases")
    return (dict(zip(variables, values, strict=True)) for values in product(*each_choices))


class Variables:
    """One combination of a test's variables, ready to fill its prompt and its assertions."""

    def __init__(self, written: Mapping[str, Any], files: Files, templates: Templates) -> None:
        self._templates = templates
        self.values = {name: _value(name, value, files) for name, value in written.items()}
        for _ in range(_PLACEHOLDER_ROUNDS):
            for name in self.values:
                self._fill_first_placeholder(name)

    def fill(self, template: str) -> str:
        """As for an assertion's value."""
        return self._templates.render(template, self.values)

    def fill_prompt(self, template: str) -> str:
        """Here a variable is a template too. In JSON, each string is filled by itself."""
        try:
            document = loaded(json.loads(template))
        except (ValueError, RecursionError):
            if _has_unclosed_tag(template):
                return template
            used = self._templates.names_in(template) & self.values.keys()
            rendered = {name: self._rendered(self.values[name]) for name in used}
            return self._templates.render(template, rendered)
        return stringified(self._fill_strings(document), indent=2)

    def _fill_first_placeholder(self, name: str) -> None:
        text = self.values[name]
        if type(text) is str and (found := _PLACEHOLDER.search(text)) and found[1] in self.values:
            inner = self.values[found[1]]
            filled = "null" if inner is None else printed(inner)
            self.values[name] = text.replace(found[0], filled, 1)
            require_small(len(self.values[name]))

    def _rendered(self, value: Any) -> Any:
        """A text that names an unknown variable stays as it is, like a sample of a template."""
        if type(value) is not str or _has_unclosed_tag(value):
            return value
        names = {in_output or in_tag for in_output, in_tag in _FIRST_NAME.findall(value)}
        for item, items in _LOOP.findall(value):
            names = (names - {item}) | {items}
        return self.fill(value) if names <= {"env", *self.values} else value

    def _fill_strings(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._fill_strings(each) for key, each in value.items()}
        if isinstance(value, list):
            return list(map(self._fill_strings, value))
        return self.fill(value) if isinstance(value, str) else value


def _value(name: str, value: Any, files: Files) -> Any:
    if type(value) is not str:
        if '"file://' in json.dumps(value):
            raise Unportable(f"the variable {name} has a file:// inside it, which is not loaded")
        return value
    if _COMPUTED.fullmatch(value):
        raise Unportable(f"the variable {name} is computed by code")
    if not is_reference(value):
        return value.removesuffix("\n")
    if _MEDIA.fullmatch(Path(value).suffix):
        raise Unportable(f"the variable {name} is a {Path(value).suffix} file, which is not text")
    if value.endswith((".yaml", ".yml")):
        return stringified(loaded(files.content(value)))
    return files.text(value).strip()


def _has_unclosed_tag(text: str) -> bool:
    """Then promptfoo takes the whole text as it is."""
    for opening, closing in (("{%", "%"), ("{{", "}"), ("{#", "#")):
        for line in text.split("\n"):
            if opening in line and closing not in line.rpartition(opening)[2]:
                return not _RAW.search(text)
    return False
