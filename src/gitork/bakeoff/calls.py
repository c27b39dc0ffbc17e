"""Making calls: from the cache or for real, with retries, within a budget, on one model."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from gitork.backends.model_names import is_model
from gitork.backends.prices import likely_spend
from gitork.backends.protocol import CallFailed, Failure, Question, Reply, Spend
from gitork.bakeoff.back_off import PATIENCE_SECONDS, may_pass
from gitork.bakeoff.budget import Budget, OverBudget
from gitork.bakeoff.cache import CallCache
from gitork.bakeoff.panel import Role
from gitork.ledger.records import CallTotals
from gitork.size_limits import REPLY_CHARACTERS

MOST_SENDS = 3
_MOST_UNSERVED_CALLS = 3
_MOST_OVERDUE_CALLS = 2
_MOST_QUEUED_TIMEOUTS = 3
_MOST_LONE_OUTAGES = 8
_FIRST_PAUSE_SECONDS = 0.2
_DRAFT_TOKENS = 1500
_ABOUT_THE_REQUEST = (
    Failure.NOT_LOADED,
    Failure.BAD_REQUEST,
    Failure.PROMPT_CUT,
    Failure.TRUNCATED,
)

Call = Callable[[], Awaitable[Reply]]
Read = TypeVar("Read")


class Halted(Exception):
    """No more calls may start. `Caller.halt_reason` says why."""


class Caller:
    """The one way to call a backend. It retries, throttles, keeps to the budget and counts.

    Each skill has its own, so halting one leaves the others running.
    """

    def __init__(self, budget: Budget, roles: Sequence[Role]) -> None:
        for role in roles:
            budget.require_price(role)
        self.budget, self.roles = budget, roles
        self.most_jobs = budget.limits.jobs or min(role.backend.jobs for role in roles)
        self.is_done = False  # the rule has ruled, so trials in flight need no further call
        self.halt_reason: str | None = None
        self.turned_away: str | None = None  # why it could not make even one call
        self.calls_made = self._failed = 0
        self._suspect: Role | None = None  # whose latest failure was no fault of the skill
        self._unserved = 0  # calls in a row that a rate limit or an outage outlasted
        self._overdue: set[Call] = set()  # calls that have timed out more than once
        self._spent: list[Spend] = []
        self._made: set[tuple[int, str]] = set()
        self._reused: set[tuple[int, str]] = set()
        self._met_lasting_fault = False

    @property
    def needs_mending(self) -> bool:
        """Whether the same command would only stop in the same way."""
        return self._met_lasting_fault or bool(self._overdue)

    @property
    def totals(self) -> CallTotals:
        costs = [spend.cost_usd for spend in self._spent if spend.cost_usd is not None]
        return CallTotals(
            calls=self.calls_made,
            cached=len(self._reused - self._made),
            failed=self._failed,
            input_tokens=sum(spend.input_tokens for spend in self._spent),
            output_tokens=sum(spend.output_tokens for spend in self._spent),
            cost_usd=round(sum(costs), 6) if costs else None,
        )

    def halt(self, reason: str) -> None:
        self.halt_reason = self.halt_reason or reason

    def give_up(self, reason: str) -> None:
        """Halts over failed calls, and counts it against the backend if that is to blame."""
        if self._suspect and not self.halt_reason:
            self.budget.track_record(self._suspect).note_stopped_skill(reason)
        self.halt(reason)

    async def send_once(self, role: Role, call: Call) -> Reply:
        """Makes a call that is neither cached nor sent again."""
        return await self._with_retries(role, call, sends=1)

    def ask(self, role: Role, question: Question, read: Callable[[Reply], Read]) -> Read:
        """Puts one question outside a bake-off, uncached. Raises CallFailed or Halted."""
        expect_cost_of(question, role)

        async def answered() -> Reply:
            call = checked(partial(role.backend.answer, question), read)
            try:
                return await self._with_retries(role, call)
            finally:
                await role.backend.close()

        return read(asyncio.run(answered()))

    async def answer(
        self, role: Role, cache: CallCache, key: str, call: Call, sends: int = MOST_SENDS
    ) -> Reply:
        """The cached reply, or else that of the call, which is then cached."""
        if (reply := cache.get(key, role.model)) and role.accept_cached(reply):
            self._reused.add((id(cache), key))
            return reply
        cache.create()  # no call is paid for whose reply could not be kept
        reply = await self._with_retries(role, call, sends)
        if not is_model(reply.model, role.required_model):
            required = f"the seal requires {role.required_model}"
            why = ", which the skill's `model:` chose" if reply.skill_model else ""
            self.halt(f"The {role.title} answered with {reply.model}{why}, and {required}.")
            self._met_lasting_fault = True
            raise Halted
        cache.put(key, reply)
        self._made.add((id(cache), key))
        if len(models := role.note_live(reply)) > 1:
            self.halt(f"The {role.title} answered with different models: {' and '.join(models)}.")
            raise Halted
        return reply

    async def _with_retries(self, role: Role, call: Call, sends: int = MOST_SENDS) -> Reply:
        """Waiting for the service, or in its queue, uses up none of the sends."""
        failures: list[CallFailed] = []
        timeouts = lone_outages = 0
        throttle, record = self.budget.throttle, self.budget.track_record(role)
        answers = record.answers
        while True:
            try:
                async with throttle.slot(role.title, self.budget.timeout_for(role), self._pause):
                    was_crowded = throttle.is_crowded
                    reply = await self._within_budget(role, call)
            except Halted:
                if self.halt_reason and call in self._overdue:
                    raise failures[-1] from None  # so that the verdict names its case
                raise
            except CallFailed as error:
                self._failed += 1
                are_others_served, answers = record.answers > answers, record.answers
                # A request that always breaks the server must not keep every other call waiting.
                lone_outages += error.is_outage and are_others_served
                is_waited_for = lone_outages <= _MOST_LONE_OUTAGES
                if is_waited_for and self.budget.back_off.waits_out(role, error):
                    continue
                if error.failure is Failure.TIMEOUT:
                    timeouts += 1
                    # A server that answers some calls may have kept this one behind the others.
                    may_have_queued = was_crowded and (self._made or are_others_served)
                    if may_have_queued and timeouts <= _MOST_QUEUED_TIMEOUTS:
                        continue
                    if timeouts > 1:
                        self._overdue.add(call)
                failures.append(error)
                self._halt_if_hopeless(role, failures)
                if self.halt_reason or _is_final(failures) or len(failures) == sends:
                    raise
                await asyncio.sleep(_FIRST_PAUSE_SECONDS * 4 ** (len(failures) - 1))
            else:
                self.budget.back_off.note_answer(role)
                record.note_answer()
                self._unserved = 0
                self._overdue.discard(call)
                return reply

    def _halt_if_hopeless(self, role: Role, failures: list[CallFailed]) -> None:
        """Halts when one call's failures show that the skill's others would fare no better."""
        error = failures[-1]
        may_be_the_skill = error.is_own or error.failure in _ABOUT_THE_REQUEST
        self._suspect = None if may_be_the_skill or role.skill_models.names else role
        if may_pass(error) and _is_final(failures):
            self._unserved += 1
        is_out_for_long = (error.retry_after or 0) > PATIENCE_SECONDS
        if error.failure.stops_everything or is_out_for_long:
            self.give_up(f"The {role.title} stopped answering: {error.failure}.")
        elif may_pass(error) and self._unserved >= _MOST_UNSERVED_CALLS:
            cause = "no connection" if error.is_unreached else error.failure
            self.give_up(f"The {role.title} is not answering: {cause}.")
        if len(self._overdue) >= _MOST_OVERDUE_CALLS:
            seconds = self.budget.timeout_for(role)
            self.give_up(
                f"Calls to the {role.title} keep timing out after {seconds:g} s. "
                f"Allow more with --timeout or ork.timeout."
            )

    async def _pause(self) -> None:
        await self.budget.back_off.wait(self._is_stopping)

    def _is_stopping(self) -> bool:
        """Asked before each call. It halts if the command as a whole can make no more."""
        given_up = (self.budget.track_record(role).why_given_up for role in self.roles)
        if not self.is_done and (reason := next(filter(None, given_up), None)):
            self._turn_away(reason)
        return self.is_done or self.halt_reason is not None

    def _turn_away(self, reason: str) -> None:
        if not self.calls_made:
            self.turned_away = reason
        self.halt(reason)

    async def _within_budget(self, role: Role, call: Call) -> Reply:
        await self.budget.wait_for_room(role)
        if self._is_stopping():
            raise Halted
        try:
            with self.budget.call(role):
                return await self._send(role, call)
        except OverBudget as error:
            self._turn_away(str(error))
            raise Halted from None

    async def _send(self, role: Role, call: Call) -> Reply:
        self.calls_made += 1
        timeout = self.budget.timeout_for(role)
        try:
            async with asyncio.timeout(timeout):
                reply = await call()
            if len(reply.text) > REPLY_CHARACTERS:
                problem = f"it is longer than the limit of {REPLY_CHARACTERS:,} characters"
                raise CallFailed(Failure.UNREADABLE, problem, spend=reply.all_spend)
        except CallFailed as error:
            self._pay(role, error.spend)
            self._met_lasting_fault |= error.failure.needs_mending
            raise
        except TimeoutError:
            self.budget.charge(role.next_cost)
            problem = f"no answer in {timeout:g} s; --timeout allows more"
            raise CallFailed(Failure.TIMEOUT, problem) from None
        self._pay(role, reply.all_spend)
        if self.budget.counts_cost_of(role) and not reply.spend.tokens:
            self.halt(f"The {role.title} did not report its tokens, so no budget can hold.")
            self._met_lasting_fault = True
        return reply

    def _pay(self, role: Role, spend: Spend) -> None:
        cost = role.cost_of(spend)
        self._spent.append(replace(spend, cost_usd=cost))
        self.budget.charge(cost or 0.0)
        if spend.tokens:
            record = self.budget.track_record(role)
            role.dearest_call = max(role.dearest_call or 0.0, cost or 0.0)
            record.dearest_call = max(record.dearest_call or 0.0, role.dearest_call)


def expect_cost_of(question: Question, role: Role) -> None:
    spend = likely_spend(role.backend, len(str(question).encode()), _DRAFT_TOKENS)
    role.expected_cost = role.cost_of(spend)


def _is_final(failures: list[CallFailed]) -> bool:
    return len(failures) == MOST_SENDS or not failures[-1].failure.worth_retrying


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
