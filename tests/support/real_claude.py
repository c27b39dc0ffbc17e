"""The real Claude Code binary, talking to a scripted server with a dummy key.

Opt in with ORK_TEST_CLAUDE=<path to the binary>; CONTRIBUTING.md has the command. The autouse
fixture in conftest.py has already emptied the environment and made a scratch HOME.
"""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from gitork.backends.protocol import Failure
from support.servers import (
    Answer,
    AnthropicServer,
    Grade,
    HttpError,
    Request,
    Response,
    Script,
    ToolUse,
)

_BINARY = os.environ.get("ORK_TEST_CLAUDE") and Path(os.environ["ORK_TEST_CLAUDE"]).absolute()

needs_real_claude = pytest.mark.skipif(not _BINARY, reason="ORK_TEST_CLAUDE is not set")


@contextmanager
def real_claude(script: Script, *, subscription: bool = False) -> Iterator[AnthropicServer]:
    """Inside the block, `claude` is the real one, for this process and those that it starts."""
    assert _BINARY, "mark the test with needs_real_claude"
    with (
        AnthropicServer(script) as server,
        TemporaryDirectory() as folder,
        pytest.MonkeyPatch.context() as patch,
    ):
        Path(folder, "claude").symlink_to(_BINARY)
        patch.setenv("PATH", folder, prepend=os.pathsep)
        patch.setenv("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
        patch.setenv("DISABLE_TELEMETRY", "1")
        patch.setenv("CLAUDE_CODE_MAX_RETRIES", "0")
        for name, value in server.environment.items():
            patch.setenv(name, value)
        if subscription:
            patch.delenv("ANTHROPIC_API_KEY")
            patch.setenv("CLAUDE_CODE_OAUTH_TOKEN", "dummy-token")
        yield server


@dataclass(frozen=True)
class ScriptedFailure:
    """A script under which every run fails, or with `of_judge` every grade."""

    name: str
    failure: Failure
    response: Response | Script
    of_judge: bool = False
    subscription: bool = False

    def __str__(self) -> str:
        return self.name

    def __call__(self, request: Request) -> Response:
        if request.is_grading != self.of_judge:
            return Grade(7) if request.is_grading else "An answer."
        return self.response(request) if callable(self.response) else self.response


def _stopped_once(reason: str) -> Script:
    def script(request: Request) -> Response:
        resumed = any(message["role"] == "assistant" for message in request.body["messages"])
        retried = "safety classifier" in request.text
        return "the rest." if resumed or retried else Answer("The first half, and", stop=reason)

    return script


def _usage_limit(_: Request) -> Response:
    headers = {
        "anthropic-ratelimit-unified-status": "rejected",
        "anthropic-ratelimit-unified-reset": str(int(time.time()) + 3600),
        "anthropic-ratelimit-unified-representative-claim": "five_hour",
    }
    return HttpError(429, "rate_limit_error", headers=headers)


_NO_CREDIT = HttpError(400, "invalid_request_error", "Your credit balance is too low.")
_TOO_LONG = HttpError(400, "invalid_request_error", "prompt is too long: 9 tokens > 8 maximum")

SCRIPTED_FAILURES = (
    ScriptedFailure("schema ignored", Failure.UNREADABLE, "Ten out of ten.", of_judge=True),
    ScriptedFailure("schema violated", Failure.UNREADABLE, Grade(11), of_judge=True),
    ScriptedFailure("turn limit", Failure.TRUNCATED, ToolUse("Glob", {"pattern": "*"})),
    ScriptedFailure("budget", Failure.TRUNCATED, ToolUse("Glob", {"pattern": "*"}, 50_000_000)),
    ScriptedFailure("401", Failure.NO_ACCESS, HttpError(401, "authentication_error")),
    ScriptedFailure("404", Failure.NO_ACCESS, HttpError(404, "not_found_error", "model: x")),
    ScriptedFailure("429", Failure.RATE_LIMIT, HttpError(429, "rate_limit_error")),
    ScriptedFailure("529", Failure.ERROR, HttpError(529, "overloaded_error")),
    ScriptedFailure("prompt too long", Failure.BAD_REQUEST, _TOO_LONG),
    ScriptedFailure("refusal", Failure.REFUSAL, Answer("No.", stop="refusal")),
    ScriptedFailure("refusal, then an answer", Failure.REFUSAL, _stopped_once("refusal")),
    ScriptedFailure("output limit", Failure.TRUNCATED, Answer("Half", stop="max_tokens")),
    ScriptedFailure("output limit, then the rest", Failure.TRUNCATED, _stopped_once("max_tokens")),
    ScriptedFailure("empty reply", Failure.UNREADABLE, ""),
    ScriptedFailure("no credit", Failure.USAGE_LIMIT, _NO_CREDIT),
    ScriptedFailure("usage limit", Failure.USAGE_LIMIT, _usage_limit, subscription=True),
)
