"""Checks: grading that runs locally and costs nothing."""

import fnmatch
import json
import shlex
import unicodedata
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, JsonValue, field_validator, model_validator

from gitork.backends.protocol import Commit, Reply, Task, ToolCall
from gitork.backends.workspace import files_left
from gitork.cases.arguments import fit, require_conditions
from gitork.cases.keys import respelt
from gitork.cases.patterns import is_found, json_spellings, require_pattern
from gitork.cases.placements import normal_path

DIMENSION = "checks"

# For each type, the keys that it needs, and the others that it takes.
_KEYS = {
    **dict.fromkeys(
        ("contains", "not_contains", "equals", "regex"), (("value",), ("ignore_case",))
    ),
    "json": ((), ("value", "ignore_case")),
    "file_exists": (("path",), ("exists",)),
    "file_contains": (("path", "value"), ("regex", "ignore_case")),
    "tool_used": (("tool",), ("input_match", "min", "max", "ignore_case")),
    "tool_order": (("before", "after"), ()),
    "commit": ((), ("value", "path", "min", "max", "ignore_case")),
    "tool_input": (("tool", "value"), ()),
    "command": (("value",), ("timeout",)),
}
_VALUE_MEANS = {"file_exists": "path", "tool_used": "tool"}

Count = Annotated[int, Field(ge=0)]


def tool_key(name: str) -> str:
    """Forgiving, since a forbidden tool that is spelt another way would never be seen."""
    return unicodedata.normalize("NFKC", name).strip().rstrip(".").casefold()


def _composed(text: str) -> str:
    """An accent that is stored apart from its letter, as macOS does, is the same text."""
    return unicodedata.normalize("NFC", text)


class Check(BaseModel):
    """One test of a run's reply, files or tool calls, which passes or fails."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    type: Literal[
        "contains",
        "not_contains",
        "equals",
        "regex",
        "json",
        "file_exists",
        "file_contains",
        "tool_used",
        "tool_order",
        "commit",
        "tool_input",
        "command",
    ]
    path: str = ""
    tool: str = ""
    value: JsonValue = None
    ignore_case: bool = False
    exists: bool = True
    regex: bool = False
    input_match: str = ""
    min: Count | None = None
    max: Count | None = None
    before: str = ""
    after: str = ""
    timeout: float = Field(default=60, gt=0, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _as_typed(cls, raw: Any) -> Any:
        fields = respelt(raw, cls.model_fields)
        if not (isinstance(fields, dict) and isinstance(fields.get("type"), str)):
            return fields
        fields["type"] = tool_key(fields["type"]).replace("-", "_")
        if (key := _VALUE_MEANS.get(fields["type"])) and key not in fields and "value" in fields:
            fields[key] = fields.pop("value")
        return fields

    @field_validator("tool", "before", "after")
    @classmethod
    def _as_a_name(cls, name: str) -> str:
        return tool_key(name)

    @field_validator("path")
    @classmethod
    def _in_the_workspace(cls, path: str) -> str:
        normal = normal_path(path.strip())
        if normal.split("/")[0] in ("", ".", ".."):
            raise ValueError(f"{path!r} is not a file inside the run's folder")
        return normal

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        needed, optional = _KEYS[self.type]
        if stray := self.model_fields_set - {"type", *needed, *optional}:
            raise ValueError(f'a {self.type} check takes no "{min(stray)}"')
        if self.type == "tool_input":
            require_conditions(self.value)
            if not self.value:
                raise ValueError("a tool_input check with an empty value tests nothing")
        elif "value" in needed or (self.type == "commit" and self.value is not None):
            if not isinstance(self.value, str | int) or isinstance(self.value, bool):
                raise ValueError(f"a {self.type} check needs text as its value")
            if self.value == "" and self.type != "equals":
                raise ValueError(f"a {self.type} check with an empty value tests nothing")
        if missing := [key for key in needed if key != "value" and not getattr(self, key)]:
            raise ValueError(f'a {self.type} check needs "{missing[0]}"')
        if self.type in ("tool_used", "commit") and not self._fewest and self.max is None:
            raise ValueError(f'a {self.type} check with "min": 0 and no "max" tests nothing')
        if self.max is not None and self._fewest > self.max:
            raise ValueError('"min" is above "max"')
        if self.type == "tool_order" and self.before == self.after:
            raise ValueError("a tool cannot come before itself")
        if self.type == "command" and not self.words:
            raise ValueError("a command check needs a program")
        require_pattern(str(self.value) if self._is_pattern else self.input_match)
        return self

    @property
    def words(self) -> list[str]:
        """Of a command check, which `command_checks` runs."""
        return shlex.split(str(self.value))

    @property
    def tools(self) -> list[str]:
        return list(filter(None, [self.tool, self.before, self.after]))

    @property
    def needs_an_agent(self) -> bool:
        return bool(self.path or self.tools) or self.type == "commit"

    def passes(self, task: Task, run: Reply) -> bool:
        """For every type but `command`."""
        if self.tools:
            return self._fits_the_calls(run)
        if self.type == "commit":
            return self._is_in_range(sum(map(self._fits_the_commit, run.commits)))
        if not self.path:
            replies = [run.text, *self._messages_that_may_fit(run)]
            return any(self._fits(reply.strip()) for reply in replies)
        files = [file for file in files_left(task, run) if self._names(file.path)]
        if self.type == "file_exists":
            return bool(files) == self.exists
        plain = (file.data for file in files if file.kind != "symlink")
        return any(self._fits(data.decode("utf-8-sig", "replace")) for data in plain)

    def _matches(self, call: ToolCall) -> bool:
        """Whether `input_match` is found in the call's arguments."""
        spellings = json_spellings(call.input, self.input_match)
        return any(self._finds(self.input_match, text) for text in spellings)

    @property
    def _is_pattern(self) -> bool:
        return self.type in ("regex", "commit") or self.regex

    @property
    def _fewest(self) -> int:
        if self.min is not None:
            return self.min
        return 0 if self.max == 0 else 1

    def _messages_that_may_fit(self, run: Reply) -> tuple[str, ...]:
        """An answer of an exact shape is not spoilt by what an agent said around its tool calls."""
        if self.type in ("equals", "json"):
            return run.messages
        forbids = "(?!" in str(self.value)
        return run.messages[-1:] if self.type == "regex" and not forbids else ()

    def _names(self, path: str) -> bool:
        # Brackets stay literal, for names such as app/[id]/page.tsx.
        pattern = _composed(self.path).replace("[", "[[]")
        spellings = (pattern, pattern.replace("**/", ""))
        return any(fnmatch.fnmatchcase(_composed(path), each) for each in spellings)

    def _fits_the_calls(self, run: Reply) -> bool:
        calls = run.tool_calls or ()
        names = [tool_key(call.name) for call in calls]
        if self.type == "tool_order":
            both = self.before in names and self.after in names
            return both and names.index(self.before) < names.index(self.after)
        if self.type == "tool_input":
            assert isinstance(self.value, dict)
            own = (call for call in calls if tool_key(call.name) == self.tool)
            return all(fit(call.arguments, self.value) for call in own)
        uses = sum(tool_key(call.name) == self.tool and self._matches(call) for call in calls)
        return self._is_in_range(uses)

    def _fits_the_commit(self, commit: Commit) -> bool:
        if self.path and not any(map(self._names, commit.paths)):
            return False
        return self.value is None or self._fits(commit.message.strip())

    def _is_in_range(self, number: int) -> bool:
        return self._fewest <= number and (self.max is None or number <= self.max)

    def _fits(self, text: str) -> bool:
        text, value = text.replace("\r\n", "\n"), str(self.value).replace("\r\n", "\n")
        if self.type == "json":
            return self._is_json(text)
        if self._is_pattern:
            return self._finds(str(self.value), text)
        text, value = self._as_compared(text), self._as_compared(value)
        if self.type == "equals":
            return text == value.strip()
        return (value in text) != (self.type == "not_contains")

    def _is_json(self, output: str) -> bool:
        def refuse(constant: str) -> None:
            raise ValueError(constant)

        try:
            parsed = self._comparable(json.loads(output, parse_constant=refuse))
        except (ValueError, RecursionError):
            return False
        return self.value is None or parsed == self._comparable(self.value)

    def _comparable(self, value: object) -> object:
        """Parsed JSON in which true is not 1, as it is to Python."""
        if isinstance(value, dict):
            return {self._as_compared(key): self._comparable(each) for key, each in value.items()}
        if isinstance(value, list):
            return list(map(self._comparable, value))
        if isinstance(value, str):
            return self._as_compared(value)
        return isinstance(value, bool), value

    def _as_compared(self, text: str) -> str:
        return _composed(text.casefold() if self.ignore_case else text)

    def _finds(self, pattern: str, text: str) -> bool:
        return is_found(_composed(pattern), _composed(text), ignore_case=self.ignore_case)
