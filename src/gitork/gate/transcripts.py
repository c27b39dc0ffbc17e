"""What each run said and how it was graded, read back from this clone's cache."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

from gitork.backends.judging import read_reasoning
from gitork.gate.cache import CallCache
from gitork.gate.cases import Case
from gitork.gate.checks import Check
from gitork.gate.export import context_in
from gitork.gate.holdout import load_holdout
from gitork.gate.seal import seal_faults
from gitork.gate.stage import Stage
from gitork.gate.trials import Scores, key_of_grade, key_of_run
from gitork.gate.verdict import Policy, tidy
from gitork.ledger.records import BackendUsed, Runs, Verdict
from gitork.repo.git import Repo
from gitork.repo.objects import Tree
from gitork.repo.refs import resolve
from gitork.skills.layout import Skill
from gitork.skills.lock import Lock, read_lock


@dataclass(frozen=True)
class Run:
    """One side's try at one case. Without a score it failed, or was never started."""

    score: float | None = None
    scores: Scores = field(default_factory=dict)  # by dimension
    output: str | None = None
    reasoning: str = ""  # the judge's
    failed_checks: list[str] = field(default_factory=list)
    failure: str | None = None


@dataclass(frozen=True)
class Transcript:
    """One case on both sides."""

    id: str
    a: list[Run]
    b: list[Run]
    prompt: str | None = None
    must: tuple[str, ...] = ()
    expected_output: str | None = None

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
        return next((run.failure for run in (*self.a, *self.b) if run.failure), None)

    def about(self, case: Case) -> "Transcript":
        return replace(
            self, prompt=case.prompt, must=case.must, expected_output=case.expected_output
        )


@dataclass(frozen=True)
class Archive:
    """One side's cached calls, as made by one runner and one judge."""

    cache: CallCache
    runner: BackendUsed
    judge: BackendUsed | None

    def with_words(self, run: Run, case: Case, repeat: int) -> Run:
        key = key_of_run(self.runner.fingerprint, case, repeat)
        if not (output := self.cache.get(key, _model(self.runner))):
            return run
        grade = self.judge and self.cache.get(
            key_of_grade(self.judge.fingerprint, key, output), _model(self.judge)
        )
        checks = case.checks if run.score is not None else ()
        return replace(
            run,
            output=output.text,
            reasoning=read_reasoning(grade.text) if grade else "",
            failed_checks=[_describe(each) for each in checks if not each.passes(output.text)],
        )


def scored(scores: Scores, policy: Policy) -> Run:
    return Run(tidy(policy.combine({name: [each] for name, each in scores.items()})[0]), scores)


def recorded_scores(verdict: Verdict) -> list[Transcript]:
    """What the ledger knows of each case, which is none of its text."""
    weights = {name: result.weight for name, result in verdict.per_dimension.items()}
    policy = Policy(verdict.margin, weights)

    def runs(side: Runs) -> list[Run]:
        columns = zip(*side.values(), strict=True)
        return [scored(dict(zip(side, each, strict=True)), policy) for each in columns]

    graded = [Transcript(c.id, runs(c.champion), runs(c.challenger)) for c in verdict.cases]
    failed = [Transcript(case, [Run(failure=why)], []) for case, why in verdict.failed.items()]
    return graded + failed


def with_holdout_text(repo: Repo, verdict: Verdict, cases: list[Transcript]) -> list[Transcript]:
    """Adds the cases' text, and the outputs, as far as this clone still has them."""
    skill = Skill(verdict.skill, verdict.path)
    if not (found := _sealed_tree(repo, verdict, skill)):
        return cases
    tree, lock = found
    by_id = {case.id: case for case in load_holdout(repo, tree, skill, lock).cases}
    stage = Stage(repo, skill, context_in(tree, skill, lock), lock.digest)
    old, new = (
        Archive(stage.cache(repo.objects.tree(content)), verdict.runner, verdict.judge)
        if repo.objects.has(content)
        else None
        for content in (verdict.champion_content, verdict.graded_content)
    )

    def filled(runs: Sequence[Run], archive: Archive | None, case: Case) -> list[Run]:
        return [
            archive.with_words(run, case, repeat) if archive and not run.failure else run
            for repeat, run in enumerate(runs)
        ]

    return [
        replace(each, a=filled(each.a, old, case), b=filled(each.b, new, case)).about(case)
        for each in cases
        for case in [by_id[each.id]]
    ]


def _sealed_tree(repo: Repo, verdict: Verdict, skill: Skill) -> tuple[Tree, Lock] | None:
    for revision in filter(None, [verdict.head, "HEAD"]):
        if commit := resolve(repo, f"{revision}^{{commit}}"):
            tree = repo.objects.tree(commit)
            lock = None if seal_faults(tree, skill) else read_lock(tree, skill)
            if lock and lock.digest == verdict.seal:
                return tree, lock
    return None


def _model(used: BackendUsed) -> str | None:
    return next(iter(used.models), None)


def _describe(check: Check) -> str:
    return " ".join(map(str, check.model_dump(exclude_defaults=True).values()))
