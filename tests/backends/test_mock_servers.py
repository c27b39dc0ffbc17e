"""Mock tools, as agents and the SDK's own client meet them."""

import asyncio
import json
import sys

import pytest

from gitork.backends.mock_servers import serving
from gitork.backends.protocol import CallFailed, ToolCall
from gitork.cases.mocks import read_mocks
from support.conversations import CLIENT, DESK, GET_TICKET, in_order, needs_mcp
from support.real_claude import needs_real_claude, real_claude
from support.real_codex import Code, needs_real_codex, real_codex
from support.servers import ToolUse

pytestmark = [needs_mcp, pytest.mark.slow]

FOUND = ToolCall.of(GET_TICKET, {"id": "T-7"}, "T-7: 印刷できない")


def test_the_sdks_client_lists_and_calls_them():
    from mcp import ClientSession, StdioServerParameters, stdio_client

    large = "x" * 300_000

    async def use():
        async with serving(read_mocks(DESK | {"mcp__other__big": large})) as servers:
            assert "T-7" not in servers.config
            assert all(place.is_socket() for place in servers.folder.iterdir())
            started = json.loads(servers.config)["mcpServers"]
            assert list(started) == ["help-desk", "other"]
            results = []
            for server, tool in (("help-desk", "get_ticket"), ("other", "big")):
                async with (
                    stdio_client(StdioServerParameters(**started[server])) as streams,
                    ClientSession(*streams) as session,
                ):
                    await session.initialize()
                    assert [each.name for each in (await session.list_tools()).tools] == [tool]
                    for wanted in ("T-7", large):
                        results.append(await session.call_tool(tool, {"id": wanted}))
        assert not servers.folder.exists() and servers.calls[0] == FOUND
        return [(each.content[0].text, each.is_error) for each in results]

    expected = [(FOUND.result, False), ("No such ticket.", True), *[(large, False)] * 2]
    assert asyncio.run(use()) == expected


def test_a_commands_calls_are_seen_without_a_log(run_case, tmp_path):
    (tmp_path / "agent.py").write_text(CLIENT)
    spec = f"command:{sys.executable} -S agent.py"
    reply = run_case(spec, mock_tools=DESK, later_messages="Again.")
    assert (reply.text.strip(), reply.tool_calls) == (FOUND.result, (FOUND, FOUND))
    assert reply.only_mock_calls


def test_a_commands_logged_call_counts_once(run_case, tmp_path):
    lines = "".join(json.dumps({"name": name}) + "\n" for name in (GET_TICKET, "Bash"))
    log = f'open(os.environ["ORK_TOOL_LOG"], "w").write({lines!r})'
    (tmp_path / "agent.py").write_text(CLIENT + log)
    reply = run_case(f"command:{sys.executable} -S agent.py", mock_tools=DESK)
    assert reply.tool_calls == (FOUND, ToolCall.of("Bash", None)) and not reply.only_mock_calls


@needs_real_claude
@pytest.mark.parametrize("frontmatter", ["name: x", "context: fork"])
def test_claude_calls_one(run_case, frontmatter):
    calls = [ToolUse(GET_TICKET, {"id": wanted}) for wanted in ("T-7", "T-8")]
    with real_claude(in_order(*calls, "It cannot print.")) as server:
        reply = run_case("claude", f"---\n{frontmatter}\n---\nLook it up.", mock_tools=DESK)
    assert reply.text == "It cannot print."
    assert reply.tool_calls == (FOUND, ToolCall.of(GET_TICKET, {"id": "T-8"}, "No such ticket."))
    assert server.requests[0].tools[GET_TICKET]["properties"] == {"id": {"type": "string"}}
    assert server.requests[-1].tool_results == [FOUND.result, "No such ticket."]


@needs_real_claude
@pytest.mark.parametrize("offer", [False, True])
def test_a_server_that_claude_cannot_start_gives_no_score(run_case, monkeypatch, offer):
    monkeypatch.setattr("gitork.backends.mock_servers._RELAY", "missing.py")
    with real_claude(lambda request: "I guess."), pytest.raises(CallFailed, match="help-desk"):
        run_case("claude", mock_tools=DESK, offer=offer)


@needs_real_codex
def test_codex_calls_one(run_case):
    call = Code('text(await tools.mcp__help_desk__get_ticket({id: "T-7"}))')
    with real_codex(in_order(call, "It cannot print.")) as server:
        reply = run_case("codex", mock_tools=DESK)
    assert (reply.text, reply.tool_calls) == ("It cannot print.", (FOUND,))
    assert FOUND.result in json.dumps(server.requests[-1].body, ensure_ascii=False)
