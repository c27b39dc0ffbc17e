"""How many calls may be in flight: more while a backend keeps up, fewer when it pushes back."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from statistics import fmean
from time import monotonic

from gitork.backends.protocol import CallFailed, Failure
from gitork.bakeoff.back_off import may_pass

_FIRST_WIDTH = 8
_NO_SLOWER = 1.25  # times the mean of the first answers


class Throttle:
    """A changing number of slots for all of a command's calls. Each call in flight holds one."""

    def __init__(self, jobs: int | None) -> None:
        self.on_widening: Callable[[], None] = lambda: None
        self._most = jobs or _FIRST_WIDTH
        self._width = float(self._most)
        self._in_flight = self._narrowings = 0
        self._freed = asyncio.Event()
        self._first_seconds: dict[str, list[float]] = {}  # by role

    def keep_within(self, most: int) -> None:
        self._most, self._width = most, min(self._width, most)

    @property
    def width(self) -> int:
        return int(self._width)

    @property
    def is_crowded(self) -> bool:
        return self._in_flight > 1

    @asynccontextmanager
    async def slot(
        self, role: str, timeout: float, wait_out_pause: Callable[[], Awaitable[None]]
    ) -> AsyncIterator[None]:
        await wait_out_pause()
        while self._in_flight >= self.width:
            await self._freed.wait()
            await wait_out_pause()
        self._in_flight += 1
        narrowings, start = self._narrowings, monotonic()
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
            if self._keeps_up(role, monotonic() - start, timeout):
                step = 1 / self._width if self._narrowings else 1
                width, self._width = self.width, min(self._width + step, self._most)
                if self.width > width:
                    self.on_widening()
        finally:
            self._in_flight -= 1
            self._freed.set()
            self._freed = asyncio.Event()

    def _keeps_up(self, role: str, seconds: float, timeout: float) -> bool:
        """Whether an answer was quick, or like an agent's, slow but no slower than at first.

        A server that queues calls answers ever later, so widening stops well before timeouts.
        """
        first = self._first_seconds.setdefault(role, [])
        if len(first) < _FIRST_WIDTH:
            first.append(seconds)
        return seconds < max(timeout / 10, min(_NO_SLOWER * fmean(first), timeout / 3))
