"""Making calls: from the cache or for real, with retries, within a budget, on one model."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from gitork.backends.prices import likely_spend
from gitork.backends.protocol import CallFailed, Failure, Question, Reply, Spend
from gitork.backends.spec import is_model
from gitork.bakeoff.budget import Budget, OverBudget
from gitork.bakeoff.cache import CallCache
from gitork.bakeoff.panel import Role
from gitork.bakeoff.throttle import Throttle
from gitork.ledger.records import CallTotals
from gitork.size_limits import REPLY_CHARACTERS

MOST_SENDS = 3
_MOST_CROWDED_SENDS = 5
_FIRST_JOBS = 8
_FIRST_PAUSE_SECONDS = 0.2
_LONGEST_PAUSE_SECONDS = 120
_DRAFT_TOKENS = 1500

Call = Callable[[], Awaitable[Reply]]
Read = TypeVar("Read")


class Halted(Exception):
    """No more calls may start. `Caller.halt_reason` says why."""


class Caller:
    """The one way to call a backend. It retries, throttles, keeps to the budget and counts."""

    def __init__(self, budget: Budget, roles: Sequence[Role]) -> None:
        for role in roles:
            budget.require_price(role)
        self.budget, self.roles = budget, roles
        jobs = budget.limits.jobs
        most = jobs or min(role.backend.jobs for role in roles)
        self.throttle = Throttle(jobs or min(most, _FIRST_JOBS), most, budget.limits.timeout)
        self.is_done = False  # the rule has ruled, so trials in flight need no further call
        self.halt_reason: str | None = None
        self._calls = self._failed = 0
        self._spent: list[Spend] = []
        self._made: set[tuple[int, str]] = set()
        self._reused: set[tuple[int, str]] = set()

    @property
    def totals(self) -> CallTotals:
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

    async def close(self) -> None:
        for role in self.roles:
            await role.backend.close()

    def ask(self, role: Role, question: Question, read: Callable[[Reply], Read]) -> Read:
        """Puts one question outside a bake-off, uncached. Raises CallFailed or Halted."""
        spend = likely_spend(role.backend, len(str(question).encode()), _DRAFT_TOKENS)
        role.expected_cost = role.cost_of(spend)

        async def answered() -> Reply:
            call = checked(partial(role.backend.answer, question), read)
            try:
                return await self._with_retries(role, call)
            finally:
                await self.close()

        return read(asyncio.run(answered()))

    async def answer(self, role: Role, cache: CallCache, key: str, call: Call) -> Reply:
        """The cached reply, or else that of the call, which is then cached."""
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

    async def _with_retries(self, role: Role, call: Call) -> Reply:
        sends = crowded = 0
        while True:
            try:
                async with self.throttle.slot():
                    was_alone = self.throttle.width == 1
                    return await self._within_budget(role, call)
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

    async def _within_budget(self, role: Role, call: Call) -> Reply:
        await self.budget.wait_for_room(role)
        if self.is_done or self.halt_reason:
            raise Halted
        try:
            with self.budget.call(role):
                return await self._send(role, call)
        except OverBudget as error:
            self.halt(str(error))
            raise Halted from None

    async def _send(self, role: Role, call: Call) -> Reply:
        self._calls += 1
        timeout = self.budget.limits.timeout
        try:
            async with asyncio.timeout(timeout):
                reply = await call()
            if len(reply.text) > REPLY_CHARACTERS:
                problem = f"it is longer than the limit of {REPLY_CHARACTERS:,} characters"
                raise CallFailed(Failure.UNREADABLE, problem, spend=reply.all_spend)
        except CallFailed as error:
            self._pay(role, error.spend)
            raise
        except TimeoutError:
            self.budget.charge(role.next_cost)
            raise CallFailed(Failure.TIMEOUT, f"no answer in {timeout:g} s") from None
        self._pay(role, reply.all_spend)
        if self.budget.counts_cost_of(role) and not reply.spend.tokens:
            self.halt(f"The {role.title} did not report its tokens, so no budget can hold.")
        return reply

    def _pay(self, role: Role, spend: Spend) -> None:
        cost = role.cost_of(spend)
        self._spent.append(replace(spend, cost_usd=cost))
        self.budget.charge(cost or 0.0)
        if spend.tokens:
            role.dearest_call = max(role.dearest_call or 0.0, cost or 0.0)


def checked(call: Call, read: Callable[[Reply], object]) -> Call:
    """The call, failing if `read` refuses its reply. Such a reply is sent for again, not cached."""

    async def call_and_read() -> Reply:
        reply = await call()
        try:
            read(reply)
        except CallFailed as error:
            error.spend = reply.all_spend
            raise
        return reply

    return call_and_read
