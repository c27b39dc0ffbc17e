"""A trial: one side runs one case once, and its output is graded."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from gitork.backends.judging import Grade, read_grade
from gitork.backends.protocol import CallFailed, Failure, Reply, Spend, Submission, Task
from gitork.backends.triggering import did_trigger
from gitork.bakeoff.cache import CallCache, key_of_grade, key_of_run, key_of_trigger
from gitork.bakeoff.calls import Call, checked
from gitork.bakeoff.command_checks import succeeds
from gitork.bakeoff.conditions import Conditions, Side
from gitork.bakeoff.pairs import name_of_pair, name_of_pairing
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
    is_paired: bool = False  # otherwise any cached run of this side will do


@dataclass(frozen=True)
class TrialResult:
    """How a trial was graded."""

    scores: Scores
    met: tuple[bool, ...] = ()  # for each requirement, if the judge answered them
    spend: Spend | None = None  # the runner's
    made_at: float | None = None  # of the run, if it is an old one; 0 if its time was not kept
    own_failure: str | None = None  # how the skill itself failed, in one send or in all
    is_zero: bool = False  # because it failed so in all


class SkillFailed(CallFailed):
    """Every send of a run failed by the skill's own doing."""


class _Caches(NamedTuple):
    """Where each call of a trial is kept."""

    run: CallCache
    trigger: CallCache
    grade: CallCache


class TrialRunner:
    """Scores trials: it calls the runner, then the judge and the checks."""

    def __init__(self, conditions: Conditions, sides: tuple[Side, Side]) -> None:
        self._case_set, self._case_keys = conditions.case_set, conditions.case_keys
        self._runner, self._judge = conditions.panel.runner, conditions.panel.judge
        self._caller, self._started_at = conditions.caller, conditions.started_at
        self._sides, self._pairing = sides, name_of_pairing(sides)
        self._pair_names: dict[tuple[int, int], tuple[str, str, str]] = {}
        self._has_answers: dict[int, bool] = {}  # whether the judge answers a case's requirements

    async def score(self, trial: Trial) -> TrialResult:
        case, caches, key = self.case_of(trial), self._caches(trial), self.run_key(trial)
        task, grade, replies = self._case_set.task(case), Grade({}, ()), []
        if case.is_run:
            replies.append(await self._from_runner(caches.run, key, partial(self._run, trial)))
            if case.is_judged:
                grade = await self._graded(trial, replies[0])
        scores = dict(grade.scores)
        if case.checks:
            passed = [await _passes(check, task, replies[0]) for check in case.checks]
            scores[CHECKS] = HIGHEST * sum(passed) / len(passed)
        if case.should_trigger is not None:
            offer = partial(self._runner.backend.trigger, trial.side.export, task)
            replies.append(await self._from_runner(caches.trigger, key_of_trigger(key), offer))
            scores[TRIGGER] = float(HIGHEST * (did_trigger(replies[-1]) == case.should_trigger))
        return TrialResult(
            scores,
            met=tuple(answer.met for answer in grade.answers),
            spend=replies[0].spend,
            made_at=self._time_if_old(trial),
            own_failure=next((each.failed_first for each in replies if each.failed_first), None),
        )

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
            and not self._caches(trial).trigger.get(key_of_trigger(self.run_key(trial))),
        ]
        return sum(due)

    def has_begun_pair(self, position: int) -> bool:
        """Whether a bake-off of these two sides has made either run of this case's first pair."""
        key = self.run_key(Trial(position, 0, self._sides[0]))
        caches = (side.cache.of_pair(f"{self._pairing}.0") for side in self._sides)
        return any(cache.get(key) or cache.get(key_of_trigger(key)) for cache in caches)

    def cached_run(self, trial: Trial) -> Reply | None:
        """The runner's cached reply. For a case that only asks about the trigger, that one."""
        cache, key = self._place_of_run(trial)
        return cache.get(key, self._runner.model)

    def cached_grade(self, trial: Trial) -> Reply | None:
        judge, output = self._judge, self.cached_run(trial)
        if not (judge and output):
            return None
        key = key_of_grade(judge.backend.fingerprint, self.run_key(trial), output)
        return self._caches(trial).grade.get(key)

    def _place_of_run(self, trial: Trial) -> tuple[CallCache, str]:
        caches, key = self._caches(trial), self.run_key(trial)
        if self.case_of(trial).is_run:
            return caches.run, key
        return caches.trigger, key_of_trigger(key)

    def _time_if_old(self, trial: Trial) -> float | None:
        if trial.is_paired:
            return None
        cache, key = self._place_of_run(trial)
        made_at = cache.made_at(key, self._runner.model)
        return made_at if made_at < self._started_at else None

    def _caches(self, trial: Trial) -> _Caches:
        cache = trial.side.cache
        if not trial.is_paired:
            return _Caches(cache, cache, cache)
        run = (trial.position, trial.repeat)
        if run not in self._pair_names:
            self._pair_names[run] = self._name_pairs(self.run_key(trial))
        return _Caches(*map(cache.of_pair, self._pair_names[run]))

    def _name_pairs(self, key: str) -> tuple[str, str, str]:
        """Of the runs, the triggers and the grades. Whole runs are kept if only grades are not."""
        sides, model, judge = self._sides, self._runner.model, self._judge
        run = name_of_pair(self._pairing, dict.fromkeys(sides, key), model)
        trigger = name_of_pair(self._pairing, dict.fromkeys(sides, key_of_trigger(key)), model)
        grade_keys = {
            side: key_of_grade(judge.backend.fingerprint, key, output)
            for side in sides
            if judge and (output := side.cache.of_pair(run).get(key, model))
        }
        if not (judge and grade_keys):
            return run, trigger, f"{run}.0"
        return run, trigger, name_of_pair(run, grade_keys, judge.model)

    async def _from_runner(self, cache: CallCache, key: str, call: Call) -> Reply:
        """Notes the skill's own failures, which a retry would otherwise hide."""
        sends = 0
        own_failures: list[CallFailed] = []

        async def noting_failures() -> Reply:
            nonlocal sends
            sends += 1
            try:
                reply = await call()
            except CallFailed as error:
                if error.is_own:
                    own_failures.append(error)
                raise
            return replace(reply, failed_first=own_failures[0].failure) if own_failures else reply

        try:
            return await self._caller.answer(self._runner, cache, key, noting_failures)
        except CallFailed as error:
            # A halt cuts the retries short, so the next send might have got through.
            if len(own_failures) == sends and not self._caller.halt_reason:
                raise SkillFailed(error.failure, error.detail) from None
            raise

    async def _run(self, trial: Trial) -> Reply:
        case = self.case_of(trial)
        reply = await self._runner.backend.run(trial.side.export, self._case_set.task(case))
        if reply.tool_calls is None and any(check.tools for check in case.checks):
            problem = "a check needs the tool calls, and the runner did not write $ORK_TOOL_LOG"
            raise CallFailed(Failure.UNREADABLE, problem)
        return reply

    async def _graded(self, trial: Trial, output: Reply) -> Grade:
        case, judge, rubric = self.case_of(trial), self._judge, self._case_set.rubric
        assert judge, "a panel has a judge whenever a case needs one"
        submission = Submission(
            task=self._case_set.task(case),
            output=output.text,
            must=case.must,
            expected_output=case.expected_output,
            dimensions=rubric.criteria_for(case),
            # A repository's own files are for checks. They would tell a judge nothing.
            written=tuple(file for file in output.written if ".git" not in file.path.split("/")),
            deleted=output.deleted,
            share_dimension=rubric.share_dimension,
        )

        def read(reply: Reply) -> Grade:
            grade = read_grade(reply.text, submission)
            has_answers = bool(grade.answers)
            if self._has_answers.setdefault(trial.position, has_answers) != has_answers:
                problem = 'the judge gives "must" for some runs of this case and not for others'
                raise CallFailed(Failure.UNREADABLE, f"{problem}; if it has changed, add --fresh")
            return grade

        key = key_of_grade(judge.backend.fingerprint, self.run_key(trial), output)
        call = checked(partial(judge.backend.grade, submission), read)
        return read(await self._caller.answer(judge, self._caches(trial).grade, key, call))


async def _passes(check: Check, task: Task, output: Reply) -> bool:
    if check.type == "command":
        return await succeeds(check, task, output)
    return check.passes(task, output)
