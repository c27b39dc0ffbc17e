"""The bake-off: running trials, several at a time, for as long as the rule asks for more."""

import asyncio
import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice, product
from typing import Any, NamedTuple

from gitork.backends.declarations import NETWORK
from gitork.backends.protocol import CallFailed
from gitork.bakeoff.calls import Halted
from gitork.bakeoff.conditions import Conditions, Side, lacked_by_any
from gitork.bakeoff.cost import expect_costs, mean_call_cost
from gitork.bakeoff.line import Line, Place
from gitork.bakeoff.pool import Calls, Work
from gitork.bakeoff.scoreboard import Scoreboard
from gitork.bakeoff.trials import Trial, TrialResult, TrialRunner
from gitork.rule.needs import Deliberation, Need, Result, RunKind
from gitork.text import one_line

_MOST_FAILED_TRIALS = 6  # past this the backend or the skill is plainly broken


class Progress(NamedTuple):
    """How far a bake-off is. It holds no score, since seeing one would count as a try."""

    done: int
    total: int
    runs: int


class _ModelMoved(Exception):
    """Another model answers now than the one whose cached answers were used."""


class BakeOff:
    """Runs two sides on the same cases until a rule has seen enough, or a call cannot be made."""

    def __init__(
        self,
        conditions: Conditions,
        champion: Side,
        challenger: Side,
        *,
        scores_own_failures: bool = True,
    ) -> None:
        self.conditions = conditions
        self.sides = (champion, challenger)
        self.caller = conditions.caller
        self.on_progress: Callable[[Progress], None] = lambda _: None
        self._scores_own_failures = scores_own_failures
        self.was_interrupted = False
        self._cases = conditions.case_set.cases
        self._running: dict[asyncio.Task[TrialResult], Trial] = {}
        self._next_pair: list[Trial] = []  # that waits for its turn
        self._place = Place(Line())  # until a pool gives it one
        self._reset()
        expect_costs(conditions, self.sides)

    @property
    def cost_per_call(self) -> float | None:
        return mean_call_cost(self.conditions)

    def calls_due(self, cases: Iterable[int], runs: int, kind: RunKind) -> int:
        """How many calls these runs take that the cache does not hold."""
        return sum(map(self._trial_runner.calls_due, chain(*self._pairs(cases, runs, kind))))

    def cases_with_old_runs(self) -> set[int]:
        """Those on which the champion has a graded run from some other bake-off."""
        return {
            position
            for position in range(len(self._cases))
            if not self.calls_due([position], 1, RunKind.CHAMPION)
            and not self._trial_runner.has_begun_pair(position)
        }

    def run(
        self, rule: Callable[[], Deliberation[Result]], most_calls: Callable[[], int] | None = None
    ) -> Work[Result | None]:
        """The rule's result. None if calls failed, a limit was reached or it was interrupted.

        Wait for it with `yield from`, as `pool.py` shows. `most_calls` gives the most that the
        whole work can need. Without it, skills on a limited budget are run one after another.
        """
        result: Result | None = None
        try:
            # Counted here, since it may read the repository, which the event loop must not.
            most = most_calls() if most_calls and self.caller.budget.is_limited else math.inf
            result = yield Calls(self.caller, partial(self._run, rule), most)
        except KeyboardInterrupt:
            self.was_interrupted = True
            self.caller.halt("It was interrupted.")
        return result

    @property
    def graded_cases(self) -> list[str]:
        """The ids of those that have every run that the rule last asked for."""
        return [
            case.id
            for position, case in enumerate(self._cases)
            if all(self.scoreboard.has(position, repeat) for repeat in range(self.runs or 1))
        ]

    @property
    def lacked(self) -> list[str]:
        """What a side needs and its runs did without."""
        lacked = lacked_by_any(self.sides)
        if any(result.missed_the_network for result in self.scoreboard.counted().values()):
            lacked.append(NETWORK)
        return lacked

    @property
    def described_failures(self) -> list[str]:
        """Each trial that failed on every send, in the backend's own words."""
        board = self.scoreboard
        words = {trial: str(error) for trial, error in board.failures.items()}
        words |= {trial: str(result.why_zero) for trial, result in board.zeros.items()}
        return self._described(words)

    @property
    def hindrances(self) -> list[str]:
        """Each trial that was kept from something, and was scored all the same."""
        words = {}
        for trial, result in self.scoreboard.counted().items():
            if result.was_denied:
                words[trial] = "the agent's own rules denied a write, and the run went on"
            elif result.missed_the_network:
                words[trial] = "a command needed the network, and the run went on without"
        return self._described(words)

    def _described(self, words: dict[Trial, str]) -> list[str]:
        lines = (f"{self._cases[t.position].id}, {t.side.title}: {why}" for t, why in words.items())
        return list(dict.fromkeys(map(one_line, lines)))

    def _reset(self) -> None:
        self.scoreboard = Scoreboard(self.conditions, self.sides)
        self.runs = 0
        self._trial_runner = TrialRunner(
            self.conditions, self.sides, scores_own_failures=self._scores_own_failures
        )
        self._started: set[Trial] = set()
        self._done: set[tuple[int, int, Side]] = set()

    async def _run(self, rule: Callable[[], Deliberation[Result]], place: Place) -> Result | None:
        self._place, place.pass_size = place, 2 * len(self._cases)
        try:
            while True:
                with suppress(_ModelMoved):  # start over; the cache now skips the old model's runs
                    self._reset()
                    return await self._follow(rule())
        finally:
            for task in self._running:
                task.cancel()
            await asyncio.gather(*self._running, return_exceptions=True)

    async def _follow(self, rule: Deliberation[Result]) -> Result | None:
        result: Result | None = None
        try:
            need = next(rule)
            while await self._meet(need):
                board = self.scoreboard
                need = rule.send([board.case_scores(at, need.runs, need.kind) for at in need.cases])
        except StopIteration as finished:
            result = finished.value
        await self._settle()
        is_mixed = any(len(role.live_models) > 1 for role in self.caller.roles)
        return None if is_mixed or self.scoreboard.champion_fails_most else result

    async def _meet(self, need: Need) -> bool:
        """Runs trials until the need is met, or until none can start."""
        self.runs = max(self.runs, need.runs)
        missing = deque(product(need.cases, range(need.runs)))
        upcoming = iter(need.upcoming)
        likely = islice(upcoming, max(need.likely, (self.caller.budget.limits.jobs or 0) // 2))
        queue = chain(self._pairs(need.cases, need.runs, need.kind), self._first_pairs(likely))
        the_rest, self._next_pair = self._first_pairs(upcoming), []
        while True:
            while missing and self.scoreboard.has(*missing[0], need.kind):
                missing.popleft()
            if not missing:
                return True
            # After a failure it finishes the pass, to name every failing case at once.
            self._start(chain(queue, the_rest) if self.scoreboard.failures else queue)
            if not (self._running or self._place.is_waiting):
                return False
            await self._collect()
            if any(role.has_moved for role in self.caller.roles):
                await self._settle()

    def _start(self, queue: Iterator[list[Trial]]) -> None:
        """Starts pairs while it has its turn, each one whole, so that no skill splits a pair."""
        unstarted = ([trial for trial in pair if trial not in self._started] for pair in queue)
        while not self.caller.halt_reason:
            self._next_pair = self._next_pair or next(filter(None, unstarted), [])
            if not self._next_pair:
                break
            if not self._place.has_turn(self.caller.budget.throttle.width, len(self._started)):
                return
            for trial in self._next_pair:
                self._started.add(trial)
                self.scoreboard.start(trial)
                self._running[asyncio.create_task(self._trial_runner.score(trial))] = trial
            self._next_pair, self._place.trials = [], len(self._running)
        self._place.stop_waiting()

    async def _collect(self) -> None:
        """Waits until a trial ends, or its turn may have come."""
        news: list[asyncio.Future[Any]] = [*self._running]
        if self._place.is_waiting:
            news.append(self._place.line.next_move())
        await asyncio.wait(news, return_when=asyncio.FIRST_COMPLETED)
        if not (done := [task for task in self._running if task.done()]):
            return
        for task in done:
            trial = self._running.pop(task)
            try:
                self.scoreboard.add(trial, task.result())
                self._done.add((trial.position, trial.repeat, trial.side))
            except CallFailed as error:
                self.scoreboard.failures[trial] = error
            except Halted:
                pass
        self._place.trials = len(self._running)
        self._place.line.move()
        if len(self.scoreboard.failures) >= _MOST_FAILED_TRIALS:
            self.caller.give_up("Too many calls failed.")
        if self.scoreboard.champion_fails_most:
            self.caller.halt("The champion fails most cases.")
        self.on_progress(Progress(len(self._done), 2 * len(self._cases) * self.runs, self.runs))

    async def _settle(self) -> None:
        """Lets calls in flight finish, since they are paid for, and starts no other."""
        self.caller.is_done = True
        self._place.stop_waiting()
        while self._running:
            await self._collect()
        self.caller.is_done = False
        if moved := [role for role in self.caller.roles if role.has_moved]:
            for role in moved:
                role.has_moved = False
            raise _ModelMoved

    def _first_pairs(self, cases: Iterable[tuple[int, RunKind]]) -> Iterator[list[Trial]]:
        for position, kind in cases:
            yield from self._pairs([position], 1, kind)

    def _pairs(self, cases: Iterable[int], runs: int, kind: RunKind) -> Iterator[list[Trial]]:
        """The trials of each run of these cases. A survey of the champion has one to a pair."""
        for position, repeat in product(cases, range(runs)):
            trials = self.scoreboard.trials(position, repeat, kind)
            # Neither side always goes first, in case a backend drifts.
            yield trials if (position + repeat) % 2 else trials[::-1]
