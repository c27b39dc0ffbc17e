"""Reading the events of `codex exec --json`, which gives the cause of a failure only in prose."""

import re
from typing import Any

from pydantic import AliasPath, BaseModel, Field, ValidationError

from gitork.backends.answers import with_messages
from gitork.backends.http import failed_with_status
from gitork.backends.process import Finished
from gitork.backends.protocol import MCP_PREFIX, CallFailed, Failure, Reply, Spend, ToolCall
from gitork.backends.sandbox.offline import says_offline
from gitork.reading.json import describe_invalid

_BY_PHRASE = {
    "max_output_tokens": Failure.TRUNCATED,
    "content_filter": Failure.REFUSAL,
    "quota exceeded": Failure.USAGE_LIMIT,
    "usage limit": Failure.USAGE_LIMIT,
    "context window": Failure.BAD_REQUEST,
    "invalid_request_error": Failure.BAD_REQUEST,
}
_UNREACHED = ("error sending request", "connection failed")
_OUTAGE = ("high demand", "at capacity", "overloaded", "stream disconnected")
_DENIED_PATCH = b"patch rejected: writing outside"  # in its log, since no event says so
_STATUS = re.compile(r"status:? (\d{3})\b")


class _Change(BaseModel):
    path: str
    kind: str


class _Item(BaseModel):
    type: str = ""
    text: str = ""
    command: str = ""
    aggregated_output: str | None = None
    exit_code: int | None = None
    changes: list[_Change] = []
    server: str = ""
    tool: str = ""
    arguments: Any = None
    result: str | None = Field(None, validation_alias=AliasPath("result", "content", 0, "text"))

    @property
    def calls(self) -> list[ToolCall]:
        """Under Claude Code's names, so that one holdout serves both."""
        if self.type == "command_execution":
            return [ToolCall.of("Bash", {"command": self.command}, self.aggregated_output)]
        if self.type == "mcp_tool_call":
            name = f"{MCP_PREFIX}{self.server}__{self.tool}"
            return [ToolCall.of(name, self.arguments or {}, self.result)]
        return [
            ToolCall.of("Write" if change.kind == "add" else "Edit", {"file_path": change.path})
            for change in self.changes
        ]


class _Event(BaseModel):
    type: str = ""
    item: _Item = _Item()
    error: str = Field("", validation_alias=AliasPath("error", "message"))
    input_tokens: int = Field(0, validation_alias=AliasPath("usage", "input_tokens"))
    output_tokens: int = Field(0, validation_alias=AliasPath("usage", "output_tokens"))


def read_turn(finished: Finished, log: bytes, model: str) -> Reply:
    """`log` is the whole of its stderr."""
    try:
        events = [_Event.model_validate(event) for event in finished.events()]
    except ValidationError as error:
        problem = f"codex printed an event of an unknown shape ({describe_invalid(error)})"
        raise CallFailed(Failure.UNREADABLE, problem) from None
    if failed := next((event for event in events if event.type == "turn.failed"), None):
        raise _failure(failed.error)
    ended = next((event for event in events if event.type == "turn.completed"), None)
    if finished.status != 0 or not ended:
        failure = Failure.BAD_REQUEST if finished.status == 2 else Failure.ERROR
        raise CallFailed(failure, f"codex gave no result ({finished.complaint})")
    spend = Spend(ended.input_tokens, ended.output_tokens)
    items = [event.item for event in events if event.type == "item.completed"]
    steps = [item for item in items if item.type == "agent_message" or item.calls]
    messages = [step.text for step in steps] or [""]  # a tool call has no text
    calls = tuple(call for item in items for call in item.calls)
    denied = ("Write",) if _DENIED_PATCH in log else ()
    offline = any(says_offline(item.aggregated_output or "") for item in items if item.exit_code)
    reply = Reply("", model, spend, tool_calls=calls, denied=denied, missed_the_network=offline)
    return with_messages(reply, messages)


def _failure(message: str) -> CallFailed:
    detail, words = message[:500], message.lower()
    if failure := next((kind for phrase, kind in _BY_PHRASE.items() if phrase in words), None):
        return CallFailed(failure, detail)
    if status := _STATUS.search(message):
        return failed_with_status(int(status[1]), detail)
    return CallFailed(
        Failure.ERROR,
        detail,
        is_outage=any(phrase in words for phrase in _OUTAGE),
        is_unreached=any(phrase in words for phrase in _UNREACHED),
    )
