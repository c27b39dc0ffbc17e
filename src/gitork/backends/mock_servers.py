"""Serving a run's mock tools to an agent.

The servers run in this process, so the SDK loads once and no mock is ever in a file, an argument
or a variable. An agent starts `mock_relay.py`, which joins its stdio to a server's socket.
"""

import asyncio
import json
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from gitork.backends.protocol import MCP_PREFIX, CallFailed, MockTool, ToolCall
from gitork.errors import OrkError
from gitork.size_limits import REPLY_BYTES
from gitork.text import shell_word

SDK = "mcp>=2.4,<3"

_RELAY = Path(__file__).with_name("mock_relay.py")
_SHORT_FOLDER = "/tmp"  # a socket's path must fit in about 100 bytes, and TMPDIR may not


@dataclass
class MockServers:
    """One run's servers: how to start each, and what they were asked."""

    folder: Path | None = None  # of their sockets
    commands: dict[str, list[str]] = field(default_factory=dict)  # by the server's name
    calls: list[ToolCall] = field(default_factory=list)
    failure: CallFailed | None = None  # of a mock itself, which must not be scored

    @property
    def config(self) -> str:
        """In the shape of `.mcp.json`."""
        servers = {
            name: {"command": words[0], "args": words[1:]} for name, words in self.commands.items()
        }
        return json.dumps({"mcpServers": servers})

    def relay_with(self, python: Path) -> list[Path]:
        """Has another Python start the relays, and gives the paths that it must be able to read."""
        for words in self.commands.values():
            words[0] = str(python)
        return [_RELAY, self.folder] if self.folder else []

    def call(self, mock: MockTool, arguments: dict[str, Any]) -> tuple[str, bool]:
        try:
            text, is_error = mock.result_for(arguments)
        except CallFailed as failure:
            self.failure = failure
            return failure.detail, True
        self.calls.append(ToolCall.of(mock.name, arguments, text))
        return text, is_error


def require_sdk() -> None:
    if not find_spec("mcp"):
        install = f"{shell_word(sys.executable)} -m pip install '{SDK}'"
        raise OrkError(
            "these cases have mock tools, and the MCP SDK is not installed",
            f"run `{install}`, or install gitork again with its extra, as `gitork[mcp]`",
        )


def server_and_tool(name: str) -> tuple[str, str]:
    server, _, tool = name.removeprefix(MCP_PREFIX).partition("__")
    return server, tool


@asynccontextmanager
async def serving(mocks: Sequence[MockTool]) -> AsyncIterator[MockServers]:
    servers = MockServers()
    if not mocks:
        yield servers
        return
    from gitork.backends.mock_session import Sessions  # the SDK takes a second to load

    by_server: dict[str, dict[str, MockTool]] = {}
    for mock in mocks:
        server, tool = server_and_tool(mock.name)
        by_server.setdefault(server, {})[tool] = mock
    async with AsyncExitStack() as stack:
        servers.folder = Path(stack.enter_context(TemporaryDirectory(dir=_SHORT_FOLDER)))
        for number, (name, tools) in enumerate(by_server.items()):
            socket, sessions = servers.folder / str(number), Sessions(name, tools, servers.call)
            stack.push_async_callback(sessions.end)
            listener = await asyncio.start_unix_server(sessions.start, socket, limit=REPLY_BYTES)
            stack.callback(listener.close)
            servers.commands[name] = [sys.executable, "-I", "-S", str(_RELAY), str(socket)]
        yield servers
    if servers.failure:
        raise servers.failure
