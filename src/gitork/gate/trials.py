"""A trial: one side runs one case once, and its output is graded."""

from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from gitork.backends.judging import HIGHEST, read_scores
from gitork.backends.protocol import CallFailed, Export, Failure, Reply, Submission, Task
from gitork.backends.triggering import did_trigger
from gitork.formats import digest, sha256
from gitork.gate.cache import CallCache
from gitork.gate.calls import Caller, Role
from gitork.gate.cases import Case
from gitork.gate.checks import DIMENSION as CHECKS
from gitork.gate.checks import Check
from gitork.gate.command_checks import succeeds
from gitork.gate.holdout import Holdout
from gitork.gate.permissions import Permissions
from gitork.gate.rubric import TRIGGER

Scores = dict[str, float]


@dataclass(frozen=True, eq=False)
class Side:
    title: str
    export: Export
    cache: CallCache  # of this content, context and seal alone


class Trial(NamedTuple):
    position: int  # of the case in the holdout's order
    repeat: int
    side: Side


@dataclass(frozen=True)
class Panel:
    runner: Role
    judge: Role | None
    permissions: Permissions = field(default_factory=Permissions)

    @property
    def roles(self) -> list[Role]:
        return [self.runner, self.judge] if self.judge else [self.runner]


@dataclass(frozen=True)
class Examiner:
    holdout: Holdout
    panel: Panel

    def __post_init__(self) -> None:
        self.panel.permissions.require_for(self.holdout, self.panel.runner.backend)

    async def score(self, trial: Trial, caller: Caller) -> Scores:
        case, side, runner = self.holdout.cases[trial.position], trial.side, self.panel.runner
        task, run_key, scores = self.holdout.task(case), self._run_key(trial), {}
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
        case = self.holdout.cases[trial.position]
        due = [
            case.is_run and not self.cached_run(trial),
            case.is_judged and not self.cached_grade(trial),
            case.should_trigger is not None
            and not trial.side.cache.get(key_of_trigger(self._run_key(trial))),
        ]
        return sum(due)

    def cached_run(self, trial: Trial) -> Reply | None:
        """For a case that only asks whether the skill triggers, the reply to that."""
        key, is_run = self._run_key(trial), self.holdout.cases[trial.position].is_run
        return trial.side.cache.get(key if is_run else key_of_trigger(key), self.panel.runner.model)

    def cached_grade(self, trial: Trial) -> Reply | None:
        judge, output = self.panel.judge, self.cached_run(trial)
        if not (judge and output):
            return None
        return trial.side.cache.get(_grade_key(judge, self._run_key(trial), output))

    async def _run(self, trial: Trial) -> Reply:
        case = self.holdout.cases[trial.position]
        reply = await self.panel.runner.backend.run(trial.side.export, self.holdout.task(case))
        if reply.tool_calls is None and any(check.tools for check in case.checks):
            problem = "a check needs the tool calls, and the runner did not write $ORK_TOOL_LOG"
            raise CallFailed(Failure.UNREADABLE, problem)
        return reply

    async def _judged(
        self, case: Case, side: Side, run_key: str, output: Reply, caller: Caller
    ) -> Scores:
        judge, criteria = self.panel.judge, self.holdout.rubric.criteria_for(case)
        if not (judge and criteria):
            return {}
        task = self.holdout.task(case)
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
        case = self.holdout.cases[trial.position]
        return key_of_run(self.panel.runner.backend.fingerprint, case, trial.repeat)


async def _passes(check: Check, task: Task, output: Reply) -> bool:
    if check.type == "command":
        return await succeeds(check, task, output)
    return check.passes(task, output)


def key_of_run(runner_fingerprint: str, case: Case, repeat: int) -> str:
    return digest([runner_fingerprint, case.id, repeat])


def key_of_trigger(run_key: str) -> str:
    return digest([TRIGGER, run_key])


def _grade_key(judge: Role, run_key: str, output: Reply) -> str:
    return key_of_grade(judge.backend.fingerprint, run_key, output)


def key_of_grade(judge_fingerprint: str, run_key: str, output: Reply) -> str:
    # By run as well as by text: equal outputs that shared one grade would look like certainty.
    files = [[file.path, file.kind, sha256(file.data)] for file in output.written]
    return digest([judge_fingerprint, run_key, output.model, output.text, files, output.deleted])
