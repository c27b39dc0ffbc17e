"""The limits that a user sets on calls, and what is left of them."""

import asyncio
import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from gitork.backends.prices import price_key
from gitork.backends.protocol import Ability
from gitork.bakeoff.back_off import BackOff
from gitork.bakeoff.panel import Role
from gitork.bakeoff.throttle import Throttle
from gitork.bakeoff.track_record import TrackRecord
from gitork.errors import OrkError
from gitork.text import count, shell_word

_DEARER_SKILL = 10  # how many times dearer a skill's first call is allowed to be than any so far


@dataclass(frozen=True)
class Limits:
    """`--jobs`, `--max-calls`, `--timeout` and `--max-cost`."""

    jobs: int | None = None
    max_calls: int | None = None
    timeout: float | None = None
    max_cost: float | None = None


class OverBudget(Exception):
    """The next call would pass a limit. Its text says which."""


class Budget:
    """What one command's bake-offs and drafts all draw on: limits, calls in flight and patience.

    `on_wait` gets a sentence for the user when calls pause for a rate limit or an outage.
    """

    def __init__(self, limits: Limits, on_wait: Callable[[str], None] = lambda _: None) -> None:
        self.limits = limits
        self.back_off = BackOff(on_wait)
        # A leap into a rate limit is refused, and refused calls count towards --max-calls.
        self.throttle = Throttle(limits.jobs, may_leap=limits.max_calls is None)
        self.calls_made = 0
        self.why_spent: str | None = None
        self._track_records: dict[tuple[str, str], TrackRecord] = defaultdict(TrackRecord)
        self._dollars = 0.0  # also for calls that never came back
        self._reserved: list[float] = []  # for each call in flight
        self._call_ended = asyncio.Event()

    @property
    def is_limited(self) -> bool:
        return self.limits.max_calls is not None or self.limits.max_cost is not None

    def track_record(self, role: Role) -> TrackRecord:
        return self._track_records[role.title, role.backend.fingerprint]

    def covers(self, calls: float, dollars: float) -> bool:
        most_calls = self.limits.max_calls
        has_calls = most_calls is None or self.calls_made + calls <= most_calls
        return has_calls and (not dollars or sum(self._reserved) + dollars <= self._left)

    def likely_cost(self, role: Role) -> float:
        """What a call takes from --max-cost. Until one has shown that, it could be anything."""
        if not self.counts_cost_of(role):
            return 0.0
        dearest = self.track_record(role).dearest_call
        return math.inf if dearest is None else max(dearest, role.next_cost)

    def timeout_for(self, role: Role) -> float:
        return self.limits.timeout or role.timeout or role.backend.timeout

    def counts_cost_of(self, role: Role) -> bool:
        return self.limits.max_cost is not None and role.is_metered

    def require_price(self, role: Role) -> None:
        has_price = role.price or Ability.COUNTS_COST in role.backend.abilities
        if self.counts_cost_of(role) and not has_price:
            raise OrkError(
                f"--max-cost needs the price of {role.backend.label}",
                f"give its dollars for a million tokens in and out: "
                f"`git config {shell_word(price_key(role.backend))} 2/10`",
            )

    async def wait_for_room(self, role: Role) -> None:
        """Returns once one more call is covered, or no call in flight could free anything."""
        while self._reserved and not self._covers(role):
            await self._call_ended.wait()

    @contextmanager
    def call(self, role: Role) -> Iterator[None]:
        """Counts one call, and keeps its likely cost aside while it is in flight."""
        if not self._covers(role):
            dollars = self.limits.max_cost
            self.why_spent = f"The budget of ${dollars:g} does not cover another call."
        elif self.calls_made == self.limits.max_calls:
            self.why_spent = f"The budget of {count(self.calls_made, 'call')} ran out."
        # Once spent it stays so, or what is left would buy a few calls for each cheaper skill.
        if self.why_spent:
            raise OverBudget(self.why_spent)
        self.calls_made += 1
        reserve = self._reserve_for(role)
        self._reserved.append(reserve)
        try:
            yield
        finally:
            self._reserved.remove(reserve)
            self._call_ended.set()
            self._call_ended = asyncio.Event()

    def charge(self, dollars: float) -> None:
        self._dollars += dollars

    @property
    def _left(self) -> float:
        return (self.limits.max_cost or 0.0) - self._dollars

    def _covers(self, role: Role) -> bool:
        if not self.counts_cost_of(role):
            return True
        return sum(self._reserved) + self._reserve_for(role) <= self._left

    def _reserve_for(self, role: Role) -> float:
        if not self.counts_cost_of(role):
            return 0.0
        if role.dearest_call is None:
            # A forecast can be far out, so a skill's first call goes alone unless much is left.
            return max(min(self._left, _DEARER_SKILL * self.likely_cost(role)), role.next_cost)
        return role.next_cost
