"""How many calls may be in flight: more while a backend keeps up, fewer when it pushes back."""

import asyncio
import math
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from statistics import fmean
from time import monotonic

from gitork.backends.protocol import CallFailed, Failure

_FIRST_WIDTH = 8
_NO_SLOWER = 1.25  # times the mean of the first answers
_LONGEST_LEAP = 16  # slots
_QUEUED_SHARE = 1 / 20  # of the timeout
_MOST_STRAY_OUTAGES, _RECENT_CALLS = 3, 20


class Throttle:
    """A changing number of slots for all of a command's calls. Each call in flight holds one."""

    def __init__(self, jobs: int | None, *, may_leap: bool = True) -> None:
        self.on_widening: Callable[[], None] = lambda: None
        self._most = self._usual = jobs or _FIRST_WIDTH
        self._width = float(self._most)
        self._may_leap = may_leap
        self._in_flight = self._narrowings = self._answers = 0
        self._slowest = 0.0  # of all answers, as a share of its timeout
        self._outages: deque[bool] = deque(maxlen=_RECENT_CALLS)  # whether each call met one
        self._doubles_until = math.inf
        self._is_served = True  # whether a call that began since the last narrowing was answered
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
            self._outages.append(error.is_outage)
            # Calls that were in flight together are one piece of news.
            if self._is_pushback(error) and narrowings == self._narrowings:
                self._narrow()
            raise
        else:
            self._outages.append(False)
            self._is_served |= narrowings == self._narrowings
            self._note_answer(role, monotonic() - start, timeout)
        finally:
            self._in_flight -= 1
            self._freed.set()
            self._freed = asyncio.Event()

    def _is_pushback(self, error: CallFailed) -> bool:
        """A large service fails a call now and then, however few are in flight."""
        if error.failure in (Failure.RATE_LIMIT, Failure.TIMEOUT):
            return True
        return error.is_outage and sum(self._outages) > _MOST_STRAY_OUTAGES

    def _narrow(self) -> None:
        """Halves the slots. Where that brings no answer either, the width was not the trouble."""
        earned = self._usual + self._answers  # so that a leap is taken back at once
        self._width = max(min(self._width, earned) / 2, 1)
        if self._is_served:
            self._doubles_until = self._width
        self._narrowings += 1
        self._is_served = False

    def _note_answer(self, role: str, seconds: float, timeout: float) -> None:
        """Widens if it was quick, or like an agent's, slow but no slower than at first.

        A server that queues calls answers ever later, so widening stops well before timeouts.
        """
        first = self._first_seconds.setdefault(role, [])
        if len(first) < _FIRST_WIDTH:
            first.append(seconds)
        self._answers += 1
        self._slowest = max(self._slowest, seconds / timeout)
        has_slowed = seconds >= _NO_SLOWER * fmean(first)
        if seconds < timeout / 10 or (seconds < timeout / 3 and not has_slowed):
            width, self._width = self.width, min(self._width + self._step(), self._most)
            if self.width > width:
                self.on_widening()
        elif seconds >= timeout / 3 and has_slowed and self._width >= self._usual + 1:
            self._width -= 1

    def _step(self) -> float:
        """One slot an answer doubles them in each round. Near past pushback, it is one a round.

        The first round leaps: each answer adds as many calls as could wait in a queue, one behind
        the other, and still use only a small share of the timeout.
        """
        if self._width >= self._doubles_until:
            return 1 / self._width
        if self._narrowings or not self._may_leap or self._answers > _FIRST_WIDTH:
            return 1
        return max(_QUEUED_SHARE / max(self._slowest, _QUEUED_SHARE / _LONGEST_LEAP), 1)
