"""Reading Claude Code's stream of events, which reports several failures as success."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from pydantic import AliasPath, BaseModel, Field, ValidationError

from gitork.backends.answers import with_messages
from gitork.backends.claude_plugin import NAME as PLUGIN
from gitork.backends.claude_rivals import RivalsPlugin
from gitork.backends.claude_settings import with_helpers_named
from gitork.backends.conversation import joined
from gitork.backends.http import failed_with_status
from gitork.backends.model_names import publishable
from gitork.backends.process import Finished
from gitork.backends.protocol import CallFailed, Failure, Reply, Spend, ToolCall
from gitork.backends.triggering import observed
from gitork.reading.json import Model, describe_invalid

_NO_MODEL = "<synthetic>"  # the "model" of a message that the CLI wrote itself
_LISTED_AS = {"Agent": "Task"}
_CALLING_TOOLS = {"Skill": "skill", "Agent": "subagent_type"}  # and the argument with the name

# One table for the words of `api_error`, `stop_reason`, `subtype` and `error`.
_BY_WORD = {
    "authentication_failed": Failure.NO_ACCESS,
    "billing_error": Failure.USAGE_LIMIT,
    "error_max_budget_usd": Failure.TRUNCATED,
    "error_max_structured_output_retries": Failure.UNREADABLE,
    "error_max_turns": Failure.TRUNCATED,
    "invalid_request": Failure.BAD_REQUEST,
    "max_output_tokens": Failure.TRUNCATED,
    "max_tokens": Failure.TRUNCATED,
    "model_not_found": Failure.NO_ACCESS,
    "no_credential": Failure.NO_ACCESS,
    "rate_limit": Failure.RATE_LIMIT,
    "refusal": Failure.REFUSAL,
    "usage_limit_reached": Failure.USAGE_LIMIT,
}


class _Block(BaseModel):
    type: str
    text: str = ""
    name: str = ""
    input: Any = None
    id: str = ""
    tool_use_id: str = ""  # of the call whose result this is
    content: Any = None

    @property
    def result(self) -> str:
        if not isinstance(self.content, list):
            return str(self.content or "")
        return "\n".join(part.get("text", "") for part in self.content if isinstance(part, dict))


class _Message(BaseModel):
    model: str = _NO_MODEL
    stop_reason: str | None = None
    content: list[_Block] | str = ""

    @property
    def blocks(self) -> list[_Block]:
        if isinstance(self.content, str):
            return [_Block(type="text", text=self.content)]
        return self.content

    @property
    def closing_text(self) -> str:
        return self.blocks[-1].text.strip() if self.blocks else ""


class _Turn(BaseModel):
    """An `assistant` or `user` event."""

    message: _Message
    error: str | None = None
    api_error: str | None = None
    is_nudge: bool = Field(False, alias="isSynthetic")
    refusal_retry: bool = False
    api_error_status: int | None = None
    thread: str | None = Field(None, alias="parent_tool_use_id")  # a fork or a subagent

    @property
    def is_from_model(self) -> bool:
        return self.message.model != _NO_MODEL


class _ModelUsage(BaseModel):
    fresh: int = Field(0, alias="inputTokens")
    cache_read: int = Field(0, alias="cacheReadInputTokens")
    cache_written: int = Field(0, alias="cacheCreationInputTokens")
    output: int = Field(0, alias="outputTokens")


class _Result(BaseModel):
    subtype: str
    is_error: bool
    result: str = ""
    structured_output: Any = None
    errors: list[str] = []
    stop_reason: str | None = None
    api_error: str | None = None
    api_error_status: int | None = None
    total_cost_usd: float | None = None
    usage_by_model: dict[str, _ModelUsage] = Field({}, alias="modelUsage")

    @property
    def spend(self) -> Spend:
        usages = self.usage_by_model.values()
        read = sum(usage.fresh + usage.cache_read + usage.cache_written for usage in usages)
        return Spend(read, sum(usage.output for usage in usages), self.total_cost_usd)


class _Server(BaseModel):
    name: str
    status: str


class _System(BaseModel):
    subtype: str
    mcp_servers: list[_Server] = []
    slash_commands: list[str] = []  # unlike `skills`, also lists a skill with no description
    agents: list[str] = []
    tools: list[str] | None = None
    status: str | None = None


class _Command(BaseModel):
    name: str
    aliases: list[str] = []

    def id_in(self, plugin: str) -> str | None:
        """A name such as `p:日本語` is for display; the id that `init` lists comes after it."""
        names = [name for name in (self.name, *self.aliases) if name.startswith(f"{plugin}:")]
        return names[-1] if names else None


class _Initialized(BaseModel):
    commands: list[_Command] = Field(validation_alias=AliasPath("response", "response", "commands"))
    agents: list[_Command] = Field([], validation_alias=AliasPath("response", "response", "agents"))


class Stream:
    """The output of one finished `claude -p`. Each reading raises CallFailed unless all is well."""

    def __init__(self, finished: Finished, events: list[dict[str, Any]] | None = None) -> None:
        self._finished = finished
        self._events = list(finished.events()) if events is None else events
        self._turns = self._read(_Turn, "assistant", "user")
        self._system = self._read(_System, "system")
        self._result = next(reversed(self._read(_Result, "result")), None)

    @property
    def events(self) -> list[dict[str, Any]]:
        return self._events

    @property
    def spend(self) -> Spend | None:
        return self._result.spend if self._result else None

    def names_in(self, plugin: str) -> list[str]:
        """The answer to an `initialize` request."""
        responses = self._read(_Initialized, "control_response")
        if not responses:
            raise self._silence()
        offered = (*responses[0].commands, *responses[0].agents)
        return [name for each in offered if (name := each.id_in(plugin))]

    def answer(self, name: str | None, sent: Sequence[str] = ()) -> Reply:
        """`sent` has the user's messages after the prompt."""
        *earlier, last = self._split(len(sent))
        ending = last._reply(name)  # first, since a failure there is why the program failed
        # Each result counts what was spent before it too.
        try:
            turns = [replace(each._reply(name), spend=Spend()) for each in earlier]
        except CallFailed as failure:
            failure.spend = ending.spend
            raise
        return joined([*turns, ending], sent)

    def _split(self, cuts: int) -> list["Stream"]:
        """The stream of each reply to the user."""
        parts: list[list[dict[str, Any]]] = [[]]
        for event in self._events:
            parts[-1].append(event)
            if event.get("type") == "result" and len(parts) <= cuts:
                parts.append([])
        return [Stream(self._finished, part) for part in parts] if cuts else [self]

    def _reply(self, name: str | None) -> Reply:
        if result := self._out_of_turns():
            problem = "it ran out of turns"
            raise CallFailed(Failure.TRUNCATED, problem, spend=result.spend, is_own=True)
        result = self._successful_result()
        self._require_loaded(name)
        last = self._last_from_model(result, otherwise=Failure.NOT_LOADED)
        # After a cut the CLI tells the model to go on, and `result` holds only the last piece.
        for turn, following in pairwise(self._turns):
            if following.refusal_retry:
                raise self._failed(Failure.REFUSAL, "a safety filter stopped the reply")
            if turn.is_from_model and turn.message.closing_text and following.is_nudge:
                raise self._failed(Failure.TRUNCATED, "the reply was cut and came in pieces")
        blocks = (block for turn in self._turns for block in turn.message.blocks)
        results = {block.tool_use_id: block.result for block in blocks if block.tool_use_id}
        calls = tuple(
            ToolCall.of(use.name, use.input, results.get(use.id)) for _, use in self._tool_uses()
        )
        reply = Reply("", publishable(last.model), result.spend, tool_calls=calls)
        return with_messages(reply, self._messages())

    def require_tools(self, tools: Sequence[str]) -> None:
        """The CLI passes over a name that it does not know."""
        offered = next((each.tools for each in self._system if each.tools is not None), tools)
        for tool in tools:
            if tool not in offered and _LISTED_AS.get(tool) not in offered:
                raise self._failed(Failure.BAD_REQUEST, f"Claude Code has no tool {tool}")

    def require_servers(self, names: Iterable[str]) -> None:
        """The CLI goes on without an MCP server that did not start."""
        starts = [each for each in self._system if each.subtype == "init"]
        for name in names if starts else ():
            if _Server(name=name, status="connected") not in starts[0].mcp_servers:
                raise self._failed(Failure.ERROR, f"Claude Code did not connect to the mock {name}")

    def trigger(self, name: str | None, rivals: RivalsPlugin) -> Reply:
        """Running out of turns is no failure here: the choice was made in those that it had."""
        result = self._out_of_turns() or self._successful_result()
        for each in (name, *rivals.ids):
            self._require_loaded(each)
        instead = None
        for model, block in self._tool_uses():
            if block.name in _CALLING_TOOLS and isinstance(block.input, dict):
                wanted = str(block.input.get(_CALLING_TOOLS[block.name])).lstrip("/")
                # It is alone in its plugin, and Claude Code also takes a name without the prefix.
                if name and (wanted.startswith(f"{PLUGIN}:") or name == f"{PLUGIN}:{wanted}"):
                    return observed(Reply("", publishable(model), result.spend), True)
                if not instead and (rival := rivals.named(wanted)):
                    instead = observed(Reply("", publishable(model), result.spend), rival)
        if instead:
            return instead
        if any(turn.refusal_retry for turn in self._turns):
            raise self._failed(Failure.REFUSAL, "a safety filter stopped the reply")
        last = self._last_from_model(result, otherwise=Failure.NOT_LOADED)
        if result.subtype == "success" and not last.closing_text:
            raise self._failed(Failure.UNREADABLE, "the reply has no text")
        return observed(Reply("", publishable(last.model), result.spend), False)

    def structured(self) -> Reply:
        result = self._successful_result()
        last = self._last_from_model(result, otherwise=Failure.ERROR)
        if result.structured_output is None:
            raise self._failed(Failure.UNREADABLE, "the model ignored the schema")
        return Reply(json.dumps(result.structured_output), publishable(last.model), result.spend)

    def _require_loaded(self, name: str | None) -> None:
        # An unknown command goes to the model as plain text, which answers without the skill.
        if name and not any(name in (*each.slash_commands, *each.agents) for each in self._system):
            raise self._failed(Failure.NOT_LOADED, f"Claude Code did not load {name}")

    def _messages(self) -> list[str]:
        """What the model said between its tool calls. `result` holds only the very last block."""
        turns = [turn for turn in self._turns if turn.is_from_model]
        # A skill with `context: fork` speaks in its fork. What a subagent says is not the answer.
        has_main_thread = any(turn.thread is None for turn in turns)
        thread = None if has_main_thread else turns[0].thread
        messages: list[list[str]] = [[]]
        for block in (b for turn in turns if turn.thread == thread for b in turn.message.blocks):
            if block.type == "tool_use":
                messages.append([])
            elif block.type == "text":
                messages[-1].append(block.text)
        return ["\n\n".join(texts) for texts in messages]

    def _tool_uses(self) -> list[tuple[str, _Block]]:
        """Each with the model that made it."""
        return [
            (turn.message.model, block)
            for turn in self._turns
            for block in turn.message.blocks
            if block.type == "tool_use"
        ]

    def _out_of_turns(self) -> _Result | None:
        """The result, if nothing but the limit on turns ended the run."""
        if not self._result or any(turn.error for turn in self._turns):
            return None
        return self._result if self._result.subtype == "error_max_turns" else None

    def _successful_result(self) -> _Result:
        result = self._result
        if result is None:
            raise self._silence()
        words = [result.api_error, result.stop_reason, result.subtype]
        # A skill with `context: fork` exits 0 on an API error, with the error as its answer.
        errors = [turn for turn in self._turns if turn.error]
        for turn in errors:
            words += [turn.api_error, turn.message.stop_reason, turn.error]
        fork_ended_badly = any(
            event.subtype == "task_notification" and event.status != "completed"
            for event in self._system
        )
        detail = "; ".join(result.errors) or result.result[:500] or self._finished.complaint
        detail = with_helpers_named(detail)
        if failure := next((_BY_WORD[word] for word in words if word in _BY_WORD), None):
            raise self._failed(failure, detail)
        statuses = [result.api_error_status, *(turn.api_error_status for turn in errors)]
        if status := next(filter(None, statuses), None):
            raise failed_with_status(status, detail, spend=result.spend)
        if "connection_failed" in words:
            raise CallFailed(Failure.ERROR, detail, spend=result.spend, is_unreached=True)
        if "server_error" in words or "overloaded" in words:
            raise CallFailed(Failure.ERROR, detail, spend=result.spend, is_outage=True)
        succeeded = self._finished.status == 0 and result.subtype == "success"
        if not succeeded or result.is_error or errors or fork_ended_badly:
            raise self._failed(Failure.ERROR, detail)
        return result

    def _last_from_model(self, result: _Result, otherwise: Failure) -> _Message:
        """`modelUsage` cannot say who answered: it also lists models that did chores."""
        for turn in reversed(self._turns):
            if turn.is_from_model:
                return turn.message
        if result.usage_by_model:
            raise self._failed(Failure.UNREADABLE, "the reply is empty")
        raise self._failed(otherwise, f"no model was called: {result.result[:500]}")

    def _silence(self) -> CallFailed:
        """With no events at all, the CLI has refused its arguments."""
        refused = self._finished.status == 1 and not self._events
        failure = Failure.BAD_REQUEST if refused else Failure.ERROR
        return CallFailed(failure, f"claude gave no result ({self._finished.complaint})")

    def _failed(self, failure: Failure, detail: str) -> CallFailed:
        return CallFailed(failure, detail, spend=self.spend)

    def _read(self, model: type[Model], *types: str) -> list[Model]:
        try:
            return [model.model_validate(e) for e in self._events if e.get("type") in types]
        except ValidationError as error:
            problem = f"claude printed an event of an unknown shape ({describe_invalid(error)})"
            raise CallFailed(Failure.UNREADABLE, problem) from None
