"""The route to a model is named before any call, and never recorded."""

import pytest

from support.servers import OpenAIServer
from support.skills import edit


@pytest.fixture
def server(monkeypatch):
    with OpenAIServer(lambda request: request.system) as running:
        monkeypatch.setenv("OPENAI_BASE_URL", running.environment["OPENAI_BASE_URL"])
        monkeypatch.setenv("OPENAI_API_KEY", "dummy-key")
        running.named = f"m at 127.0.0.1:{running.server_port}, billed to the key in OPENAI_API_KEY"
        yield running


@pytest.mark.parametrize(
    "command",
    [
        "promote notes --dry-run",
        "promote notes --dry-run --json",
        "promote notes --max-calls 0",
        "compare notes --dry-run",
        "compare notes --dry-run --json",
        "compare notes --max-calls 0",
        "cases check notes --calibrate --max-calls 0",
        "cases draft notes --max-calls 0",
        "doctor",
        "doctor --json",
    ],
)
def test_every_plan_names_the_route(sealed, server, command):
    sealed.git("config", "ork.runner", "openai:m")
    sealed.write(
        "skills/notes/evals/evals.json",
        '{"evals": [{"id": 1, "prompt": "practise", "assertions": ["is right"]}]}',
    )
    edit(sealed, 12)
    done = sealed.ork(*command.split(), code=None)
    assert (server.named in done.stdout + done.stderr, server.requests) == (True, [])


def test_the_route_is_not_recorded(sealed, server):
    edit(sealed, 12)
    assert server.named in sealed.ork("promote", "notes", "--runner", "openai:m").stderr
    stored = sealed.git("log", "--all", "--patch")
    assert ("openai:m" in stored, "127.0.0.1" in stored, "API_KEY" in stored) == (
        True,
        False,
        False,
    )
