"""Practice cases: `evals/evals.json`, in the shapes that skill-creator and others write."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

from gitork.cases.case import Case, CaseFile, read_case
from gitork.cases.keys import plain_key
from gitork.errors import FileError
from gitork.reading.json import item_lines, parse_json
from gitork.text import decode

_LIST_KEYS = ("evals", "cases", "testcases")


@dataclass(frozen=True)
class CaseList:
    """A JSON file's cases as they were written, and the object around them if there is one."""

    path: str
    items: list[Any]
    lines: list[int]
    wrapper: dict[str, Any] | None
    key: str = "evals"

    @classmethod
    def parse(cls, data: bytes, path: str) -> Self:
        text = decode(data, path)
        document = parse_json(text, path)
        if isinstance(document, list):
            return cls(path, document, item_lines(text, ()), None)
        if not (key := list_key(document)):
            raise FileError(path, None, "has no list of cases", 'write it as {"evals": [...]}')
        return cls(path, document[key], item_lines(text, (key,)), document, key)

    def text_with(self, items: list[Any]) -> str:
        document = items if self.wrapper is None else {**self.wrapper, self.key: items}
        return json.dumps(document, indent=2, ensure_ascii=False) + "\n"

    def items_by_id(self) -> dict[str, Any]:
        """What each of the cases that `read` gives was written as."""
        items: dict[str, Any] = {}
        for item in self.items:
            with suppress(FileError):
                items.setdefault(read_case(item, self.path, 0, set()).id, item)
        return items

    def read(self) -> tuple[CaseFile, list[FileError]]:
        """The cases that can be graded, and what is wrong with each of the others."""
        cases: dict[str, Case] = {}
        unused: set[str] = set()
        faults = []
        for item, line in zip(self.items, self.lines, strict=True):
            try:
                case = read_case(item, self.path, line, unused)
            except FileError as fault:
                faults.append(fault)
                continue
            if first := cases.get(case.id):
                problem = f"the id {case.id} is already used on line {first.line}"
                faults.append(FileError(self.path, line, problem))
            else:
                cases[case.id] = case
        return CaseFile(list(cases.values()), unused), faults


def list_key(document: object) -> str | None:
    """The key under which an object lists its cases."""
    pairs = document.items() if isinstance(document, dict) else ()
    lists = (key for key, value in pairs if isinstance(value, list))
    return next((key for key in lists if plain_key(key) in _LIST_KEYS), None)
