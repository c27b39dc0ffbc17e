"""Making calls: from the cache or for real, with retries, within a budget, on one model."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from gitork.backends.protocol import Backend, CallFailed, Failure, Reply, Spend
from gitork.gate.cache import CallCache
from gitork.ledger.records import BackendUsed, Usage
from gitork.text import count

TRIES = 3
DEFAULT_TIMEOUT_SECONDS = 300.0
_FIRST_PAUSE_SECONDS = 0.2
_LONGEST_PAUSE_SECONDS = 120


@dataclass(frozen=True)
class Limits:
    jobs: int | None = None
    max_calls: int | None = None
    timeout: float = DEFAULT_TIMEOUT_SECONDS


class Halted(Exception):
    """No more calls may start."""


@dataclass
class Role:
    """A backend as runner or as judge, and the one model whose answers count."""

    title: str
    backend: Backend
    model: str | None = None
    live_models: list[str] = field(default_factory=list)
    has_moved: bool = False  # away from the model of cached answers that were already used

    def used(self) -> BackendUsed:
        models = self.live_models or ([self.model] if self.model else [])
        backend = self.backend
        return BackendUsed(backend=backend.label, fingerprint=backend.fingerprint, models=models)


class Caller:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self.halt_reason: str | None = None
        self._calls = self._failed = 0
        self._spent: list[Spend] = []
        self._made: set[tuple[int, str]] = set()
        self._reused: set[tuple[int, str]] = set()

    @property
    def usage(self) -> Usage:
        costs = [spend.cost_usd for spend in self._spent if spend.cost_usd is not None]
        return Usage(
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
        if reply := cache.get(key, role.model):
            role.model = reply.model
            self._reused.add((id(cache), key))
            return reply
        reply = await self._with_retries(role, call)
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
        tries = 0
        while True:
            tries += 1
            try:
                return await self._try(call)
            except CallFailed as error:
                self._failed += 1
                self._spent.append(error.spend)
                pause = error.retry_after or _FIRST_PAUSE_SECONDS * 4 ** (tries - 1)
                if error.failure.stops_everything or pause > _LONGEST_PAUSE_SECONDS:
                    self.halt(f"The {role.title} stopped answering: {error.failure}.")
                if self.halt_reason or tries == TRIES or not error.failure.worth_retrying:
                    raise
                await asyncio.sleep(pause)

    async def _try(self, call: Callable[[], Awaitable[Reply]]) -> Reply:
        if self._calls == self._limits.max_calls:
            self.halt(f"The budget of {count(self._calls, 'call')} ran out.")
        if self.halt_reason:
            raise Halted
        self._calls += 1
        try:
            async with asyncio.timeout(self._limits.timeout):
                reply = await call()
        except TimeoutError:
            raise CallFailed(Failure.TIMEOUT, f"no answer in {self._limits.timeout:g} s") from None
        self._spent.append(reply.spend)
        return reply
