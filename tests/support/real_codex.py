"""The real Codex binary, talking to a scripted server with a dummy key.

Opt in with ORK_TEST_CODEX=<path to the binary>; CONTRIBUTING.md has the command. The autouse
fixture in conftest.py has already emptied the environment and made a scratch HOME.
"""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.servers import (
    INPUT_TOKENS,
    OUTPUT_TOKENS,
    Answer,
    Raw,
    Request,
    Script,
    ScriptedServer,
)

_BINARY = os.environ.get("ORK_TEST_CODEX") and Path(os.environ["ORK_TEST_CODEX"]).absolute()
_CONFIG = """\
model_provider = "scripted"
check_for_update_on_startup = false
[analytics]
enabled = false
[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
wire_api = "responses"
env_key = "SCRIPTED_KEY"
request_max_retries = 0
stream_max_retries = 0
"""

needs_real_codex = pytest.mark.skipif(not _BINARY, reason="ORK_TEST_CODEX is not set")


@dataclass(frozen=True)
class Code:
    """Codex calls its tools from JavaScript."""

    source: str


class ResponsesServer(ScriptedServer):
    route = "/v1/responses"

    def encode(self, request: Request, response: Answer | Code) -> Raw:
        usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS, "total_tokens": 0}
        end = {"type": "response.completed", "response": {"id": "r", "usage": usage}}
        if isinstance(response, Code):
            item = {"type": "custom_tool_call", "name": "exec", "namespace": "functions"}
            item |= {"call_id": "c", "input": response.source}
        else:
            part = {"type": "output_text", "text": response.text}
            if response.refusal:
                part = {"type": "refusal", "refusal": response.refusal}
            item = {"type": "message", "role": "assistant", "id": "m", "content": [part]}
            if response.stop:
                cut = {"id": "r", "incomplete_details": {"reason": response.stop}}
                end = {"type": "response.incomplete", "response": cut}
        events = [{"type": "response.output_item.done", "item": item}, end]
        lines = (f"event: {each['type']}\ndata: {json.dumps(each)}\n\n" for each in events)
        return Raw("".join(lines), "text/event-stream")


@contextmanager
def real_codex(script: Script) -> Iterator[ResponsesServer]:
    assert _BINARY, "mark the test with needs_real_codex"
    with ResponsesServer(script) as server, pytest.MonkeyPatch.context() as patch:
        (Path.home() / "bin/codex").unlink()
        (Path.home() / "bin/codex").symlink_to(_BINARY)
        (Path.home() / ".codex").mkdir()
        (Path.home() / ".codex/config.toml").write_text(_CONFIG.format(url=server.url))
        patch.setenv("SCRIPTED_KEY", "dummy-key")
        yield server
