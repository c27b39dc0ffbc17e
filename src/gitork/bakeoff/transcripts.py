"""What each run said and how it was graded, read back from this clone's cache."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from statistics import fmean

from gitork.backends.judging import read_words
from gitork.backends.protocol import File, Message, Reply, Step, ToolCall
from gitork.backends.quoting import text_of
from gitork.backends.triggering import chosen_instead, did_trigger
from gitork.backends.workspace import is_gits_own
from gitork.bakeoff.cache import (
    CallCache,
    key_of_grade,
    key_of_run,
    key_of_side,
    key_of_trigger,
    keys_of_cases,
)
from gitork.bakeoff.conditions import TWIN
from gitork.bakeoff.trials import Scores
from gitork.cases.case import Case
from gitork.cases.case_set import CaseSet, load_holdout
from gitork.cases.checks import DIMENSION as CHECKS
from gitork.cases.checks import Check
from gitork.ledger.read import Ledger
from gitork.ledger.records import HIGHEST, BackendUsed, CaseScores, SideName, Verdict
from gitork.repo.git import Repo
from gitork.repo.objects import Tree
from gitork.repo.refs import resolve
from gitork.rule.scores import Policy, tidy
from gitork.skills.context import context_in
from gitork.skills.layout import Skill
from gitork.skills.seal import Seal, read_seal, seal_faults
from gitork.text import count


@dataclass(frozen=True)
class Said:
    """A message of a conversation, or with the role `tool`, a call and its result."""

    role: str
    content: str

    @classmethod
    def of(cls, step: Step) -> "Said":
        if isinstance(step, Message):
            return cls(step.role, step.content)
        return cls("tool", _with_result(step))


@dataclass(frozen=True)
class Run:
    """One side's run of one case. Without a score it failed, or was never started."""

    score: float | None = None
    scores: Scores = field(default_factory=dict)  # by dimension
    output: str | None = None
    reasoning: str = ""  # the judge's
    failed_checks: list[str] = field(default_factory=list)
    failure: str | None = None
    files: dict[str, str | None] = field(default_factory=dict)  # as written; None if deleted
    tool_calls: list[str] = field(default_factory=list)
    triggered: bool | None = None
    met: list[bool] = field(default_factory=list)  # for each requirement, if the judge said
    why: list[str] = field(default_factory=list)  # its reason for each
    commits: list[str] = field(default_factory=list)  # the messages of those that it made
    conversation: list[Said] = field(default_factory=list)  # between the prompt and the output
    chosen_instead: str | None = None  # the rival that triggered


@dataclass(frozen=True)
class Transcript:
    """One case on both sides."""

    id: str
    a: list[Run]
    b: list[Run]
    prompt: str | None = None
    must: tuple[str, ...] = ()
    expected_output: str | None = None
    earlier_messages: list[Said] = field(default_factory=list)

    @property
    def means(self) -> tuple[float, float] | None:
        """None unless every run on both sides has a score."""
        a, b = ([run.score for run in runs if run.score is not None] for runs in (self.a, self.b))
        return (fmean(a), fmean(b)) if len(a + b) == len(self.a + self.b) else None

    @property
    def gain(self) -> float | None:
        return tidy(means[1] - means[0]) if (means := self.means) else None

    @property
    def failure(self) -> str | None:
        """Why a run has no score. A skill's own failure has one, which is 0."""
        unscored = (run for run in (*self.a, *self.b) if run.score is None)
        return next((run.failure for run in unscored if run.failure), None)

    def about(self, case: Case) -> "Transcript":
        return replace(
            self,
            prompt=case.prompt,
            must=case.must,
            expected_output=case.expected_output,
            earlier_messages=list(map(Said.of, case.script.earlier)),
        )


@dataclass(frozen=True)
class CachedRuns:
    """One side's cached calls, as made by one runner and one judge."""

    case_set: CaseSet
    case_keys: dict[str, str]
    cache: CallCache
    runner: BackendUsed
    judge: BackendUsed | None
    rivals_key: str

    def with_words(self, run: Run, case: Case, repeat: int) -> Run:
        if run.failure and run.score is not None:  # the cache could hold only another day's run
            return run
        key = key_of_run(self.runner.fingerprint, self.case_keys[case.id], repeat)
        if offer := self.cache.get(key_of_trigger(key, self.rivals_key), _model(self.runner)):
            run = replace(run, triggered=did_trigger(offer), chosen_instead=chosen_instead(offer))
        if not (output := self.cache.get(key, _model(self.runner))):
            return run
        grade = self.judge and self.cache.get(
            key_of_grade(self.judge.fingerprint, key, case, output), _model(self.judge)
        )
        reasoning, answers = read_words(grade.text) if grade else ("", ())
        written = (file for file in output.written if not is_gits_own(file.path))
        deleted = (path for path in output.deleted if not is_gits_own(path))
        return replace(
            run,
            output=output.text,
            reasoning=reasoning,
            why=[answer.why for answer in answers] if len(answers) == len(run.met) else [],
            failed_checks=self._failed_checks(case, output, run.scores.get(CHECKS, HIGHEST)),
            files={file.path: _shown(file) for file in written} | dict.fromkeys(deleted),
            commits=[commit.message for commit in output.commits],
            tool_calls=list(map(_with_result, output.tool_calls or ())),
            conversation=[
                Said.of(step) for step in output.conversation if isinstance(step, Message)
            ],
        )

    def _failed_checks(self, case: Case, output: Reply, score: float) -> list[str]:
        """Names the checks that failed. No command is run again: the score says how many did."""
        if not (failures := round(len(case.checks) * (1 - score / HIGHEST))):
            return []
        task = self.case_set.task(case)
        commands = [describe_check(check) for check in case.checks if check.type == "command"]
        others = (check for check in case.checks if check.type != "command")
        failed = [describe_check(check) for check in others if not check.passes(task, output)]
        if 0 < (left := failures - len(failed)) < len(commands):
            return [*failed, f"{left} of: {'; '.join(commands)}"]
        return failed + commands[:left]


def scored_runs(case: CaseScores, side: SideName, policy: Policy) -> list[Run]:
    """One side's runs of a case, with their numbers and none of their words."""
    scores = case.champion if side == "champion" else case.challenger
    zeros = {
        each.run: each.failure
        for each in case.own_failures or ()
        if each.side == side and each.scored_zero
    }
    return [
        Run(
            score=tidy(score),
            scores={name: runs[repeat] for name, runs in scores.items()},
            failure=zeros.get(repeat + 1),
            met=[digit == "1" for digit in case.met[side][repeat]] if case.met else [],
        )
        for repeat, score in enumerate(policy.combine(scores))
    ]


def recorded_scores(verdict: Verdict) -> list[Transcript]:
    """What the ledger knows of each case, which is none of its text."""
    weights = {name: result.weight for name, result in verdict.per_dimension.items()}
    policy = Policy(verdict.margin, weights)
    graded = [
        Transcript(
            case.id, scored_runs(case, "champion", policy), scored_runs(case, "challenger", policy)
        )
        for case in verdict.cases
    ]
    failed = [Transcript(case, [Run(failure=why)], []) for case, why in verdict.failed.items()]
    return graded + failed


def with_holdout_text(repo: Repo, verdict: Verdict, cases: list[Transcript]) -> list[Transcript]:
    """Adds the cases' text, and the outputs, as far as this clone still has them."""
    skill = Skill(verdict.skill, verdict.path)
    if not (found := _sealed_tree(repo, verdict, skill)):
        return cases
    tree, seal = found
    holdout = load_holdout(repo, tree, skill, seal, is_seal_intact=True)
    by_id, at_the_time = {case.id: case for case in holdout.cases}, context_in(tree, skill, seal)

    # Runs made since then have other outputs than the ones that were scored.
    reached = Ledger(repo).get(verdict.replay_of) or verdict
    reached_at = datetime.fromisoformat(reached.created_at).timestamp()

    def key_of(content: str, context: str | None, scope: str = seal.digest) -> str | None:
        if not all(map(repo.objects.has, filter(None, [context, content]))):
            return None
        context_tree = repo.objects.tree(context) if context else at_the_time
        return key_of_side(scope, skill, context_tree, repo.objects.tree(content))

    def cached_runs(key: str | None) -> CachedRuns | None:
        if not key:
            return None
        cache = CallCache.read(repo, key, until=reached_at)
        keys, rivals_key = keys_of_cases(holdout), verdict.rivals.key if verdict.rivals else ""
        return CachedRuns(holdout, keys, cache, verdict.runner, verdict.judge, rivals_key)

    old_key = key_of(verdict.ran_against.content, verdict.ran_against.context)
    new_key = key_of(verdict.graded_content, verdict.context)
    if new_key == old_key:
        new_key = key_of(verdict.graded_content, verdict.context, f"{seal.digest} {TWIN}")
    old, new = cached_runs(old_key), cached_runs(new_key)

    def filled(runs: Sequence[Run], cached: CachedRuns | None, case: Case) -> list[Run]:
        return [
            cached.with_words(run, case, repeat) if cached and not run.failure else run
            for repeat, run in enumerate(runs)
        ]

    return [
        replace(each, a=filled(each.a, old, case), b=filled(each.b, new, case)).about(case)
        for each in cases
        for case in [by_id[each.id]]
    ]


def _sealed_tree(repo: Repo, verdict: Verdict, skill: Skill) -> tuple[Tree, Seal] | None:
    for revision in filter(None, [verdict.head, "HEAD"]):
        if commit := resolve(repo, f"{revision}^{{commit}}"):
            tree = repo.objects.tree(commit)
            seal = None if seal_faults(tree, skill) else read_seal(tree, skill)
            if seal and seal.digest == verdict.seal:
                return tree, seal
    return None


def _model(used: BackendUsed) -> str | None:
    return next(iter(used.models), None)


def _with_result(call: ToolCall) -> str:
    shown = f"{call.name} {call.input}"
    return shown if call.result is None else f"{shown} -> {call.result}"


def _shown(file: File) -> str:
    text = text_of(file)
    return f"({count(len(file.data), 'byte')}, not text)" if text is None else text


def describe_check(check: Check) -> str:
    given = check.model_dump(exclude_defaults=True).items()
    return " ".join(
        str(value) if isinstance(value, str) else f"{key}={value}" for key, value in given
    )
