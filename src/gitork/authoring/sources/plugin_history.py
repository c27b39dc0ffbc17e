"""The `history_file` of `claude plugin eval`, a saved session, as a case's earlier messages."""

import re
from collections.abc import Iterator
from typing import Any, Literal

from pydantic import AliasPath, BaseModel, Field, ValidationError

from gitork.authoring.candidate import Candidate, Unportable
from gitork.errors import FileError
from gitork.reading.json import describe_invalid, parse_json

_SKILL_TOOL = "Skill"
_THOUGHTS = ("thinking", "redacted_thinking")
_COMMAND_PART = re.compile(r"<command-(name|args)>(.*?)</command-\1>", re.DOTALL)
# Every version would be given it, as well as its own.
_LOADED_TEXT = "the text that Claude Code added to its history, such as a loaded skill's"


class _Block(BaseModel):
    type: str
    text: str = ""
    id: str = ""
    name: str = ""
    input: dict[str, Any] = {}
    tool_use_id: str = ""
    content: "list[_Block] | str" = ""


class _Line(BaseModel):
    type: str = ""
    uuid: str | None = None
    parent: str | None = Field(None, alias="parentUuid")
    is_added: bool = Field(False, alias="isMeta")
    is_a_subagents: bool = Field(False, alias="isSidechain")
    role: Literal["user", "assistant"] | None = Field(
        None, validation_alias=AliasPath("message", "role")
    )
    content: list[_Block] | str = Field("", validation_alias=AliasPath("message", "content"))


def add_history(candidate: Candidate, text: str, path: str) -> None:
    lines = [line for line in _lines(text, path) if not line.is_a_subagents]
    results = {
        block.tool_use_id: block
        for line in lines
        for block in _blocks(line.content)
        if block.type == "tool_result"
    }
    messages: list[dict[str, Any]] = []
    for line in _last_branch(lines):
        if line.is_added:
            candidate.lose(_LOADED_TEXT)
        else:
            messages += _messages(line, results)
    if not messages:
        raise Unportable(f"{path} has no messages")
    candidate.fields["earlier_messages"] = messages


def _lines(text: str, path: str) -> Iterator[_Line]:
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                yield _Line.model_validate(parse_json(line, path, number))
            except ValidationError as error:
                raise FileError(path, number, describe_invalid(error)) from None


def _last_branch(lines: list[_Line]) -> list[_Line]:
    """The messages that a resumed session has. One that was rewound also keeps dead ends."""
    said = [line for line in lines if line.role]
    if not any(line.parent for line in said):
        return said
    unvisited = {line.uuid: line for line in lines if line.uuid}
    branch = [said[-1]]
    while parent := unvisited.pop(branch[-1].parent or "", None):
        branch.append(parent)
    return [line for line in reversed(branch) if line.role]


def _messages(line: _Line, results: dict[str, _Block]) -> Iterator[dict[str, Any]]:
    for block in _blocks(line.content):
        if block.type == "tool_use":
            if block.name != _SKILL_TOOL and (result := results.get(block.id)):
                content = "\n".join(map(_text_of, _blocks(result.content)))
                yield {"role": "tool", "name": block.name, "input": block.input, "content": content}
        elif block.type not in ("tool_result", *_THOUGHTS) and _text_of(block).strip():
            yield {"role": line.role, "content": _as_typed(block.text)}


def _blocks(content: list[_Block] | str) -> list[_Block]:
    return [_Block(type="text", text=content)] if isinstance(content, str) else content


def _text_of(block: _Block) -> str:
    if block.type == "tool_reference":  # what a search for tools finds
        return ""
    if block.type != "text":
        raise Unportable(f"it has a block of the type {block.type}, and messages here are text")
    return block.text


def _as_typed(text: str) -> str:
    """A session keeps a slash command in tags."""
    parts = dict(_COMMAND_PART.findall(text)) if text.startswith("<command-") else {}
    return f"{parts['name']} {parts.get('args', '')}".strip() if "name" in parts else text
