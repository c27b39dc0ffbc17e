"""A trial: one side runs one case once, and its output is graded."""

from dataclasses import dataclass
from typing import NamedTuple

from gitork.backends.judging import read_scores
from gitork.backends.protocol import CallFailed, Export, Reply, Submission
from gitork.formats import digest
from gitork.gate.cache import CallCache
from gitork.gate.calls import Caller, Role
from gitork.gate.cases import Case
from gitork.gate.checks import DIMENSION as CHECKS
from gitork.gate.checks import checks_score
from gitork.gate.holdout import Holdout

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

    @property
    def roles(self) -> list[Role]:
        return [self.runner, self.judge] if self.judge else [self.runner]


@dataclass(frozen=True)
class Examiner:
    holdout: Holdout
    panel: Panel

    async def score(self, trial: Trial, caller: Caller) -> Scores:
        case, side, runner = self.holdout.cases[trial.position], trial.side, self.panel.runner
        task, run_key = self.holdout.task(case), self._run_key(trial)
        output = await caller.answer(
            runner, side.cache, run_key, lambda: runner.backend.run(side.export, task)
        )
        scores = await self._judged(case, side, run_key, output, caller)
        if case.checks:
            scores[CHECKS] = checks_score(case.checks, output.text)
        return scores

    def calls_due(self, trial: Trial) -> int:
        """How many of the trial's calls the cache does not hold."""
        run_key, judge = self._run_key(trial), self.panel.judge
        output = trial.side.cache.get(run_key)
        if not (judge and self.holdout.cases[trial.position].is_judged):
            return 0 if output else 1
        if not output:
            return 2
        return 0 if trial.side.cache.get(_grade_key(judge, run_key, output)) else 1

    async def _judged(
        self, case: Case, side: Side, run_key: str, output: Reply, caller: Caller
    ) -> Scores:
        judge, criteria = self.panel.judge, self.holdout.rubric.criteria_for(case)
        if not (judge and criteria):
            return {}
        task = self.holdout.task(case)
        submission = Submission(task, output.text, case.must, case.expected_output, criteria)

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


def key_of_run(runner_fingerprint: str, case: Case, repeat: int) -> str:
    return digest([runner_fingerprint, case.id, repeat])


def _grade_key(judge: Role, run_key: str, output: Reply) -> str:
    return key_of_grade(judge.backend.fingerprint, run_key, output)


def key_of_grade(judge_fingerprint: str, run_key: str, output: Reply) -> str:
    # By run as well as by text: equal outputs that shared one grade would look like certainty.
    return digest([judge_fingerprint, run_key, output.model, output.text])
