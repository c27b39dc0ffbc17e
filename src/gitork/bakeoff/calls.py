"""Making calls: from the cache or for real, with retries, within a budget, on one model."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, replace

from gitork.backends.protocol import CallFailed, Failure, Reply, Spend
from gitork.backends.spec import is_model
from gitork.bakeoff.cache import CallCache
from gitork.bakeoff.panel import Role
from gitork.bakeoff.throttle import Throttle
from gitork.ledger.records import CallTotals
from gitork.size_limits import REPLY_CHARACTERS
from gitork.text import count

MOST_SENDS = 3
_MOST_CROWDED_SENDS = 5
_FIRST_JOBS = 8
DEFAULT_TIMEOUT_SECONDS = 300.0
_FIRST_PAUSE_SECONDS = 0.2
_LONGEST_PAUSE_SECONDS = 120


@dataclass(frozen=True)
class Limits:
    jobs: int | None = None
    max_calls: int | None = None
    timeout: float = DEFAULT_TIMEOUT_SECONDS
    max_cost: float | None = None

    def after(self, caller: "Caller") -> "Limits":
        """What is left, for a budget that several bake-offs share."""
        calls, cost = self.max_calls, self.max_cost
        return replace(
            self,
            max_calls=None if calls is None else calls - caller.usage.calls,
            max_cost=None if cost is None else max(cost - caller.charged, 0),
        )


class Halted(Exception):
    """No more calls may start."""


class Caller:
    def __init__(self, limits: Limits, roles: Iterable[Role]) -> None:
        self._limits = limits
        most = limits.jobs or min(role.backend.jobs for role in roles)
        self.throttle = Throttle(limits.jobs or min(most, _FIRST_JOBS), most, limits.timeout)
        self.is_done = False  # the rule has ruled, so trials in flight need no further call
        self.halt_reason: str | None = None
        self._calls = self._failed = 0
        self._spent: list[Spend] = []
        self.charged = 0.0  # against the budget, which also counts calls that never came back
        self._reserved: list[float] = []
        self._call_ended = asyncio.Event()
        self._made: set[tuple[int, str]] = set()
        self._reused: set[tuple[int, str]] = set()

    @property
    def usage(self) -> CallTotals:
        costs = [spend.cost_usd for spend in self._spent if spend.cost_usd is not None]
        return CallTotals(
            calls=self._calls,
            cached=len(self._reused - self._made),
            failed=self._failed,
            input_tokens=sum(spend.input_tokens for spend in self._spent),
            output_tokens=sum(spend.output_tokens for spend in self._spent),
            cost_usd=round(sum(costs), 6) if costs else None,
        )

    def halt(self, reason: str) -> None:
        self.halt_reason = self.halt_reason or reason

    async def answer(
        self, role: Role, cache: CallCache, key: str, call: Callable[[], Awaitable[Reply]]
    ) -> Reply:
        if (reply := cache.get(key, role.model)) and is_model(reply.model, role.required_model):
            role.model = reply.model
            self._reused.add((id(cache), key))
            return reply
        reply = await self._with_retries(role, call)
        if not is_model(reply.model, role.required_model):
            required = f"the seal requires {role.required_model}"
            self.halt(f"The {role.title} answered with {reply.model}, and {required}.")
            raise Halted
        cache.put(key, reply)
        self._made.add((id(cache), key))
        self._note_model(role, reply.model)
        return reply

    def _note_model(self, role: Role, model: str) -> None:
        if model not in role.live_models:
            role.live_models.append(model)
        if len(role.live_models) > 1:
            models = " and ".join(role.live_models)
            self.halt(f"The {role.title} answered with different models: {models}.")
            raise Halted
        role.has_moved |= role.model not in (None, model)
        role.model = model

    async def _with_retries(self, role: Role, call: Callable[[], Awaitable[Reply]]) -> Reply:
        sends = crowded = 0
        while True:
            try:
                async with self.throttle.slot():
                    was_alone = self.throttle.width == 1
                    return await self._send(role, call)
            except CallFailed as error:
                self._failed += 1
                # A rate limit that our own calls ran into is not this call's failure.
                if (
                    error.failure is Failure.RATE_LIMIT
                    and not was_alone
                    and crowded < _MOST_CROWDED_SENDS
                ):
                    crowded += 1
                else:
                    sends += 1
                pause = error.retry_after or _FIRST_PAUSE_SECONDS * 4 ** max(sends - 1, 0)
                if error.failure.stops_everything or pause > _LONGEST_PAUSE_SECONDS:
                    self.halt(f"The {role.title} stopped answering: {error.failure}.")
                if self.halt_reason or sends == MOST_SENDS or not error.failure.worth_retrying:
                    raise
                await asyncio.sleep(pause)

    async def _send(self, role: Role, call: Callable[[], Awaitable[Reply]]) -> Reply:
        reserve = await self._room_for(role)
        if self.is_done:
            raise Halted
        if self._calls == self._limits.max_calls:
            self.halt(f"The budget of {count(self._calls, 'call')} ran out.")
        if self.halt_reason:
            raise Halted
        self._calls += 1
        self._reserved.append(reserve)
        try:
            async with asyncio.timeout(self._limits.timeout):
                reply = await call()
            if len(reply.text) > REPLY_CHARACTERS:
                problem = f"it is longer than the limit of {REPLY_CHARACTERS:,} characters"
                raise CallFailed(Failure.UNREADABLE, problem, spend=reply.spend)
            self._pay(role, reply.spend)
            self._require_meter(role, reply)
        except CallFailed as error:
            self._pay(role, error.spend)
            raise
        except TimeoutError:
            self.charged += role.next_cost
            raise CallFailed(Failure.TIMEOUT, f"no answer in {self._limits.timeout:g} s") from None
        finally:
            self._reserved.remove(reserve)
            self._call_ended.set()
            self._call_ended = asyncio.Event()
        return reply

    async def _room_for(self, role: Role) -> float:
        """Waits until the budget covers one more call besides those in flight, and prices it."""
        budget = self._limits.max_cost
        if budget is None or not role.is_metered:
            return 0.0
        while not self.halt_reason:
            left = budget - self.charged
            # A forecast can be far out, so the first call goes alone and shows the real cost.
            reserve = max(left if role.dearest_call is None else 0.0, role.next_cost)
            if sum(self._reserved) + reserve <= left:
                return reserve
            if self._reserved:
                await self._call_ended.wait()
            else:
                self.halt(f"The budget of ${budget:g} does not cover another call.")
        return 0.0

    def _require_meter(self, role: Role, reply: Reply) -> None:
        is_capped = self._limits.max_cost is not None and role.is_metered
        if is_capped and not reply.spend.tokens:
            self.halt(f"The {role.title} did not report its tokens, so no budget can hold.")

    def _pay(self, role: Role, spend: Spend) -> None:
        cost = role.cost_of(spend)
        self._spent.append(replace(spend, cost_usd=cost))
        self.charged += cost or 0.0
        if spend.tokens:
            role.dearest_call = max(role.dearest_call or 0.0, cost or 0.0)
