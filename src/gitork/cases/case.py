"""Cases, read from the shapes that people already have them in."""

import difflib
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

from gitork.backends.protocol import ASKING_TOOL, ListedCalls, Message, Reply, Script, Step
from gitork.cases.assertions import misspelt_keys, requirement_of, was_misread, words_of
from gitork.cases.checks import Check, tool_key
from gitork.cases.keys import misspelling_of, plain_key
from gitork.cases.mocks import Mock, read_mocks
from gitork.cases.placements import Entry, read_entry, source_of
from gitork.cases.script import (
    Answer,
    EarlierMessage,
    answers_as_typed,
    require_whole_exchanges,
    require_words,
)
from gitork.errors import FileError
from gitork.reading.json import describe_invalid, digest, parse_json
from gitork.size_limits import CASE_BYTES, CASES, CHECKS, HOLDOUT_LINES, require_size
from gitork.text import decode, one_line

# Field -> the keys that give it, in lower case without `_` or `-`.
_ALIASES = {
    "id": ("id",),
    "prompt": ("prompt", "task", "query", "target"),
    "must": ("must", "assertions", "expectations", "expectedbehavior"),
    "expected_output": ("expectedoutput", "expected"),
    "checks": ("checks",),
    "should_trigger": ("shouldtrigger",),
    "files": ("files",),
    "dimensions": ("dimensions",),
    "drafted_by": ("draftedby",),
}
# Data sets have keys that look like these, such as `last_message`, so only a slip is an error.
_LONG_KEYS = (
    "earlier_messages",
    "later_messages",
    "scripted_answers",
    "mock_tools",
    "judge_sees_tools",
)
_ALIASED = {key: name for name, keys in _ALIASES.items() for key in keys}
_FIELD_OF = _ALIASED | {plain_key(name): name for name in _LONG_KEYS}
_ABOUT_TOOL_CALLS = re.compile(
    r"(?i:\btool[ -](?:call|use)s?\b|\b(?:call|invoke)s? (?:\S+ ){1,3}tools?\b)|mcp__"
    r"|\b(?:Agent|Bash|Edit|Glob|Grep|Read|Skill|Task|Write)`? (?:tool|ツール)"
    r"|AskUserQuestion|NotebookEdit|TodoWrite|WebFetch|WebSearch|ツール[をの]?呼"
)


class Case(BaseModel):
    """A prompt, and what its run is graded by."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    id: str = ""
    prompt: str = ""
    must: tuple[str, ...] = ()  # as the judge is asked them
    must_words: tuple[str, ...] = Field(default=(), exclude=True)  # their words alone
    was_misread: bool = Field(default=False, exclude=True)  # by 0.2.0, whose grades must not count
    expected_output: str | None = None
    checks: tuple[Check, ...] = ()
    should_trigger: bool | None = None
    files: tuple[Annotated[Entry, BeforeValidator(read_entry)], ...] = ()
    dimensions: tuple[str, ...] = ()  # of the rubric; all of them if none are named
    earlier_messages: tuple[EarlierMessage, ...] = ()
    later_messages: tuple[str, ...] = ()
    scripted_answers: tuple[Answer, ...] = ()
    mock_tools: tuple[Mock, ...] = ()
    judge_sees_tools: bool | None = None  # None leaves it to what the case is about
    drafted_by: str = Field(default="", exclude=True)  # the model that wrote it, if one did
    line: int = Field(default=0, exclude=True)

    @property
    def is_judged(self) -> bool:
        has_only_dimensions = self.dimensions and not self.checks and self.should_trigger is None
        return bool(self.must or self.expected_output or has_only_dimensions)

    @property
    def is_run(self) -> bool:
        """With the skill invoked. A case may only ask whether the skill triggers."""
        return self.is_judged or bool(self.checks)

    @property
    def sources(self) -> list[str]:
        """The files and folders in the skill that it attaches."""
        return list(filter(None, map(source_of, self.files)))

    @property
    def script(self) -> Script:
        earlier = tuple(message.step for message in self.earlier_messages)
        return Script(earlier, self.later_messages, self.scripted_answers)

    @property
    def own_tools(self) -> set[str]:
        """Those that its runs have whatever the seal gives, as checks spell them."""
        asking = [ASKING_TOOL] if self.scripted_answers else []
        return set(map(tool_key, [*asking, *(mock.name for mock in self.mock_tools)]))

    @property
    def needs_tool_calls(self) -> bool:
        return self.is_run and bool(self.mock_tools or self.judge_sees_tools)

    @property
    def shows_tool_calls(self) -> bool:
        """To the judge. It depends on the case alone, so that both sides are judged alike."""
        if self.judge_sees_tools is not None:
            return self.judge_sees_tools
        return bool(self.mock_tools) or any(map(_ABOUT_TOOL_CALLS.search, self.must))

    def shown_to_judge(self, run: Reply) -> tuple[Step, ...]:
        """What came between the prompt and the output. A question to the user always counts."""
        shows_all = self.shows_tool_calls
        return tuple(
            step
            for step in run.conversation or run.tool_calls or ()
            if shows_all or isinstance(step, Message) or step.name == ASKING_TOOL
        )

    def listed_calls(self, run: Reply) -> ListedCalls | None:
        """The kind of call that the judge sees all of, and so can tell was not made."""
        if not self.shows_tool_calls or run.tool_calls is None:
            return None
        return "MCP tool call" if run.only_mock_calls else "tool call"

    def with_mocks(self, shared: Iterable[Mock]) -> Self:
        """With those of these that it has no mock of its own for."""
        mocks = {mock.name: mock for mock in (*shared, *self.mock_tools)}
        return self.model_copy(update={"mock_tools": tuple(map(mocks.get, sorted(mocks)))})

    @property
    def fingerprint(self) -> str:
        """Seals and made-up ids hold this, so how a requirement is put to a judge is no part."""
        fields = self.model_dump(mode="json", exclude_defaults=True)
        if self.must_words:
            fields["must"] = self.must_words
        return digest(fields)[-12:]

    @field_validator("id", mode="before")
    @classmethod
    def _id_as_text(cls, value: Any) -> Any:
        return one_line(str(value)) if isinstance(value, str | int | float) else value

    @field_validator("expected_output", mode="before")
    @classmethod
    def _as_prose(cls, value: Any) -> Any:
        if value in ({}, []):
            return None
        return (
            value.strip() or None
            if isinstance(value, str)
            else json.dumps(value, ensure_ascii=False)
        )

    @field_validator(
        "checks", "files", "dimensions", "earlier_messages", "later_messages", mode="before"
    )
    @classmethod
    def _as_list(cls, value: Any) -> Any:
        return _listed(value)

    @field_validator("scripted_answers", mode="before")
    @classmethod
    def _as_answers(cls, value: Any) -> list[Any]:
        return answers_as_typed(value)

    @field_validator("mock_tools", mode="before")
    @classmethod
    def _as_mocks(cls, value: Any) -> tuple[Mock, ...]:
        return read_mocks(value)

    @field_validator("earlier_messages")
    @classmethod
    def _in_turn(cls, messages: tuple[EarlierMessage, ...]) -> tuple[EarlierMessage, ...]:
        require_whole_exchanges(messages)
        return messages

    @field_validator("later_messages")
    @classmethod
    def _not_empty(cls, messages: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(map(require_words, messages))

    @field_validator("must", mode="before")
    @classmethod
    def _as_requirements(cls, value: Any) -> list[str]:
        return list(filter(None, map(requirement_of, _listed(value))))

    @field_validator("must_words", mode="before")
    @classmethod
    def _as_words(cls, value: Any) -> list[str]:
        return list(filter(None, map(words_of, _listed(value))))

    @field_validator("was_misread", mode="before")
    @classmethod
    def _from_the_items(cls, items: Any) -> bool:
        return any(map(was_misread, items))

    @model_validator(mode="after")
    def _gradable(self) -> Self:
        if not self.prompt.strip():
            raise ValueError("this case has no prompt")
        if not self.is_run and self.should_trigger is None:
            raise ValueError(
                "this case has nothing to grade by: add must, expected_output, checks "
                "or should_trigger"
            )
        if not self.is_run and (self.later_messages or self.scripted_answers):
            raise ValueError(
                "should_trigger is settled by the prompt, so nothing after it would be sent: "
                "add must, expected_output or checks"
            )
        return self


@dataclass(frozen=True)
class CaseFile:
    """The cases of one file, and its keys that mean nothing to gitork."""

    cases: list[Case]
    unused_keys: set[str]


def read_cases(data: bytes, path: str) -> CaseFile:
    """Reads JSON Lines. A case without an id is named by its content, so order never matters."""
    cases: dict[str, Case] = {}
    unused: set[str] = set()
    text = decode(data, path)
    if text.lstrip().startswith("["):
        raise FileError(path, 1, "this is a JSON array", "write one case a line, with no brackets")
    if text.count("\n") > HOLDOUT_LINES:
        raise FileError(path, None, f"has more than the limit of {HOLDOUT_LINES:,} lines")
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if len(lines) > CASES:
        raise FileError(path, lines[CASES][0], f"has more than the limit of {CASES:,} cases")
    checks = 0
    for number, line in lines:
        require_size(len(line), CASE_BYTES, path, number)
        case = read_case(parse_json(line, path, number), path, number, unused)
        if case.id in cases:
            first = cases[case.id].line
            raise FileError(path, number, f"the id {case.id} is already used on line {first}")
        if (checks := checks + len(case.checks)) > CHECKS:
            raise FileError(path, number, f"has more than the limit of {CHECKS:,} checks")
        cases[case.id] = case
    if not cases:
        raise FileError(path, None, "has no cases")
    return CaseFile(list(cases.values()), unused)


def read_case(raw: object, path: str, line: int, unused: set[str]) -> Case:
    """Adds the keys that mean nothing to gitork to `unused`."""
    try:
        fields = _fields(raw, unused)
        must = fields.get("must", [])
        unused.update(*map(misspelt_keys, must))
        fields |= {"must_words": must, "was_misread": must, "line": line}
        case = Case.model_validate(fields)
    except ValidationError as error:
        raise FileError(path, line, describe_invalid(error)) from None
    except ValueError as error:
        raise FileError(path, line, str(error)) from None
    return case if case.id else case.model_copy(update={"id": f"c-{case.fingerprint[:8]}"})


def field_of(key: str) -> str | None:
    return _FIELD_OF.get(plain_key(key))


def _fields(raw: object, unused: set[str]) -> dict[str, Any]:
    if not isinstance(raw, dict):
        raise ValueError("a case should be a JSON object")
    try:
        json.dumps(raw, ensure_ascii=False).encode()
    except UnicodeEncodeError:
        raise ValueError("this case has half of a \\u surrogate pair") from None
    fields: dict[str, Any] = {}
    keys: dict[str, str] = {}
    for key, value in raw.items():
        plain, name = plain_key(key), field_of(key)
        if name is None:
            near = difflib.get_close_matches(plain, _ALIASED, 1, 0.85)
            if meant := _ALIASED[near[0]] if near else misspelling_of(key, _LONG_KEYS):
                raise ValueError(f'"{key}" is not a key of a case; did you mean "{meant}"?')
            unused.add(key)
        elif value is None:
            continue
        elif name == "must":
            fields[name] = fields.get(name, []) + _listed(value)
        elif name in fields:
            raise ValueError(f'"{keys[name]}" and "{key}" both give the {name}; keep one')
        else:
            fields[name], keys[name] = value, key
    return fields


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]
