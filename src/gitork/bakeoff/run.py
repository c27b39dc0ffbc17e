"""The bake-off: running trials, several at a time, for as long as the rule asks for more."""

import asyncio
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from gitork.backends.protocol import CallFailed
from gitork.bakeoff.calls import Caller, Halted, Limits
from gitork.bakeoff.cost import expect_costs
from gitork.bakeoff.side import Side
from gitork.bakeoff.trials import Scores, Trial, TrialRunner
from gitork.ledger.records import CaseScores, Runs
from gitork.rule.early_stop import FEWEST_CASES
from gitork.rule.gain import MOST_RUNS
from gitork.rule.scores import Need

_MOST_FAILED_TRIALS = 6  # past this the backend or the skill is plainly broken

Result = TypeVar("Result")
# Yields what it needs; once resumed, reads it through `scores(case position, runs)`.
Deliberation = Callable[[Callable[[int, int], CaseScores]], Generator[Need, None, Result]]


class Progress(NamedTuple):
    """Holds no score: a score that was seen would have to count as a try."""

    done: int
    total: int
    runs: int


@dataclass(frozen=True)
class Estimate:
    """Calls still to make, without retries."""

    fewest: int
    one_pass: int
    most: int


class _ModelMoved(Exception):
    pass


class BakeOff:
    def __init__(
        self, trial_runner: TrialRunner, champion: Side, challenger: Side, limits: Limits
    ) -> None:
        self._trial_runner = trial_runner
        self._cases = trial_runner.case_set.cases
        self._sides = (champion, challenger)
        self._limits = limits
        self._running: dict[asyncio.Task[Scores], Trial] = {}
        self.caller = Caller(limits, trial_runner.panel.roles)
        self.on_progress: Callable[[Progress], None] = lambda _: None
        self.was_interrupted = False
        self._reset()
        expect_costs(trial_runner, self._sides, limits)

    def calls_due(self, cases: int, runs: int) -> int:
        return sum(map(self._trial_runner.calls_due, self._trials(range(cases), range(runs))))

    def estimate(self) -> Estimate:
        total, calls = len(self._cases), self.calls_due
        most_runs = MOST_RUNS if self._trial_runner.case_set.seal.evidence == "test" else 1
        return Estimate(
            calls(min(FEWEST_CASES, total), 1), calls(total, 1), calls(total, most_runs)
        )

    def run(self, deliberation: Deliberation[Result]) -> Result | None:
        """None if calls failed, a limit was reached or the user interrupted."""
        try:
            return asyncio.run(self._run(deliberation))
        except KeyboardInterrupt:
            self.was_interrupted = True
            self.caller.halt("It was interrupted.")
            return None

    @property
    def graded_cases(self) -> int:
        """How many have every run that the rule last asked for."""
        return sum(
            self._finished[position] >= 2 * self.runs for position in range(len(self._cases))
        )

    @property
    def has_scores(self) -> bool:
        return any(finished >= 2 for finished in self._finished.values())

    def _reset(self) -> None:
        self.scores: dict[Trial, Scores] = {}
        self._finished: Counter[int] = Counter()
        self._waiting: deque[Trial] = deque()
        self.runs = self._complete = 0
        self.failures: dict[Trial, CallFailed] = {}

    async def _run(self, deliberation: Deliberation[Result]) -> Result | None:
        try:
            while True:
                with suppress(_ModelMoved):  # start over; the cache now skips the old model's runs
                    return await self._follow_the_rule(deliberation)
        finally:
            for task in self._running:
                task.cancel()
            await asyncio.gather(*self._running, return_exceptions=True)
            for role in self._trial_runner.panel.roles:
                await role.backend.close()

    async def _follow_the_rule(self, deliberation: Deliberation[Result]) -> Result | None:
        self._reset()
        rule = deliberation(self._case_scores)
        ruling: Result | None = None
        try:
            while await self._meet(next(rule)):
                pass
        except StopIteration as finished:
            ruling = finished.value
        await self._settle()
        mixed = any(len(role.live_models) > 1 for role in self._trial_runner.panel.roles)
        return None if mixed else ruling

    async def _meet(self, need: Need) -> bool:
        if need.runs > self.runs:
            self._waiting += self._trials(range(len(self._cases)), range(self.runs, need.runs))
            self.runs, self._complete = need.runs, 0
        while True:
            while self._finished[self._complete] == 2 * self.runs:
                self._complete += 1
            if self._complete >= need.cases:
                return True
            self._start_trials(need)
            if not self._running:
                return False
            await self._collect()
            if any(role.has_moved for role in self._trial_runner.panel.roles):
                await self._settle()

    def _start_trials(self, need: Need) -> None:
        # After a failure the pass is finished anyway, to name every failing case at once.
        ahead = len(self._cases) if self.failures else max(need.cases, need.ahead)
        if self._limits.jobs:
            ahead = max(ahead, need.cases + self._limits.jobs // 2)
        jobs = self.caller.throttle.width
        while self._waiting and len(self._running) < jobs and not self.caller.halt_reason:
            if self._waiting[0].position >= ahead:
                return
            trial = self._waiting.popleft()
            self._running[asyncio.create_task(self._trial_runner.score(trial, self.caller))] = trial

    async def _collect(self) -> None:
        done, _ = await asyncio.wait(self._running, return_when=asyncio.FIRST_COMPLETED)
        for task in done:
            trial = self._running.pop(task)
            try:
                self.scores[trial] = task.result()
                self._finished[trial.position] += 1
            except CallFailed as error:
                self.failures[trial] = error
            except Halted:
                pass
        if len(self.failures) >= _MOST_FAILED_TRIALS:
            self.caller.halt("Too many calls failed.")
        self.on_progress(Progress(len(self.scores), 2 * len(self._cases) * self.runs, self.runs))

    async def _settle(self) -> None:
        """Lets calls in flight finish, since they are paid for, and starts no other."""
        self.caller.is_done = True
        while self._running:
            await self._collect()
        self.caller.is_done = False
        if moved := [role for role in self._trial_runner.panel.roles if role.has_moved]:
            for role in moved:
                role.has_moved = False
            raise _ModelMoved

    def _trials(self, positions: range, repeats: range) -> Iterator[Trial]:
        for position in positions:
            for repeat in repeats:
                # Neither side always goes first, in case a backend drifts.
                for side in self._sides[:: 1 if (position + repeat) % 2 else -1]:
                    yield Trial(position, repeat, side)

    def _case_scores(self, position: int, runs: int) -> CaseScores:
        def of(side: Side) -> Runs:
            trials = [self.scores[Trial(position, repeat, side)] for repeat in range(runs)]
            return {name: [scores[name] for scores in trials] for name in trials[0]}

        return CaseScores(self._cases[position].id, *map(of, self._sides))
