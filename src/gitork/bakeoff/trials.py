"""A trial: one side runs one case once, and its output is graded."""

from functools import partial
from typing import NamedTuple

from gitork.backends.judging import read_scores
from gitork.backends.protocol import CallFailed, Failure, Reply, Submission, Task
from gitork.backends.triggering import did_trigger
from gitork.bakeoff.cache import key_of_grade, key_of_run, key_of_trigger
from gitork.bakeoff.calls import checked
from gitork.bakeoff.command_checks import succeeds
from gitork.bakeoff.conditions import Conditions, Side
from gitork.cases.case import Case
from gitork.cases.checks import DIMENSION as CHECKS
from gitork.cases.checks import Check
from gitork.cases.rubric import TRIGGER
from gitork.ledger.records import HIGHEST

Scores = dict[str, float]  # by dimension


class Trial(NamedTuple):
    """One run of one case by one side."""

    position: int  # of the case in the set's order
    repeat: int
    side: Side


class TrialRunner:
    """Scores trials: it calls the runner, then the judge and the checks."""

    def __init__(self, conditions: Conditions) -> None:
        self._case_set, self._case_keys = conditions.case_set, conditions.case_keys
        self._runner, self._judge = conditions.panel.runner, conditions.panel.judge
        self._caller = conditions.caller

    async def score(self, trial: Trial) -> Scores:
        case, cache, runner = self.case_of(trial), trial.side.cache, self._runner
        task, run_key, scores = self._case_set.task(case), self.run_key(trial), {}
        if case.is_run:
            output = await self._caller.answer(runner, cache, run_key, partial(self._run, trial))
            scores = await self._judged(trial, output)
            if case.checks:
                passed = [await _passes(check, task, output) for check in case.checks]
                scores[CHECKS] = HIGHEST * sum(passed) / len(passed)
        if case.should_trigger is not None:
            offer = partial(runner.backend.trigger, trial.side.export, task)
            reply = await self._caller.answer(runner, cache, key_of_trigger(run_key), offer)
            scores[TRIGGER] = float(HIGHEST * (did_trigger(reply) == case.should_trigger))
        return scores

    def case_of(self, trial: Trial) -> Case:
        return self._case_set.cases[trial.position]

    def run_key(self, trial: Trial) -> str:
        case_key = self._case_keys[self.case_of(trial).id]
        return key_of_run(self._runner.backend.fingerprint, case_key, trial.repeat)

    def calls_due(self, trial: Trial) -> int:
        """How many of the trial's calls the cache does not hold."""
        case = self.case_of(trial)
        due = [
            case.is_run and not self.cached_run(trial),
            case.is_judged and not self.cached_grade(trial),
            case.should_trigger is not None
            and not trial.side.cache.get(key_of_trigger(self.run_key(trial))),
        ]
        return sum(due)

    def cached_run(self, trial: Trial) -> Reply | None:
        """The runner's cached reply. For a case that only asks about the trigger, that one."""
        key = self.run_key(trial)
        if not self.case_of(trial).is_run:
            key = key_of_trigger(key)
        return trial.side.cache.get(key, self._runner.model)

    def cached_grade(self, trial: Trial) -> Reply | None:
        judge, output = self._judge, self.cached_run(trial)
        if not (judge and output):
            return None
        key = key_of_grade(judge.backend.fingerprint, self.run_key(trial), output)
        return trial.side.cache.get(key)

    async def _run(self, trial: Trial) -> Reply:
        case = self.case_of(trial)
        reply = await self._runner.backend.run(trial.side.export, self._case_set.task(case))
        if reply.tool_calls is None and any(check.tools for check in case.checks):
            problem = "a check needs the tool calls, and the runner did not write $ORK_TOOL_LOG"
            raise CallFailed(Failure.UNREADABLE, problem)
        return reply

    async def _judged(self, trial: Trial, output: Reply) -> Scores:
        case, judge = self.case_of(trial), self._judge
        criteria = self._case_set.rubric.criteria_for(case)
        if not (judge and criteria):
            return {}
        task = self._case_set.task(case)
        # A repository's own files are for checks. They would tell a judge nothing.
        written = tuple(file for file in output.written if ".git" not in file.path.split("/"))
        submission = Submission(
            task, output.text, case.must, case.expected_output, criteria, written, output.deleted
        )

        def read(reply: Reply) -> Scores:
            return read_scores(reply.text, criteria)

        key = key_of_grade(judge.backend.fingerprint, self.run_key(trial), output)
        grade = checked(partial(judge.backend.grade, submission), read)
        return read(await self._caller.answer(judge, trial.side.cache, key, grade))


async def _passes(check: Check, task: Task, output: Reply) -> bool:
    if check.type == "command":
        return await succeeds(check, task, output)
    return check.passes(task, output)
