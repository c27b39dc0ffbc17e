"""Making the runs that the search asks for, within its budget."""

import asyncio
import json
import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from gitork.backends.protocol import NO_MODEL, CallFailed, Reply
from gitork.bakeoff.calls import Halted
from gitork.bakeoff.conditions import Conditions, Side
from gitork.bakeoff.pool import Calls, Work
from gitork.bakeoff.trials import Trial, TrialResult, TrialRunner
from gitork.evolution.improving.marks import graded_as
from gitork.evolution.improving.material import Material
from gitork.gate.compare import described_run
from gitork.reading.json import digest
from gitork.search.edits import Files
from gitork.search.needs import Graded, RunsWanted
from gitork.text import one_line

_SEARCH = "search"  # its sides' variant, which keeps their runs apart from any other's
_MOST_FAILED_RUNS = 6  # past this, and a share of them all, something is plainly broken
_SHARE_THAT_MAY_FAIL = 0.25


class _NoRunLeft(Exception):
    """A failed run cannot be made again within the budget."""

    def __init__(self, failure: CallFailed) -> None:
        self.failure = failure


@dataclass
class _Outcome:
    """How one of the search's runs went."""

    result: TrialResult | None = None
    reruns: int = 0  # after the runner failed


class SearchRuns:
    """Runs any text of the skill on any practice case. The nth such run is cached as the nth."""

    def __init__(self, conditions: Conditions, material: Material, budget: int) -> None:
        self._conditions, self._material, self.caller = conditions, material, conditions.caller
        self._budget = budget
        self._repeats = Counter[tuple[str, int]]()
        self._graded_cases: set[int] = set()
        self.made = 0  # with those that were made again
        self.failures: list[str] = []
        self.has_given_up = False  # over failures that waiting will not mend
        self.on_progress: Callable[[int], None] = lambda _: None  # with how many have ended
        self._unfinished = 0

    def make(self, wanted: RunsWanted) -> Work[list[Graded | None]]:
        """As many as the budget has left. Raises Halted if it could not make those."""
        trials = self._trials(wanted.runs[: self._budget - self.made])
        self.made, self._unfinished = self.made + len(trials), len(trials)
        outcomes: list[_Outcome] = yield Calls(
            self.caller, lambda _: self._score_all(trials), math.inf
        )
        if self.caller.halt_reason:
            raise Halted
        graded = []
        for trial, outcome in zip(trials, outcomes, strict=True):
            if outcome.reruns or not outcome.result:
                self._note_trouble(trial, outcome)
            graded.append(self._graded(trial, outcome.result) if outcome.result else None)
        return graded

    def _trials(self, runs: list[tuple[int, Files]]) -> list[Trial]:
        sides: dict[str, Side] = {}
        trials = []
        for position, files in runs:
            content = self._material.content_with(files)
            if content.id not in sides:
                context = self._material.context
                sides[content.id] = self._conditions.side("a draft", content, _SEARCH, context)
            trials.append(Trial(position, self._repeats[content.id, position], sides[content.id]))
            self._repeats[content.id, position] += 1
        return trials

    async def _score_all(self, trials: list[Trial]) -> list[_Outcome]:
        try:
            async with asyncio.TaskGroup() as group:
                tasks = [group.create_task(self._score_and_tell(trial)) for trial in trials]
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        return [task.result() for task in tasks]

    async def _score_and_tell(self, trial: Trial) -> _Outcome:
        outcome = await self._score(trial)
        self._unfinished -= 1
        if not self.caller.halt_reason:
            self.on_progress(self.made - self._unfinished)
        return outcome

    async def _score(self, trial: Trial) -> _Outcome:
        reruns, was_graded = self._earlier_trouble(trial)
        outcome = _Outcome(reruns=reruns)
        self.made = min(self.made + reruns, self._budget)
        if not was_graded:
            return outcome

        def count_rerun(failure: CallFailed) -> None:
            if self.made == self._budget:
                raise _NoRunLeft(failure)
            self.made += 1
            outcome.reruns += 1

        # Blaming a failed run on the skill would take a run of another side, beyond the budget.
        runner = TrialRunner(
            self._conditions,
            (trial.side, trial.side),
            scores_own_failures=False,
            before_rerun=count_rerun,
        )
        try:
            outcome.result = await runner.score(trial)
            self._graded_cases.add(trial.position)
        except CallFailed as error:
            self._note_failure(trial, error)
        except _NoRunLeft as error:
            self._note_failure(trial, error.failure)
        except Halted:
            pass
        return outcome

    def _note_failure(self, trial: Trial, error: CallFailed) -> None:
        case = self._material.practice.cases[trial.position].id
        self.failures.append(one_line(f"{case}: {error}"))
        if self.caller.halt_reason:  # a usage limit, say, which is no fault of this case
            return
        may_be_an_edit = error.is_own and trial.side.content.id != self._material.content.id
        if trial.position not in self._graded_cases and not may_be_an_edit:
            self.caller.give_up(f"Case {case} could not be graded, so nothing could be confirmed.")
        if len(self.failures) >= max(_MOST_FAILED_RUNS, _SHARE_THAT_MAY_FAIL * self.made):
            self.caller.give_up("Too many calls failed.")
        self.has_given_up = self.caller.halt_reason is not None

    # The cache holds only what succeeded. A search that resumes must also meet the same trouble,
    # or it would take another way and spend its budget anew.

    def _note_trouble(self, trial: Trial, outcome: _Outcome) -> None:
        note = json.dumps([outcome.reruns, outcome.result is not None])
        trial.side.cache.put(self._key_of_trouble(trial), Reply(note, NO_MODEL))

    def _earlier_trouble(self, trial: Trial) -> tuple[int, bool]:
        """How often it was made again, and whether it was graded in the end."""
        note = trial.side.cache.get(self._key_of_trouble(trial))
        reruns, was_graded = json.loads(note.text) if note else (0, True)
        return reruns, was_graded

    def _key_of_trouble(self, trial: Trial) -> str:
        case_key = self._conditions.case_keys[self._material.practice.cases[trial.position].id]
        backends = [role.backend.fingerprint for role in self.caller.roles]
        return digest(["trouble", backends, case_key, trial.repeat])

    def _graded(self, trial: Trial, result: TrialResult) -> Graded:
        run, case_set = described_run(self._conditions, trial, result), self._conditions.case_set
        return graded_as(run, case_set.cases[trial.position], case_set.rubric.share_dimension)
