"""The real Codex binary, talking to a scripted server with a dummy key.

Opt in with ORK_TEST_CODEX=<path to the binary>; docs/handoffs.md has the command. The autouse
fixture in conftest.py has already emptied the environment and made a scratch HOME.
"""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest

from support.servers import Answer, Raw, Request, Script, ScriptedServer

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


class ResponsesServer(ScriptedServer):
    route = "/v1/responses"

    def encode(self, request: Request, response: Answer) -> Raw:
        content = [{"type": "output_text", "text": response.text}]
        message = {"type": "message", "role": "assistant", "id": "msg_1", "content": content}
        events = [
            {"type": "response.created", "response": {"id": "resp_1"}},
            {"type": "response.output_item.done", "item": message},
            {"type": "response.completed", "response": {"id": "resp_1"}},
        ]
        lines = (f"event: {each['type']}\ndata: {json.dumps(each)}\n\n" for each in events)
        return Raw("".join(lines), "text/event-stream")


@contextmanager
def real_codex(script: Script) -> Iterator[ResponsesServer]:
    assert _BINARY, "mark the test with needs_real_codex"
    with ResponsesServer(script) as server, pytest.MonkeyPatch.context() as patch:
        (Path.home() / "bin/codex").symlink_to(_BINARY)
        (Path.home() / ".codex").mkdir()
        (Path.home() / ".codex/config.toml").write_text(_CONFIG.format(url=server.url))
        patch.setenv("SCRIPTED_KEY", "dummy-key")
        yield server
