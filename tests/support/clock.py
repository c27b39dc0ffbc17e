"""A clock that jumps over the pauses between tries, for commands that run in this process."""

import asyncio

from gitork.bakeoff import back_off, calls


class SkippingClock:
    def __init__(self, monkeypatch):
        self.now = 0.0
        monkeypatch.setattr(back_off, "monotonic", lambda: self.now)
        monkeypatch.setattr(back_off, "sleep", self._sleep)
        monkeypatch.setattr(calls, "_FIRST_PAUSE_SECONDS", 0)

    async def _sleep(self, seconds):
        end = self.now + seconds + 1e-6  # or rounding could leave a pause that never ends
        await asyncio.sleep(0)
        self.now = max(self.now, end)
