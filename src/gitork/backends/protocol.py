"""What the gate asks of a backend, and what it gets back."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from pathlib import Path
from typing import Any, Literal, Protocol

Kind = Literal["skill", "subagent", "command", "instructions"]
ListedCalls = Literal["tool call", "MCP tool call"]

READING_TOOLS = ("Read", "Glob", "Grep")
ASKING_TOOL = "AskUserQuestion"
MCP_PREFIX = "mcp__"  # of a tool's name, which goes on with its server, `__` and its own name
NO_MODEL = "(none)"  # the model of a reply that was known without a call
AGENT_TIMEOUT_SECONDS = 1800.0
API_TIMEOUT_SECONDS = 600.0


@dataclass(frozen=True)
class File:
    """A file that a call is given or leaves behind.

    `path` is relative, with forward slashes. A symlink's `data` is its target.
    """

    path: str
    data: bytes
    kind: Literal["plain", "executable", "symlink"] = "plain"


@dataclass(frozen=True)
class Export:
    """One side's skill and its context, laid out as in the repository."""

    name: str
    folder: str  # where its entry is among the files; never empty
    files: tuple[File, ...]
    entry: str = "SKILL.md"
    kind: Kind = "skill"

    @property
    def entry_path(self) -> str:
        return f"{self.folder}/{self.entry}"


@dataclass(frozen=True)
class ToolCall:
    """One use of a tool during a run."""

    name: str
    input: str  # as JSON
    result: str | None = None  # kept where the case scripted it

    @classmethod
    def of(cls, name: str, arguments: object, result: str | None = None) -> "ToolCall":
        text = json.dumps(arguments, ensure_ascii=False)
        return cls(name, text.encode(errors="replace").decode(), result)

    @property
    def arguments(self) -> Any:
        return json.loads(self.input)


@dataclass(frozen=True)
class Message:
    """What the user or the assistant said."""

    role: Literal["user", "assistant"]
    content: str


Step = Message | ToolCall  # of a conversation


class ScriptedAnswer(Protocol):
    """What the user says if the skill asks."""

    @property
    def question(self) -> str:
        """A pattern. It is empty in an answer that will do for any question."""

    @property
    def answer(self) -> str: ...

    def fits(self, question: str) -> bool: ...


class MockTool(Protocol):
    """An MCP tool with canned results."""

    @property
    def name(self) -> str: ...

    @property
    def description(self) -> str: ...

    @property
    def input_schema(self) -> dict[str, Any]: ...

    def result_for(self, arguments: dict[str, Any]) -> tuple[str, bool]:
        """The text, and whether it is an error."""


@dataclass(frozen=True)
class Script:
    """The user's part in a conversation, besides the prompt."""

    earlier: tuple[Step, ...] = ()  # what was said before the prompt
    later: tuple[str, ...] = ()  # each is sent after a reply
    answers: tuple[ScriptedAnswer, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.earlier or self.later or self.answers)


@dataclass(frozen=True)
class Repository:
    """The git repository that a workspace starts as."""

    files: tuple[File, ...]  # under .git/
    summary: str  # for those who cannot run git
    commit_ids: tuple[str, ...]


@dataclass(frozen=True)
class Commit:
    """One that a run made."""

    message: str
    paths: tuple[str, ...]  # that it adds, changes or deletes


@dataclass(frozen=True)
class Rival:
    """Another skill that an agent could choose. A run never gets more of it than this."""

    name: str
    description: str
    when_to_use: str = ""


@dataclass(frozen=True)
class Task:
    """What a runner sees of a case."""

    prompt: str
    files: tuple[File, ...] = ()
    tools: tuple[str, ...] = ()  # besides READING_TOOLS, which an agent always has
    script: Script = field(default=Script(), kw_only=True)
    mocks: tuple[MockTool, ...] = field(default=(), kw_only=True)
    repository: Repository | None = field(default=None, kw_only=True)
    rivals: tuple[Rival, ...] = field(default=(), kw_only=True)  # for a trigger

    @property
    def workspace(self) -> tuple[File, ...]:
        """All that its working folder starts with."""
        return self.files + self.repository.files if self.repository else self.files


@dataclass(frozen=True)
class Criterion:
    """A dimension that a judge scores."""

    name: str
    description: str = ""


@dataclass(frozen=True)
class Submission:
    """What a judge sees: one output, and nothing of the skill or the side that made it."""

    task: Task
    output: str
    must: tuple[str, ...]
    expected_output: str | None
    dimensions: tuple[Criterion, ...]
    written: tuple[File, ...] = ()
    deleted: tuple[str, ...] = ()
    share_dimension: str = "quality"  # which the share of `must` that is met gives
    conversation: tuple[Step, ...] = ()  # between the prompt and the output
    git: str = ""  # as in a Reply
    listed_calls: ListedCalls | None = None  # the kind of which `conversation` has every one


@dataclass(frozen=True)
class Question:
    """A request that is answered without tools, files or skills, by JSON that fits the schema."""

    instructions: str
    message: str
    schema: dict[str, Any]

    def __str__(self) -> str:
        return f"{self.instructions}\n\n{self.message}"


@dataclass(frozen=True)
class Spend:
    """What a call used up."""

    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = None  # None where the backend does not say

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @classmethod
    def total(cls, spends: Sequence["Spend"]) -> "Spend":
        costs = [spend.cost_usd for spend in spends if spend.cost_usd is not None]
        return cls(
            sum(spend.input_tokens for spend in spends),
            sum(spend.output_tokens for spend in spends),
            sum(costs) if costs else None,
        )


@dataclass(frozen=True)
class Reply:
    """What a call that succeeded gave. The cache stores it as it is."""

    text: str
    model: str  # the one that really answered
    spend: Spend = Spend()
    written: tuple[File, ...] = ()  # added to its working folder, or changed there
    deleted: tuple[str, ...] = ()
    tool_calls: tuple[ToolCall, ...] | None = None  # None where the backend does not say
    failed_first: str | None = None  # how the skill itself failed in an earlier send of this call
    messages: tuple[str, ...] = ()  # the parts of `text`, if an agent spoke more than once
    skill_model: str | None = None  # the `model:` of a skill that chose for itself
    denied: tuple[str, ...] = ()  # tools whose writes the agent's own rules did not let through
    missed_the_network: bool = False  # whether a command failed for want of it in the sandbox
    overhead: Spend = Spend()  # of checking the server, which is no cost of using the skill
    conversation: tuple[Step, ...] = ()  # between the prompt and `text`, if the user spoke again
    commits: tuple[Commit, ...] = ()
    git: str = ""  # a summary of the repository that it left, if there is one
    only_mock_calls: bool = False  # whether `tool_calls` lacks any others that were made

    @property
    def all_spend(self) -> Spend:
        return Spend.total([self.spend, self.overhead])


@dataclass(frozen=True)
class Route:
    """Where a backend's calls go. It is for the user's eyes, and never for the ledger."""

    model: str  # the one that is asked for
    service: str  # a host or a provider
    access: str  # how calls are signed in, and who pays

    def __str__(self) -> str:
        return f"{self.model} at {self.service}, {self.access}"


class Ability(Enum):
    """What only some backends can do."""

    USES_TOOLS = auto()
    COUNTS_TOKENS = auto()
    COUNTS_COST = auto()
    LETS_SKILL_CHOOSE_MODEL = auto()


class Failure(StrEnum):
    """Why a call failed. The ledger stores these words, and never a backend's own."""

    ERROR = "error"
    TIMEOUT = "timeout"
    RATE_LIMIT = "rate limit"
    REFUSAL = "refusal"
    TRUNCATED = "truncated reply"
    UNREADABLE = "unreadable reply"
    NOT_LOADED = "skill not loaded"
    BAD_REQUEST = "request not accepted"
    PROMPT_CUT = "prompt cut short"
    SANDBOX = "sandbox"  # it did not start, a command went around it, or it hid a program
    NO_ACCESS = "no access"  # not signed in, a bad key, an unknown model
    USAGE_LIMIT = "usage limit"

    @property
    def stops_everything(self) -> bool:
        return self in (Failure.NO_ACCESS, Failure.USAGE_LIMIT)

    @property
    def needs_mending(self) -> bool:
        """Whether the same call would fail in the same way, however much later."""
        about_the_request = (Failure.NOT_LOADED, Failure.BAD_REQUEST, Failure.PROMPT_CUT)
        return self in (Failure.NO_ACCESS, Failure.SANDBOX) or self in about_the_request

    @property
    def worth_retrying(self) -> bool:
        return not (self.stops_everything or self.needs_mending)


class CallFailed(Exception):
    """One send failed. `is_own` says that the skill did it: a crash, a refusal, too many turns.

    `is_outage` says that the service is down for now, and `is_unreached` that no connection to it
    could be made.
    """

    def __init__(
        self,
        failure: Failure,
        detail: str,
        *,
        retry_after: float | None = None,
        spend: Spend | None = None,
        is_own: bool = False,
        is_outage: bool = False,
        is_unreached: bool = False,
    ) -> None:
        super().__init__(f"{failure}: {detail}")
        self.failure = failure
        self.detail = detail
        self.retry_after = retry_after
        self.spend = spend or Spend()
        self.is_own = is_own or failure is Failure.REFUSAL
        self.is_outage = is_outage or is_unreached
        self.is_unreached = is_unreached


class Backend(Protocol):
    """A program or a model that runs or grades. Each call is one send.

    The caller times it out by cancelling it, and retries.
    """

    label: str  # safe to publish: no arguments, paths, hosts or keys
    fingerprint: str  # a hash of all that can change its answers, the model that answers aside
    route: Route | None  # None for a command, which may call anything
    jobs: int  # the most calls in flight, unless the user says otherwise
    timeout: float  # seconds for one send, likewise
    named_files: tuple[Path, ...]  # local files that it uses for both sides alike
    abilities: frozenset[Ability]

    async def run(self, export: Export, task: Task) -> Reply: ...

    async def trigger(self, export: Export, task: Task) -> Reply:
        """Offers the skill without invoking it. The reply is for `triggering.did_trigger`."""

    async def grade(self, submission: Submission) -> Reply:
        """The reply's text is for `judging.read_grade`."""

    async def answer(self, question: Question) -> Reply: ...

    async def close(self) -> None:
        """Release connections. A later call, on another event loop, opens new ones."""
