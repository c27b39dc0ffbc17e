"""promptfoo's tests. The skill stands where its prompt and provider stood."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

from gitork.authoring.candidate import Candidate, listed
from gitork.authoring.sources.assertions import add_assertion
from gitork.authoring.sources.references import read_beside
from gitork.cases.case import field_of
from gitork.cases.keys import plain_key
from gitork.errors import FileError

REFERENCE = "file://"
_REQUEST_NAMES = ("input", "question", "request", "message")
_VARIABLE = re.compile(r"\{\{\s*([\w-]+)\s*\}\}")
_TEMPLATE_SYNTAX = re.compile(r"\{\{|\{%")
_PROMPT_FILE = re.compile(r"\w+://.*|exec:.*|\S+\.\w{2,4}(:\w+)?")
_NAMING_ONLY = ("description", "vars", "assert", "options", "metadata")


def is_test(item: object) -> bool:
    return isinstance(item, Mapping) and not {"vars", "assert"}.isdisjoint(item)


def names_the_request(key: str) -> bool:
    return field_of(key) == "prompt" or plain_key(key) in _REQUEST_NAMES


@dataclass(frozen=True)
class Suite:
    """What a configuration says of all its tests."""

    defaults: Mapping[str, Any] = field(default_factory=dict)
    prompts: list[Any] = field(default_factory=list)

    def candidates(self, test: Mapping[str, Any], file: Path, line: int | None) -> list[Candidate]:
        """One for each combination, where variables list several values."""
        given = [each.get("vars") or {} for each in (self.defaults, test)]
        if not all(isinstance(each, Mapping) for each in given):
            return [Candidate(file, line, fault="its vars are not written out in the test")]
        found = []
        for variables in _combinations({**given[0], **given[1]}):
            found.append(candidate := Candidate(file, line))
            try:
                self._fill(candidate, test, {k: _text(v, file) for k, v in variables.items()})
            except FileError as error:
                candidate.fault = error.message
        return found

    def _fill(self, candidate: Candidate, test: Mapping[str, Any], values: dict[str, str]) -> None:
        parts = (self.defaults, test)
        options = {key: value for each in parts for key, value in _options(each).items()}
        if not {"transform", "postprocess", "transformVars"}.isdisjoint(options):
            candidate.fault = "its assertions depend on a transform, which is code"
            return
        prompt = self._prompt(candidate, values)
        candidate.fields["prompt"] = (
            f"{options.get('prefix', '')}{prompt}{options.get('suffix', '')}"
        )
        for assertion in (each for part in parts for each in listed(part.get("assert"))):
            add_assertion(candidate, assertion, lambda text: _rendered(text, values))
        candidate.lose_keys("the option", options, ("prefix", "suffix"))
        candidate.lose_keys("a test's", [*self.defaults, *test], _NAMING_ONLY)
        # The description is no id: ids go in the ledger, and it can give the case away.
        candidate.fields |= {key: test[key] for key in ("description", "metadata") if test.get(key)}

    def _prompt(self, candidate: Candidate, values: dict[str, str]) -> str:
        """A lone template that is written out is the request. Any other is the skill's rival."""
        if len(self.prompts) == 1 and isinstance(template := self.prompts[0], str):
            is_inline = not _PROMPT_FILE.fullmatch(template.strip())
            if is_inline and (rendered := _rendered(template, values)):
                return rendered
        if self.prompts:
            candidate.lose("the prompt template (the variables make the prompt)")
        request = next(filter(names_the_request, values), None)
        if len(values) == 1:
            return next(iter(values.values()))
        lines = "\n".join(f"{key}: {text}" for key, text in values.items() if key != request)
        return f"{values[request]}\n\n{lines}" if request else lines


def _options(test: Mapping[str, Any]) -> Mapping[str, Any]:
    options = test.get("options")
    return options if isinstance(options, Mapping) else {}


def _combinations(variables: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    def choices(value: Any) -> list[Any]:
        return value if value and isinstance(value, list) and isinstance(value[0], str) else [value]

    for values in product(*map(choices, variables.values())):
        yield dict(zip(variables, values, strict=True))


def _text(value: Any, file: Path) -> str:
    if not isinstance(value, str):
        return "" if value is None else json.dumps(value, ensure_ascii=False)
    if not value.startswith(REFERENCE):
        return value
    if re.search(r"\.([cm]?js|ts|py)(:\w+)?$", value):
        raise FileError(value, None, "is code that computes a variable")
    return read_beside(file, value.removeprefix(REFERENCE)).strip()


def _rendered(template: str, values: Mapping[str, str]) -> str | None:
    """Only plain variables are filled in: a template from a file must never run anything."""
    known = all(name in values for name in _VARIABLE.findall(template))
    if not known or _TEMPLATE_SYNTAX.search(_VARIABLE.sub("", template)):
        return None
    return _VARIABLE.sub(lambda match: values[match[1]], template)
