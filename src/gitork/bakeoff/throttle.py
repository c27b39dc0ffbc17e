"""How many calls may be in flight: more while a backend keeps up, fewer when it pushes back."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from gitork.backends.protocol import CallFailed, Failure

_PUSHBACK = (Failure.RATE_LIMIT, Failure.TIMEOUT)


class Throttle:
    def __init__(self, first: int, most: int, timeout: float) -> None:
        self._width = float(first)
        self._most = most
        # A server that queues calls answers ever later. Widening stops well before they time out.
        self._quick = timeout / 10
        self._in_flight = self._narrowings = 0
        self._freed = asyncio.Event()

    @property
    def width(self) -> int:
        return int(self._width)

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[None]:
        while self._in_flight >= self.width:
            await self._freed.wait()
        self._in_flight += 1
        narrowings, start = self._narrowings, time.monotonic()
        try:
            yield
        except CallFailed as error:
            # Calls that were in flight together are one piece of news.
            if error.failure in _PUSHBACK and narrowings == self._narrowings:
                self._width = max(self._width / 2, 1)
                self._narrowings += 1
            raise
        else:
            if time.monotonic() - start < self._quick:
                step = 1 / self._width if self._narrowings else 1
                self._width = min(self._width + step, self._most)
        finally:
            self._in_flight -= 1
            self._freed.set()
            self._freed = asyncio.Event()
