"""The bake-off: running trials, several at a time, for as long as the rule asks for more."""

import asyncio
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from gitork.backends.protocol import CallFailed
from gitork.bakeoff.calls import Halted
from gitork.bakeoff.conditions import Conditions, Side
from gitork.bakeoff.cost import expect_costs, mean_call_cost
from gitork.bakeoff.trials import Scores, Trial, TrialRunner
from gitork.ledger.records import CaseScores, Runs
from gitork.rule.early_stop import FEWEST_CASES
from gitork.rule.gain import MOST_RUNS
from gitork.rule.scores import Need
from gitork.text import one_line

_MOST_FAILED_TRIALS = 6  # past this the backend or the skill is plainly broken

Result = TypeVar("Result")
# Yields what it needs; once resumed, reads it through `scores(case position, runs)`.
Deliberation = Callable[[Callable[[int, int], CaseScores]], Generator[Need, None, Result]]


class Progress(NamedTuple):
    """How far a bake-off is. It holds no score, since seeing one would count as a try."""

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
    """Another model answers now than the one whose cached answers were used."""


class BakeOff:
    """Runs two sides on the same cases until a rule has seen enough, or a call cannot be made."""

    def __init__(self, conditions: Conditions, champion: Side, challenger: Side) -> None:
        self.conditions = conditions
        self.sides = (champion, challenger)
        self.caller = conditions.caller
        self.trial_runner = TrialRunner(conditions)
        self.on_progress: Callable[[Progress], None] = lambda _: None
        self.was_interrupted = False
        self._cases = conditions.case_set.cases
        self._running: dict[asyncio.Task[Scores], Trial] = {}
        self._reset()
        expect_costs(conditions, self.sides)

    @property
    def cost_per_call(self) -> float | None:
        return mean_call_cost(self.conditions)

    def calls_due(self, cases: int, runs: int) -> int:
        return sum(map(self.trial_runner.calls_due, self._trials(range(cases), range(runs))))

    def estimate(self) -> Estimate:
        total, calls = len(self._cases), self.calls_due
        most_runs = MOST_RUNS if self.conditions.case_set.seal.evidence == "test" else 1
        return Estimate(
            calls(min(FEWEST_CASES, total), 1), calls(total, 1), calls(total, most_runs)
        )

    def run(self, deliberation: Deliberation[Result]) -> Result | None:
        """The rule's result. None if calls failed, a limit was reached or it was interrupted."""
        try:
            return asyncio.run(self._run(deliberation))
        except KeyboardInterrupt:
            self.was_interrupted = True
            self.caller.halt("It was interrupted.")
            return None

    @property
    def graded_cases(self) -> int:
        """How many cases have every run that the rule last asked for."""
        return sum(
            self._finished[position] >= 2 * self.runs for position in range(len(self._cases))
        )

    @property
    def has_scores(self) -> bool:
        return any(finished >= 2 for finished in self._finished.values())

    @property
    def described_failures(self) -> list[str]:
        """Each failed trial, in the backend's own words."""
        return [
            one_line(f"{self._cases[trial.position].id}, {trial.side.title}: {error}")
            for trial, error in self.failures.items()
        ]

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
            await self.caller.close()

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
        mixed = any(len(role.live_models) > 1 for role in self.caller.roles)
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
            if any(role.has_moved for role in self.caller.roles):
                await self._settle()

    def _start_trials(self, need: Need) -> None:
        # After a failure the pass is finished anyway, to name every failing case at once.
        ahead = len(self._cases) if self.failures else max(need.cases, need.ahead)
        if self.caller.budget.limits.jobs:
            ahead = max(ahead, need.cases + self.caller.budget.limits.jobs // 2)
        jobs = self.caller.throttle.width
        while self._waiting and len(self._running) < jobs and not self.caller.halt_reason:
            if self._waiting[0].position >= ahead:
                return
            trial = self._waiting.popleft()
            self._running[asyncio.create_task(self.trial_runner.score(trial))] = trial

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
        if moved := [role for role in self.caller.roles if role.has_moved]:
            for role in moved:
                role.has_moved = False
            raise _ModelMoved

    def _trials(self, positions: range, repeats: range) -> Iterator[Trial]:
        for position in positions:
            for repeat in repeats:
                # Neither side always goes first, in case a backend drifts.
                for side in self.sides[:: 1 if (position + repeat) % 2 else -1]:
                    yield Trial(position, repeat, side)

    def _case_scores(self, position: int, runs: int) -> CaseScores:
        def of(side: Side) -> Runs:
            trials = [self.scores[Trial(position, repeat, side)] for repeat in range(runs)]
            return {name: [scores[name] for scores in trials] for name in trials[0]}

        return CaseScores(self._cases[position].id, *map(of, self.sides))
