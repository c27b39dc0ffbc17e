"""An MCP server of the official SDK, with mock tools, on the connections of a socket."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import closing
from typing import Any

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from gitork.backends.protocol import MockTool

Call = Callable[[MockTool, dict[str, Any]], tuple[str, bool]]


class Sessions:
    """One server's connections. A program that is started for each turn makes several."""

    def __init__(self, name: str, tools: Mapping[str, MockTool], call: Call) -> None:
        self._tools, self._call = tools, call
        self._server = Server(name, on_list_tools=self._list, on_call_tool=self._answer)
        self._running: list[asyncio.Task[None]] = []

    def start(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._running.append(asyncio.create_task(self._serve(reader, writer)))

    async def end(self) -> None:
        for session in self._running:
            session.cancel()
        # A session ends in an error when its agent is killed, which says nothing about the run.
        await asyncio.gather(*self._running, return_exceptions=True)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        lines: Any = _Lines(reader, writer)
        with closing(writer):
            async with stdio_server(lines, lines) as (received, sent):
                await self._server.run(received, sent, self._server.create_initialization_options())

    async def _list(self, context: object, params: object) -> types.ListToolsResult:
        tools = [
            types.Tool(name=name, description=mock.description, input_schema=mock.input_schema)
            for name, mock in self._tools.items()
        ]
        return types.ListToolsResult(tools=tools)

    async def _answer(
        self, context: object, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        text, is_error = f"There is no tool {params.name}.", True
        if mock := self._tools.get(params.name):
            text, is_error = self._call(mock, params.arguments or {})
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=is_error)


class _Lines:
    """A connection as the text file that the SDK's transport reads and writes."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer

    async def __aiter__(self) -> AsyncIterator[str]:
        async for line in self._reader:
            yield line.decode(errors="replace")

    async def write(self, text: str) -> None:
        self._writer.write(text.encode(errors="replace"))

    async def flush(self) -> None:
        await self._writer.drain()
