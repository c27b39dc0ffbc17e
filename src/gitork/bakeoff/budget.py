"""The limits that a user sets on calls, and what is left of them."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from gitork.backends.prices import price_key
from gitork.backends.protocol import Ability
from gitork.bakeoff.back_off import BackOff
from gitork.bakeoff.panel import Role
from gitork.errors import OrkError
from gitork.text import count, shell_word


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
    """What one command has spent of its limits and its patience, over all bake-offs and drafts.

    `on_wait` gets a sentence for the user when calls pause for a rate limit or an outage.
    """

    def __init__(self, limits: Limits, on_wait: Callable[[str], None] = lambda _: None) -> None:
        self.limits = limits
        self.back_off = BackOff(on_wait)
        self._calls = 0
        self._dollars = 0.0  # also for calls that never came back
        self._reserved: list[float] = []  # for each call in flight
        self._call_ended = asyncio.Event()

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
            raise OverBudget(f"The budget of ${dollars:g} does not cover another call.")
        if self._calls == self.limits.max_calls:
            raise OverBudget(f"The budget of {count(self._calls, 'call')} ran out.")
        self._calls += 1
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
            # A forecast can be far out, so the first call goes alone and shows the real cost.
            return max(self._left, role.next_cost)
        return role.next_cost
