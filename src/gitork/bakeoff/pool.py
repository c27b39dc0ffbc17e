"""The pool: running the bake-offs of any number of skills together, on one budget.

What is done for one skill is its *work*: a generator of ordinary blocking code, which waits for a
bake-off with `yield from`. It may wait for several in turn, or for none.

    def score(skill: Skill) -> Work[Scores | None]:
        conditions = set_up(..., backends, budget)  # the same two objects for every skill
        bake_off = BakeOff(conditions, champion, challenger)
        scores = yield from bake_off.run(rule)
        ...  # record it
        return scores

    was_interrupted = run_together(skills, score, on_end=show)
    scores = run_alone(score(skill))

Works and `on_end` run one at a time on the calling thread, so they can use git and print. Calls are
made by an event loop on a second thread, and go on meanwhile.
"""

import asyncio
import math
from collections import deque
from collections.abc import Awaitable, Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field
from functools import partial
from threading import Thread
from typing import Any, NamedTuple, Self, TypeVar

from gitork.backends.protocol import Backend
from gitork.bakeoff.calls import Caller
from gitork.bakeoff.line import Line, Place
from gitork.errors import NotTried, OrkError

_SKILLS_KEPT_READY = 2  # so that calls need not wait while the next skill is read or a win is made
_MOST_UNRECORDED = 8  # skills whose calls are over. Past this, no other begins.
_GLANCE_SECONDS = 0.02
_INTERRUPTED = object()

Item = TypeVar("Item")
Result = TypeVar("Result")


class Calls(NamedTuple):
    """What a work waits for. `BakeOff.run` yields it, and is sent what `make` gives."""

    caller: Caller
    make: Callable[[Place], Awaitable[object]]
    most_calls: float


Work = Generator[Calls, Any, Result]


def run_together(
    items: Iterable[Item],
    work_on: Callable[[Item], Work[Result]],
    on_end: Callable[[Item, Result | OrkError], None],
    clash: Callable[[Item, Item], bool] = lambda *_: False,
) -> bool:
    """Does each item's work, and hands over each result as it ends. True if it was interrupted.

    A work begins only when there is room for its calls and no item that it would `clash` with is
    at work. Earlier items go first. An OrkError ends only the work that raised it. A work whose
    first call finds the budget spent, or a backend given up on, ends as `NotTried`.

    Ctrl-C ends every bake-off as it would end one, and lets each work finish. `on_end` never hears
    of those that had not begun, or that raise KeyboardInterrupt.
    """

    def skill_by_skill(item: Item) -> Work[None]:
        try:
            result: Result | OrkError = yield from work_on(item)
        except OrkError as error:
            result = error
        on_end(item, result)

    jobs = (_Job(item, skill_by_skill(item)) for item in items)
    with _Pool(jobs, clash, turns_away=True) as pool:
        pool.run()
    return pool.was_interrupted


def run_alone(work: Work[Result]) -> Result:
    """Does one work, and gives its result or raises its error."""
    results = []

    def keeping_the_result() -> Work[None]:
        results.append((yield from work))

    with _Pool([_Job(None, keeping_the_result())], lambda *_: False, turns_away=False) as pool:
        pool.run()
    if not results:
        raise KeyboardInterrupt
    return results[0]


@dataclass(eq=False)
class _Job:
    """An item's work, with the calls that it has waited for."""

    item: Any
    work: Work[None]
    place: Place = field(init=False)  # once it has begun
    calls: list[Calls] = field(default_factory=list)
    future: Future[object] | None = None  # None while it runs, or if Ctrl-C cut it off there

    @property
    def can_go_on(self) -> bool:
        return not self.future or self.future.done()


class _Pool:
    """Moves works forward on this thread, and has their calls made on another."""

    def __init__(
        self, jobs: Iterable[_Job], clash: Callable[[Any, Any], bool], *, turns_away: bool
    ) -> None:
        self.was_interrupted = False
        self._waiting, self._clash, self._turns_away = deque(jobs), clash, turns_away
        self._jobs: list[_Job] = []  # that have begun
        self._line = Line()
        self._backends: set[Backend] = set()
        self._tasks: set[asyncio.Task[Any]] = set()
        self._loop, self._closed = asyncio.new_event_loop(), asyncio.Event()
        self._thread = Thread(target=self._run_the_loop, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._loop.call_soon_threadsafe(self._closed.set)
        self._thread.join()
        for job in self._jobs:
            job.work.close()

    def run(self) -> None:
        while self._waiting or self._jobs:
            try:
                self._take_a_step()
            except KeyboardInterrupt:
                self._interrupt()

    def _take_a_step(self) -> None:
        if not self._line.is_ending and self._are_few_left():
            self._loop.call_soon_threadsafe(self._line.near_the_end)
        if self._waiting and self._may_begin(self._waiting[0]):
            job = self._waiting.popleft()
            job.place = Place(self._line)
            self._jobs.append(job)
            self._resume(job, partial(next, job.work))
        elif ended := next((job for job in self._jobs if job.can_go_on), None):
            self._resume(ended, self._reply_to(ended))
        else:
            wait([job.future for job in self._jobs if job.future], _GLANCE_SECONDS, FIRST_COMPLETED)

    def _are_few_left(self) -> bool:
        """Whether one pass of every skill that has not begun could all be in flight at once."""
        if not self._waiting:
            return True
        pass_size = max((job.place.pass_size for job in self._jobs), default=math.inf)
        return len(self._waiting) * pass_size <= self._line.width

    def _may_begin(self, job: _Job) -> bool:
        """Each job holds its skill in memory, so only as many begin as can keep the calls busy."""
        ready = sum(other.place.is_waiting for other in self._jobs)
        if ready >= _SKILLS_KEPT_READY and not self._are_few_left():
            return False
        if sum(other.can_go_on for other in self._jobs) >= _MOST_UNRECORDED:
            return False
        if len(self._jobs) >= self._line.width + _SKILLS_KEPT_READY:
            return False
        return not any(self._clash(other.item, job.item) for other in self._jobs)

    def _resume(self, job: _Job, go_on: Callable[[], Calls]) -> None:
        """Runs a work until it ends or waits for calls again."""
        job.future = None
        try:
            job.calls.append(go_on())
        except BaseException as ending:
            self._jobs.remove(job)
            self._loop.call_soon_threadsafe(job.place.leave)
            if not isinstance(ending, StopIteration):
                raise
        else:
            job.place.is_waiting = True
            job.future = asyncio.run_coroutine_threadsafe(self._make(job), self._loop)

    def _reply_to(self, job: _Job) -> Callable[[], Calls]:
        if job.future and (error := job.future.exception()):
            return partial(job.work.throw, error)
        if not job.future or (result := job.future.result()) is _INTERRUPTED:
            return partial(job.work.throw, KeyboardInterrupt())
        refusal = job.calls[0].caller.turned_away
        if refusal and self._turns_away and len(job.calls) == 1:
            return partial(job.work.throw, NotTried(refusal))
        return partial(job.work.send, result)

    def _interrupt(self) -> None:
        self.was_interrupted = True
        self._waiting.clear()
        self._loop.call_soon_threadsafe(self._cancel_calls)

    # The rest runs on the event loop's thread.

    def _run_the_loop(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve())

    async def _serve(self) -> None:
        await self._closed.wait()
        self._cancel_calls()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        for backend in self._backends:
            await backend.close()

    async def _make(self, job: _Job) -> object:
        caller, make, most_calls = job.calls[-1]
        task = asyncio.current_task()
        if self.was_interrupted or not task:
            return _INTERRUPTED
        self._tasks.add(task)
        self._backends.update(role.backend for role in caller.roles)
        try:
            await job.place.enter(caller, most_calls)
            return await make(job.place)
        except asyncio.CancelledError:
            return _INTERRUPTED
        finally:
            self._tasks.discard(task)
            job.place.step_aside()

    def _cancel_calls(self) -> None:
        for task in self._tasks:
            if not task.cancelling():  # a second time would cut short its ending of programs
                task.cancel()
