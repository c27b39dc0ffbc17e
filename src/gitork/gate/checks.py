"""Checks: grading that runs locally and costs nothing."""

import json
from collections.abc import Sequence
from typing import Any, Literal, Self

import regex
from pydantic import BaseModel, ConfigDict, JsonValue, field_validator, model_validator

from gitork.backends.protocol import CallFailed, Failure

DIMENSION = "checks"
_REGEX_SECONDS = 2


class Check(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    type: Literal["contains", "not_contains", "equals", "regex", "json"]
    value: JsonValue = None
    ignore_case: bool = False

    @field_validator("type", mode="before")
    @classmethod
    def _as_typed(cls, kind: Any) -> Any:
        return kind.strip().lower().replace("-", "_") if isinstance(kind, str) else kind

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if self.type == "json":
            return self
        if not isinstance(self.value, str | int) or isinstance(self.value, bool):
            raise ValueError(f"a {self.type} check needs text as its value")
        if self.value == "" and self.type != "equals":
            raise ValueError(f"a {self.type} check with an empty value tests nothing")
        if self.type == "regex":
            try:
                regex.compile(str(self.value))
            except regex.error as error:
                raise ValueError(f"this is not a regular expression: {error}") from None
        return self

    def passes(self, output: str) -> bool:
        output, value = output.replace("\r\n", "\n").strip(), str(self.value).replace("\r\n", "\n")
        if self.type == "json":
            return self._is_json(output)
        if self.type == "regex":
            return self._matches(output)
        if self.ignore_case:
            output, value = output.casefold(), value.casefold()
        if self.type == "equals":
            return output == value.strip()
        return (value in output) == (self.type == "contains")

    def _is_json(self, output: str) -> bool:
        def refuse(constant: str) -> None:
            raise ValueError(constant)

        try:
            parsed = json.loads(output, parse_constant=refuse)
        except (ValueError, RecursionError):
            return False
        return self.value is None or bool(parsed == self.value)

    def _matches(self, output: str) -> bool:
        flags = regex.IGNORECASE if self.ignore_case else 0
        try:
            return bool(regex.search(str(self.value), output, flags, timeout=_REGEX_SECONDS))
        except TimeoutError:
            detail = f"a regex check ran for more than {_REGEX_SECONDS} s; simplify it"
            raise CallFailed(Failure.TIMEOUT, detail) from None


def checks_score(checks: Sequence[Check], output: str) -> float:
    return 10 * sum(check.passes(output) for check in checks) / len(checks)
