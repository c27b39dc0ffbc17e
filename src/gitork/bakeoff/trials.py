"""A trial: one side runs one case once, and its output is graded."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from gitork.backends.judging import Grade, read_grade
from gitork.backends.protocol import CallFailed, Failure, Reply, Spend, Submission, Task
from gitork.backends.triggering import NOT_OFFERED, chosen_instead, did_trigger
from gitork.backends.workspace import is_gits_own
from gitork.backends.workspace_git import with_commits
from gitork.bakeoff.back_off import may_pass
from gitork.bakeoff.cache import CallCache, key_of_failure, key_of_grade, key_of_run, key_of_trigger
from gitork.bakeoff.calls import checked
from gitork.bakeoff.command_checks import succeeds
from gitork.bakeoff.conditions import Conditions, Side
from gitork.bakeoff.declared_needs import admit_run
from gitork.bakeoff.pairs import Pairs
from gitork.bakeoff.panel import Role
from gitork.cases.case import Case
from gitork.cases.checks import DIMENSION as CHECKS
from gitork.cases.checks import Check, tool_key
from gitork.cases.rubric import TRIGGER
from gitork.ledger.records import HIGHEST
from gitork.rule.scores import MUST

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
    was_denied: bool = False  # a write, by the agent's own rules
    missed_the_network: bool = False
    why_zero: str | None = None  # in the backend's words, if it failed in all. It has no scores.
    chosen_instead: str | None = None  # a rival


class _SkillFailed(CallFailed):
    """Every send of a run failed by the skill's own doing."""


class _Caches(NamedTuple):
    """Where a trial's calls to the runner are kept, and where its grade is."""

    runs: CallCache
    grades: CallCache


class TrialRunner:
    """Scores trials: it calls the runner, then the judge and the checks."""

    def __init__(
        self,
        conditions: Conditions,
        sides: tuple[Side, Side],
        *,
        scores_own_failures: bool = True,
        before_rerun: Callable[[CallFailed], None] = lambda _: None,
    ) -> None:
        self._case_set, self._case_keys = conditions.case_set, conditions.case_keys
        self._skill, self._rivals_key = conditions.state.skill, conditions.rivals_key
        self._runner, self._judge = conditions.panel.runner, conditions.panel.judge
        self._caller, self._started_at = conditions.caller, conditions.started_at
        self._checks_sandbox = conditions.checks_sandbox
        self._sides, self._pairs = sides, Pairs(sides)
        self._scores_own_failures, self._before_rerun = scores_own_failures, before_rerun
        self._pair_names: dict[tuple[int, int], tuple[str, str]] = {}
        self._has_answers: dict[int, bool] = {}  # whether the judge answers a case's requirements
        self._failing: set[Trial] = set()  # those whose latest send failed
        self._unsteady: set[Side] = set()  # whose program has failed, and then worked on a retry

    async def score(self, trial: Trial) -> TrialResult:
        cache, key = self._caches(trial).runs, key_of_failure(self.run_key(trial))
        if failed := self._cached_failure(trial):
            return _zero(failed, self._if_old(trial, cache.made_at(key)))
        try:
            return await self._score(trial)
        except _SkillFailed as error:
            # Cached like any result, or stopping and going on would draw this run again.
            cache.put(key, failed := Reply(str(error), model="", failed_first=error.failure))
            return _zero(failed, None)

    async def _score(self, trial: Trial) -> TrialResult:
        case, cache, key = self.case_of(trial), self._caches(trial).runs, self.run_key(trial)
        task, grade, replies = self._case_set.task(case), Grade({}, ()), []
        if case.is_run:
            replies.append(await self._from_runner(trial, key, self._run))
            if case.is_judged:
                grade = await self._graded(trial, replies[0])
        scores = dict(grade.scores)
        if case.checks:
            passed = [await self._passes(check, task, replies[0]) for check in case.checks]
            scores[CHECKS] = HIGHEST * sum(passed) / len(passed)
        rival = None
        if case.should_trigger is not None:
            replies.append(await self._choice(trial))
            has_triggered = did_trigger(replies[-1])
            scores[TRIGGER] = float(HIGHEST) if has_triggered == case.should_trigger else 0.0
            rival = chosen_instead(replies[-1])
        return TrialResult(
            scores,
            met=tuple(answer.met for answer in grade.answers),
            spend=None if replies[0] is NOT_OFFERED else replies[0].spend,
            chosen_instead=rival,
            made_at=self._if_old(trial, cache.made_at(self._keys(trial)[0], self._runner.model)),
            own_failure=next((each.failed_first for each in replies if each.failed_first), None),
            was_denied=bool(replies[0].denied),
            missed_the_network=replies[0].missed_the_network,
        )

    async def _choice(self, trial: Trial) -> Reply:
        """Which skill the prompt calls up. One that is never offered to a model needs no call."""
        cache, key = self._caches(trial).runs, self._keys(trial)[-1]
        if trial.side.can_trigger:
            return await self._from_runner(trial, key, self._offer)
        if cache.get(key) != NOT_OFFERED:
            cache.put(key, NOT_OFFERED)  # or its pair would never be whole
        return NOT_OFFERED

    async def _passes(self, check: Check, task: Task, output: Reply) -> bool:
        if check.type == "command":
            return await succeeds(check, task, output, self._checks_sandbox)
        return check.passes(task, output)

    def case_of(self, trial: Trial) -> Case:
        return self._case_set.cases[trial.position]

    def run_key(self, trial: Trial) -> str:
        case_key = self._case_keys[self.case_of(trial).id]
        return key_of_run(self._runner.backend.fingerprint, case_key, trial.repeat)

    def calls_due(self, trial: Trial) -> int:
        """How many of the trial's calls the cache does not hold."""
        case = self.case_of(trial)
        if trial.is_paired and not self._pairs.have_met:  # a plan asks this of thousands of trials
            is_offered = case.should_trigger is not None and trial.side.can_trigger
            return case.is_run + is_offered + case.is_judged
        if self._cached_failure(trial):
            return 0
        cache, model = self._caches(trial).runs, self._runner.model
        keys = self._keys(trial) if trial.side.can_trigger else self._run_keys(trial)
        runs = sum(not cache.get(key, model) for key in keys)
        return runs + (case.is_judged and not self.cached_grade(trial))

    def has_begun_pair(self, position: int) -> bool:
        """Whether a bake-off of these two sides has made either run of this case's first pair."""
        trial = Trial(position, 0, self._sides[0])
        keys = [*self._keys(trial), key_of_failure(self.run_key(trial))]
        return self._pairs.has_begun(lambda _, cache: any(map(cache.get, keys)))

    def cached_run(self, trial: Trial) -> Reply | None:
        """The runner's cached reply. For a case that only asks about the trigger, that one."""
        reply = self._caches(trial).runs.get(self._keys(trial)[0], self._runner.model)
        return None if reply == NOT_OFFERED else reply

    def cached_grade(self, trial: Trial) -> Reply | None:
        judge, output = self._judge, self.cached_run(trial)
        if not (judge and output):
            return None
        return self._caches(trial).grades.get(self._grade_key(trial, judge, output))

    def _grade_key(self, trial: Trial, judge: Role, output: Reply) -> str:
        fingerprint = judge.backend.fingerprint
        return key_of_grade(fingerprint, self.run_key(trial), self.case_of(trial), output)

    def _cached_failure(self, trial: Trial) -> Reply | None:
        """The skill's own failure, unless a later run got through."""
        cache, key = self._caches(trial).runs, key_of_failure(self.run_key(trial))
        is_latest = cache.made_at(key) > cache.made_at(self._keys(trial)[-1])
        return cache.get(key) if is_latest and self._scores_own_failures else None

    def _keys(self, trial: Trial) -> list[str]:
        """Of the trial's calls to the runner: the run, the trigger, or both."""
        keys = self._run_keys(trial)
        if self.case_of(trial).should_trigger is not None:
            keys.append(key_of_trigger(self.run_key(trial), self._rivals_key))
        return keys

    def _run_keys(self, trial: Trial) -> list[str]:
        return [self.run_key(trial)] if self.case_of(trial).is_run else []

    def _if_old(self, trial: Trial, made_at: float) -> float | None:
        return None if trial.is_paired or made_at >= self._started_at else made_at

    def _caches(self, trial: Trial) -> _Caches:
        cache = trial.side.cache
        if not trial.is_paired:
            return _Caches(cache, cache)
        run = (trial.position, trial.repeat)
        if run not in self._pair_names:  # before either call is made
            self._pair_names[run] = self._name_pairs(trial)
        return _Caches(*map(cache.of_pair, self._pair_names[run]))

    def _name_pairs(self, trial: Trial) -> tuple[str, str]:
        """Of the runs and of their grades. Whole runs are kept when only a grade is missing."""
        key, keys, model = self.run_key(trial), self._keys(trial), self._runner.model

        def has_runs(side: Side, cache: CallCache) -> bool:
            return bool(cache.get(key_of_failure(key))) or all(cache.get(k, model) for k in keys)

        def has_grade(side: Side, cache: CallCache) -> bool:
            made = side.cache.of_pair(runs)
            judge, output = self._judge, made.get(key, model)
            if not (judge and output) or made.get(key_of_failure(key)):
                return True  # there is nothing to grade
            return bool(cache.get(self._grade_key(trial, judge, output), judge.model))

        runs = self._pairs.name(has_runs)
        return runs, self._pairs.name(has_grade, within=runs)

    async def _from_runner(
        self, trial: Trial, key: str, call: Callable[[Trial], Awaitable[Reply]]
    ) -> Reply:
        """Calls the runner. Raises _SkillFailed if the skill is to blame for getting no reply."""
        cache, failures = self._caches(trial).runs, list[CallFailed]()

        async def send() -> Reply:
            if failures and not may_pass(failures[-1]):  # a call that was turned away was no run
                self._before_rerun(failures[-1])
            try:
                reply = await call(trial)
            except CallFailed as error:
                failures.append(error)
                self._failing.add(trial)
                raise
            self._failing.discard(trial)
            own = next((each.failure for each in failures if each.is_own), None)
            if own is Failure.ERROR:
                self._unsteady.add(trial.side)
            return replace(reply, failed_first=own)  # which the retry would otherwise hide

        try:
            return await self._caller.answer(self._runner, cache, key, send)
        except CallFailed as error:
            if not (self._scores_own_failures and error.is_own):
                raise
            if not await self._other_side_gets_through(trial, call):
                raise
        # An outage can look like a crash. It would be over now that the other side got through.
        try:
            return await self._caller.answer(self._runner, cache, key, send, sends=1)
        except CallFailed as error:
            if not error.is_own:
                raise
            if error.failure is Failure.ERROR and await self._may_be_the_service(trial, call):
                raise
            raise _SkillFailed(error.failure, error.detail) from None

    async def _may_be_the_service(
        self, trial: Trial, call: Callable[[Trial], Awaitable[Reply]]
    ) -> bool:
        """Whether the other side's program fails now and then too, as under a rate limit."""
        gets_through_again = await self._other_side_gets_through(trial, call)
        return not gets_through_again or self._other_side(trial) in self._unsteady

    def _other_side(self, trial: Trial) -> Side:
        return self._sides[trial.side is self._sides[0]]

    async def _other_side_gets_through(
        self, trial: Trial, call: Callable[[Trial], Awaitable[Reply]]
    ) -> bool:
        other = trial._replace(side=self._other_side(trial))
        if other in self._failing or self._caller.halt_reason:
            return False
        try:
            await self._caller.send_once(self._runner, partial(call, other))
        except CallFailed:
            return False
        return True

    async def _offer(self, trial: Trial) -> Reply:
        task = self._case_set.task(self.case_of(trial))
        return await self._runner.backend.trigger(trial.side.export, task)

    async def _run(self, trial: Trial) -> Reply:
        case = self.case_of(trial)
        task = self._case_set.task(case)
        reply = await self._runner.backend.run(trial.side.export, task)
        if task.repository or any(is_gits_own(file.path) for file in reply.written):
            reply = await asyncio.to_thread(with_commits, reply, task)
        _require_tool_calls(case, reply)
        admit_run(self._skill, self._case_set, self._runner.backend, reply)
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
            written=tuple(file for file in output.written if not is_gits_own(file.path)),
            deleted=tuple(path for path in output.deleted if not is_gits_own(path)),
            git=output.git,
            share_dimension=rubric.share_dimension,
            conversation=case.shown_to_judge(output),
            listed_calls=case.listed_calls(output),
        )

        def read(reply: Reply) -> Grade:
            grade = read_grade(reply.text, submission)
            has_answers = bool(grade.answers)
            # A command may give scores alone. A model was asked for both.
            if (
                case.must
                and rubric.share_dimension == MUST
                and judge.is_metered
                and not has_answers
            ):
                raise CallFailed(Failure.UNREADABLE, 'the judge\'s reply has no "must" list')
            if self._has_answers.setdefault(trial.position, has_answers) != has_answers:
                problem = 'the judge gives "must" for some runs of this case and not for others'
                raise CallFailed(Failure.UNREADABLE, f"{problem}; if it has changed, add --fresh")
            return grade

        key = self._grade_key(trial, judge, output)
        call = checked(partial(judge.backend.grade, submission), read)
        return read(await self._caller.answer(judge, self._caches(trial).grades, key, call))


def _require_tool_calls(case: Case, run: Reply) -> None:
    """A runner that reports none would pass for one that made none."""
    if run.tool_calls is not None and not run.only_mock_calls:
        return
    mocked = {tool_key(mock.name) for mock in case.mock_tools}
    unseen = {tool for check in case.checks for tool in check.tools} - mocked
    if unseen or (case.judge_sees_tools and not mocked):
        user = "a check" if unseen else "the judge"
        problem = f"{user} needs the tool calls, and the runner did not write $ORK_TOOL_LOG"
        raise CallFailed(Failure.UNREADABLE, problem)


def _zero(failed: Reply, made_at: float | None) -> TrialResult:
    return TrialResult({}, made_at=made_at, own_failure=failed.failed_first, why_zero=failed.text)
