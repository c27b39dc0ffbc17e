"""How many connections an API gets, and for how long they are kept."""

import asyncio
import resource

import pytest

from gitork.backends import http
from gitork.backends.http import JsonApi, connections_that_fit


@pytest.mark.parametrize(("open_files", "connections"), [(256, 64), (1024, 128)])
def test_they_leave_room_for_other_files(monkeypatch, open_files, connections):
    monkeypatch.setattr(resource, "getrlimit", lambda _: (open_files, open_files))
    assert connections_that_fit() == connections


@pytest.mark.parametrize(("idle_seconds", "connections"), [(60, 3), (-1, 6)])
def test_they_are_used_again_unless_long_idle_and_all_get_closed(
    monkeypatch, idle_seconds, connections
):
    monkeypatch.setattr(http, "_IDLE_SECONDS", idle_seconds)
    served = []

    async def serve(reader, writer):
        served.append(asyncio.current_task())
        while data := await reader.read(1000):
            if data.endswith(b"{}"):
                writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}")
        writer.close()

    async def two_rounds():
        async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
            api = JsonApi(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}", {}, ())
            for _ in range(2):
                assert await asyncio.gather(*(api.post({}) for _ in range(3))) == [b"{}"] * 3
            await api.close()
            await asyncio.wait_for(asyncio.gather(*served), 60)

    asyncio.run(two_rounds())
    assert len(served) == connections
