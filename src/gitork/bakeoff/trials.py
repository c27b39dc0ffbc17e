"""A trial: one side runs one case once, and its output is graded."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from gitork.backends.judging import read_scores
from gitork.backends.protocol import CallFailed, Failure, Reply, Submission, Task
from gitork.backends.triggering import did_trigger
from gitork.bakeoff.cache import key_of_grade, key_of_run, key_of_trigger
from gitork.bakeoff.calls import Caller
from gitork.bakeoff.command_checks import succeeds
from gitork.bakeoff.panel import Panel, Role
from gitork.bakeoff.side import Side
from gitork.cases.case import Case
from gitork.cases.case_set import CaseSet
from gitork.cases.checks import DIMENSION as CHECKS
from gitork.cases.checks import Check
from gitork.cases.rubric import TRIGGER
from gitork.ledger.records import HIGHEST

Scores = dict[str, float]


class Trial(NamedTuple):
    position: int  # of the case in the holdout's order
    repeat: int
    side: Side


@dataclass(frozen=True)
class TrialRunner:
    case_set: CaseSet
    panel: Panel

    def __post_init__(self) -> None:
        self.panel.permissions.require_for(self.case_set, self.panel.runner.backend)

    async def score(self, trial: Trial, caller: Caller) -> Scores:
        case, side, runner = self.case_set.cases[trial.position], trial.side, self.panel.runner
        task, run_key, scores = self.case_set.task(case), self._run_key(trial), {}
        if case.is_run:
            output = await caller.answer(runner, side.cache, run_key, lambda: self._run(trial))
            scores = await self._judged(case, side, run_key, output, caller)
            if case.checks:
                passed = [await _passes(check, task, output) for check in case.checks]
                scores[CHECKS] = HIGHEST * sum(passed) / len(passed)
        if case.should_trigger is not None:
            offer = partial(runner.backend.trigger, side.export, task)
            reply = await caller.answer(runner, side.cache, key_of_trigger(run_key), offer)
            scores[TRIGGER] = float(HIGHEST * (did_trigger(reply) == case.should_trigger))
        return scores

    def calls_due(self, trial: Trial) -> int:
        """How many of the trial's calls the cache does not hold."""
        case = self.case_set.cases[trial.position]
        due = [
            case.is_run and not self.cached_run(trial),
            case.is_judged and not self.cached_grade(trial),
            case.should_trigger is not None
            and not trial.side.cache.get(key_of_trigger(self._run_key(trial))),
        ]
        return sum(due)

    def cached_run(self, trial: Trial) -> Reply | None:
        """For a case that only asks whether the skill triggers, the reply to that."""
        key, is_run = self._run_key(trial), self.case_set.cases[trial.position].is_run
        return trial.side.cache.get(key if is_run else key_of_trigger(key), self.panel.runner.model)

    def cached_grade(self, trial: Trial) -> Reply | None:
        judge, output = self.panel.judge, self.cached_run(trial)
        if not (judge and output):
            return None
        return trial.side.cache.get(_grade_key(judge, self._run_key(trial), output))

    async def _run(self, trial: Trial) -> Reply:
        case = self.case_set.cases[trial.position]
        reply = await self.panel.runner.backend.run(trial.side.export, self.case_set.task(case))
        if reply.tool_calls is None and any(check.tools for check in case.checks):
            problem = "a check needs the tool calls, and the runner did not write $ORK_TOOL_LOG"
            raise CallFailed(Failure.UNREADABLE, problem)
        return reply

    async def _judged(
        self, case: Case, side: Side, run_key: str, output: Reply, caller: Caller
    ) -> Scores:
        judge, criteria = self.panel.judge, self.case_set.rubric.criteria_for(case)
        if not (judge and criteria):
            return {}
        task = self.case_set.task(case)
        # A repository's own files are for checks. They would tell a judge nothing.
        written = tuple(file for file in output.written if ".git" not in file.path.split("/"))
        submission = Submission(
            task, output.text, case.must, case.expected_output, criteria, written, output.deleted
        )

        async def grade() -> Reply:
            reply = await judge.backend.grade(submission)
            try:
                read_scores(reply.text, criteria)  # an unreadable grade is retried, not cached
            except CallFailed as error:
                error.spend = reply.spend
                raise
            return reply

        reply = await caller.answer(judge, side.cache, _grade_key(judge, run_key, output), grade)
        return read_scores(reply.text, criteria)

    def _run_key(self, trial: Trial) -> str:
        case = self.case_set.cases[trial.position]
        return key_of_run(self.panel.runner.backend.fingerprint, case, trial.repeat)


async def _passes(check: Check, task: Task, output: Reply) -> bool:
    if check.type == "command":
        return await succeeds(check, task, output)
    return check.passes(task, output)


def _grade_key(judge: Role, run_key: str, output: Reply) -> str:
    return key_of_grade(judge.backend.fingerprint, run_key, output)
