"""A case on its way in, with an account of what it lost on the way."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from gitork.cases.checks import Check
from gitork.reading.json import describe_invalid


@dataclass
class Candidate:
    file: Path
    line: int | None
    fields: dict[str, Any] = field(default_factory=dict)  # as they will be written
    losses: list[str] = field(default_factory=list)
    fault: str | None = None  # why none of it can be used

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else str(self.file)

    def add(self, key: str, value: object) -> None:
        self.fields[key] = [*listed(self.fields.get(key)), value]

    def add_check(self, name: str, check: Mapping[str, object]) -> None:
        """`name` is what the source calls it."""
        check = {key: value for key, value in check.items() if value is not None}
        if check.get("ignore_case") is False:
            del check["ignore_case"]
        try:
            Check.model_validate(check)
        except ValidationError as error:
            self.lose(f"{name} ({describe_invalid(error)})")
        else:
            self.add("checks", check)

    def lose(self, what: str) -> None:
        self.losses.append(what)

    def lose_keys(self, kind: str, keys: Iterable[str], understood: Iterable[str]) -> None:
        self.losses += [f"{kind} {key}" for key in sorted(set(keys) - set(understood))]


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def absence_of(pattern: str) -> str:
    """A regular expression that matches where this one does not."""
    return rf"\A(?![\s\S]*?(?:{pattern}))"
