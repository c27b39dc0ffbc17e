"""How many calls may be in flight: more while a backend keeps up, fewer when it pushes back."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from gitork.backends.protocol import CallFailed, Failure
from gitork.bakeoff.back_off import may_pass


class Throttle:
    """A changing number of slots, of which each call in flight holds one."""

    def __init__(
        self, first: int, most: int, wait_out_pause: Callable[[], Awaitable[None]]
    ) -> None:
        self._width = float(first)
        self._most = most
        self._wait_out_pause = wait_out_pause
        self._in_flight = self._narrowings = 0
        self._freed = asyncio.Event()

    @property
    def width(self) -> int:
        return int(self._width)

    @property
    def is_crowded(self) -> bool:
        return self._in_flight > 1

    @asynccontextmanager
    async def slot(self, timeout: float) -> AsyncIterator[None]:
        await self._wait_out_pause()
        while self._in_flight >= self.width:
            await self._freed.wait()
            await self._wait_out_pause()
        self._in_flight += 1
        narrowings, start = self._narrowings, time.monotonic()
        try:
            yield
        except CallFailed as error:
            is_pushback = may_pass(error) or error.failure is Failure.TIMEOUT
            # Calls that were in flight together are one piece of news.
            if is_pushback and narrowings == self._narrowings:
                self._width = max(self._width / 2, 1)
                self._narrowings += 1
            raise
        else:
            # A server that queues calls answers ever later, so widening stops well before timeouts.
            if time.monotonic() - start < timeout / 10:
                step = 1 / self._width if self._narrowings else 1
                self._width = min(self._width + step, self._most)
        finally:
            self._in_flight -= 1
            self._freed.set()
            self._freed = asyncio.Event()
