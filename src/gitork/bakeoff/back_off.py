"""Waiting out a rate limit or an outage, with one pause for all calls."""

from asyncio import sleep
from collections.abc import Callable
from time import monotonic

from gitork.backends.protocol import CallFailed, Failure
from gitork.bakeoff.panel import Role
from gitork.text import one_line

PATIENCE_SECONDS = 150
_FIRST_PAUSE_SECONDS = 0.25
_LONGEST_PAUSE_SECONDS = 20
_SHORTEST_PAUSE_SECONDS = 0.05
_GLANCE_SECONDS = 0.25
_SECONDS_BETWEEN_NOTICES = 60
_DETAIL_SHOWN = 200


def may_pass(error: CallFailed) -> bool:
    """Whether time alone may mend it."""
    return error.failure is Failure.RATE_LIMIT or error.is_outage


class BackOff:
    """The pause that one command's calls all keep. It grows until a service answers again."""

    def __init__(self, on_wait: Callable[[str], None]) -> None:
        self._on_wait = on_wait
        self._resume_at = self._next_notice_at = monotonic()
        self._paused_for: dict[str, float] = {}  # since each backend last answered
        self._reached: set[str] = set()

    async def wait(self, is_needless: Callable[[], bool]) -> None:
        while (left := self._resume_at - monotonic()) > 0 and not is_needless():
            await sleep(min(left, _GLANCE_SECONDS))

    def note_answer(self, role: Role) -> None:
        self._reached.add(role.backend.fingerprint)
        self._paused_for.pop(role.backend.fingerprint, None)

    def waits_out(self, role: Role, error: CallFailed) -> bool:
        """Pauses all calls if this failure is worth waiting for, and says whether it is."""
        backend = role.backend.fingerprint
        if not error.is_unreached:
            self._reached.add(backend)
        # A server that was never there is more likely a wrong address than an outage.
        if not may_pass(error) or backend not in self._reached:
            return False
        now, paused_for = monotonic(), self._paused_for.get(backend, 0.0)
        left = max(self._resume_at - now, 0.0)
        if left and paused_for and error.retry_after is None:
            return True  # calls that were in flight together are one piece of news
        if max(paused_for - left, error.retry_after or 0) > PATIENCE_SECONDS:
            return False
        pause = max(_pause_after(paused_for, error.retry_after), left)
        self._paused_for[backend] = paused_for + pause - left
        self._resume_at = now + pause
        if not paused_for and now >= self._next_notice_at:
            self._next_notice_at = now + _SECONDS_BETWEEN_NOTICES
            self._on_wait(_notice(role, error))
        return True


def _pause_after(paused_for: float, retry_after: float | None) -> float:
    if retry_after is None:
        return min(max(paused_for, _FIRST_PAUSE_SECONDS), _LONGEST_PAUSE_SECONDS)
    # A server that keeps naming short waits is believed less and less.
    return max(retry_after, paused_for / 10, _SHORTEST_PAUSE_SECONDS)


def _notice(role: Role, error: CallFailed) -> str:
    trouble = "has hit a rate limit" if error.failure is Failure.RATE_LIMIT else "is unavailable"
    return (
        f"The {role.title} {trouble}. Waiting up to {PATIENCE_SECONDS} s for it to answer again. "
        f"({one_line(error.detail)[:_DETAIL_SHOWN]})"
    )
