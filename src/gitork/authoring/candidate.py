"""A case on its way in, with an account of what it lost on the way."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from gitork.cases.checks import Check
from gitork.errors import OrkError
from gitork.reading.json import describe_invalid


class Unportable(OrkError):
    """A part of a case that gitork cannot ask or check as its own tool does."""


@dataclass
class Candidate:
    """One case as a source gave it, before it is filed or left out.

    A part that decides what is asked, or which replies pass, is carried over or the case gets a
    `fault`. Any other part that is dropped, such as a weight, is named among its `losses`.
    """

    file: Path
    line: int | None
    fields: dict[str, Any] = field(default_factory=dict)  # as they will be written
    losses: list[str] = field(default_factory=list)
    fault: str | None = None  # why it is left out
    question: str | None = None  # shared by the cases that put one test into several templates
    lacks_template: bool = False  # a promptfoo test that came without its configuration

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else str(self.file)

    @property
    def is_run(self) -> bool:
        return "must" in self.fields or "checks" in self.fields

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
            self.leave_out(f"{name}: {describe_invalid(error)}")
        else:
            self.add("checks", check)

    def leave_out(self, why: str) -> None:
        if not self.fault:
            self.fault = why
        elif why not in self.fault:
            self.fault += f"; {why}"

    @contextmanager
    def reading(self, part: str = "") -> Iterator[None]:
        """An error in the block leaves the case out, and the import goes on."""
        try:
            yield
        except OrkError as error:
            self.leave_out(f"{part}: {error.message}" if part else error.message)

    def lose(self, what: str) -> None:
        self.losses.append(what)

    def lose_keys(self, kind: str, keys: Iterable[str], understood: Iterable[str]) -> None:
        self.losses += [f"{kind} {key}" for key in sorted(set(keys) - set(understood))]


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def mapping(value: object, what: str) -> dict[str, Any]:
    if value is not None and not isinstance(value, dict):
        raise Unportable(f"{what} should be keys with values")
    return value or {}
