"""Comparing two contents of a skill on its practice cases. It decides and records nothing."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Literal

from gitork.bakeoff.budget import Budget
from gitork.bakeoff.conditions import TWIN, Conditions, Side
from gitork.bakeoff.panel import Backends, require_neutral, routes_of
from gitork.bakeoff.permissions import tool_warnings
from gitork.bakeoff.pool import Work
from gitork.bakeoff.requirements import Requirement, unmet_requirements
from gitork.bakeoff.run import BakeOff
from gitork.bakeoff.transcripts import CachedRuns, Run, Transcript
from gitork.bakeoff.trials import Trial, TrialResult
from gitork.cases.case_set import CaseSet
from gitork.errors import INCOMPLETE, INTERRUPTED, OrkError
from gitork.gate.challenger import NoChange
from gitork.gate.on_disk import CHAMPION, NO_SKILL, WORK_TREE, SkillOnDisk
from gitork.ledger.records import BackendUsed, CallTotals, CaseScores, DimensionResult, OldRuns
from gitork.rule.needs import RunKind, every_case
from gitork.rule.scores import PairedScores, chance_of_lead, tidy
from gitork.skills.diff import patch_in_context
from gitork.skills.layout import Skill
from gitork.skills.repo_state import RepoState
from gitork.tally import Tally
from gitork.text import count, one_line, shell_word, some

FORMAT = "ork-comparison/1"
CLEAR = 0.025  # the p-value in either direction under which a difference is called clear

Lead = Literal["better", "worse", "unclear", "same", "incomplete"]


@dataclass(frozen=True)
class Compared:
    """B against A. It has totals only if every case was graded on both sides."""

    skill: str
    a: str
    b: str
    finding: Lead
    runs_per_case: int
    cases: list[Transcript]
    skipped: list[str]  # what is wrong with each case that cannot be graded
    patch: str
    runner: BackendUsed
    judge: BackendUsed | None
    usage: CallTotals
    interrupted: bool
    reason: str = ""
    a_score: float | None = None
    b_score: float | None = None
    delta: float | None = None
    uncertainty: float | None = None  # half the width of a 95% interval around delta
    p_value: float | None = None  # of a lead this large, in its direction, by chance
    per_dimension: dict[str, DimensionResult] = field(default_factory=dict)
    old_runs: OldRuns | None = None
    needs_mending: bool = False  # it is incomplete, and the same command would be so again
    failures: list[str] = field(default_factory=list)  # each failed run, in the backend's words
    hindrances: list[str] = field(default_factory=list)  # of runs that were scored

    @property
    def unmet(self) -> list[Requirement]:
        """The requirements that either side missed, worst first."""
        return unmet_requirements(self.cases)

    @property
    def tally(self) -> Tally:
        parts = {
            "graded": sum(case.gain is not None for case in self.cases),
            "failed": sum(case.failure is not None for case in self.cases),
            "skipped": len(self.skipped),
        }
        return Tally(len(self.cases) + len(self.skipped), parts, remainder_label="not run")

    @property
    def exit_code(self) -> int:
        if self.interrupted:
            return INTERRUPTED
        return INCOMPLETE if self.delta is None else 0

    def as_json(self) -> dict[str, object]:
        return {
            "format": FORMAT,
            **vars(self),
            "cases": [asdict(case) | {"gain": case.gain} for case in self.cases],
            "runner": self.runner.model_dump(),
            "judge": self.judge and self.judge.model_dump(),
            "usage": self.usage.model_dump(),
            "old_runs": self.old_runs and self.old_runs.model_dump(),
            "unmet": list(map(asdict, self.unmet)),
            "per_dimension": {
                name: {"a": each.champion, "b": each.challenger, "delta": each.delta}
                for name, each in self.per_dimension.items()
            },
        }


@dataclass(frozen=True)
class CompareOptions:
    """What to compare. Each side is a version, a revision, a path, or a name in `on_disk`."""

    a: str | None = None
    b: str | None = None
    runs: int = 1
    only: Sequence[str] = ()  # ids of cases; all of them if none are named
    fresh: bool = False  # whether to pass over cached runs
    must_differ: bool = False  # otherwise a content that is named for both sides meets itself


@dataclass(frozen=True)
class ComparisonPlan:
    """What a comparison would do and spend."""

    skill: str
    a: str
    b: str
    cases: int
    runner: str
    judge: str | None
    calls: int  # that the cache does not hold
    cost_per_call: float | None  # an estimate, in dollars
    routes: dict[str, str]  # by role


class PreparedComparison:
    """A comparison, with everything checked that can be before a call is made."""

    def __init__(
        self,
        repo_state: RepoState,
        wanted: str | Skill,
        options: CompareOptions,
        backends: Backends,
        budget: Budget,
    ) -> None:
        repo, on_disk = repo_state.repo, SkillOnDisk(repo_state, wanted)
        self.skill, self.runs = on_disk.skill, options.runs
        practice, faults = on_disk.practice()
        self.practice = _chosen(practice, options.only)
        self.skipped = [] if options.only else [fault.message for fault in faults]
        first = options.a or (CHAMPION if on_disk.state.committed else NO_SKILL)
        (a_label, a), (b_label, b) = map(on_disk.in_context, (first, options.b or WORK_TREE))
        are_twins = not a.differs_from(b)
        if are_twins and (options.must_differ or not options.b):
            fix = f"edit it, or run `git ork compare {shell_word(self.skill.name)} {NO_SKILL}`"
            raise NoChange(f"{self.skill.name} does not differ from {a_label}", fix)
        conditions = on_disk.conditions(self.practice, backends, budget, fresh=options.fresh)
        self.panel = conditions.panel
        require_neutral(self.panel, on_disk.state, a, b)
        self.sides = (
            conditions.side(a_label, a.content, context=a.context),
            conditions.side(b_label, b.content, TWIN if are_twins else "", b.context),
        )
        self.bake_off = BakeOff(conditions, *self.sides)
        self._patch = patch_in_context(repo, a, b)
        self._left_out = [
            note
            for source in dict.fromkeys([first, options.b or WORK_TREE])
            for note in repo_state.left_out(self.skill, None if source == WORK_TREE else source)
        ]

    @property
    def warnings(self) -> list[str]:
        return [
            *(f"skipped {fault}" for fault in self.skipped),
            *self._left_out,
            *self.bake_off.conditions.warnings(*self.sides),
            *tool_warnings(self.bake_off.conditions.case_set),
        ]

    @property
    def calls_due(self) -> int:
        return self.bake_off.calls_due(range(len(self.practice.cases)), self.runs, RunKind.ANY_AGE)

    def plan(self) -> ComparisonPlan:
        panel = self.panel
        return ComparisonPlan(
            skill=self.skill.name,
            a=self.sides[0].title,
            b=self.sides[1].title,
            cases=len(self.practice.cases),
            runner=panel.runner.backend.label,
            judge=panel.judge.backend.label if panel.judge else None,
            calls=self.calls_due,
            cost_per_call=self.bake_off.cost_per_call,
            routes=routes_of(panel.roles),
        )

    def run(self) -> Work[Compared]:
        rule = partial(every_case, len(self.practice.cases), self.runs)
        scores = yield from self.bake_off.run(rule, lambda: self.calls_due)
        return comparison_of(self.bake_off, scores, self.runs, self._patch, self.skipped)


def comparison_of(
    bake_off: BakeOff, scores: list[CaseScores] | None, runs: int, patch: str, skipped: list[str]
) -> Compared:
    """What a bake-off on practice cases showed. Without `scores` it is incomplete."""
    conditions = bake_off.conditions
    practice, panel = conditions.case_set, conditions.panel
    runner, judge = panel.runner.used(), panel.judge.used() if panel.judge else None
    a, b = (_runs_of(bake_off, side, runs) for side in bake_off.sides)
    compared = Compared(
        skill=conditions.state.skill.name,
        a=bake_off.sides[0].title,
        b=bake_off.sides[1].title,
        finding="incomplete",
        runs_per_case=runs,
        cases=[
            Transcript(case.id, a[at], b[at]).about(case) for at, case in enumerate(practice.cases)
        ],
        skipped=skipped,
        patch=patch,
        runner=runner,
        judge=judge,
        usage=bake_off.caller.totals,
        interrupted=bake_off.was_interrupted,
        failures=bake_off.described_failures,
        hindrances=bake_off.hindrances,
        old_runs=bake_off.scoreboard.old_runs(case.id for case in practice.cases),
    )
    if scores:
        return _with_totals(compared, PairedScores(scores, practice.policy))
    failed = count(compared.tally.parts["failed"], "case")
    reason = bake_off.caller.halt_reason or f"{failed} could not be graded."
    return replace(compared, reason=reason, needs_mending=bake_off.caller.needs_mending)


def described_run(conditions: Conditions, trial: Trial, result: TrialResult) -> Run:
    """A graded trial, with what was said in it."""
    policy = conditions.case_set.policy
    score = policy.combine({name: [each] for name, each in result.scores.items()})[0]
    why_zero = result.why_zero and one_line(result.why_zero)
    run = Run(tidy(score), result.scores, failure=why_zero, met=list(result.met))
    return _with_words(conditions, trial, run)


def _runs_of(bake_off: BakeOff, side: Side, runs: int) -> list[list[Run]]:
    """That side's runs of each case."""
    board, conditions = bake_off.scoreboard, bake_off.conditions

    def run(position: int, repeat: int) -> Run:
        trial = board.trials(position, repeat)[bake_off.sides.index(side)]
        if trial in board.results:
            return described_run(conditions, trial, board.result(trial))
        error = board.failures.get(trial)
        return _with_words(conditions, trial, Run(failure=one_line(str(error)) if error else None))

    return [
        [run(position, repeat) for repeat in range(runs)]
        for position in range(len(conditions.case_set.cases))
    ]


def _with_words(conditions: Conditions, trial: Trial, run: Run) -> Run:
    practice, panel = conditions.case_set, conditions.panel
    runner, judge = panel.runner.used(), panel.judge.used() if panel.judge else None
    keys, rivals = conditions.case_keys, conditions.rivals_key
    cached = CachedRuns(practice, keys, trial.side.cache, runner, judge, rivals)
    return cached.with_words(run, practice.cases[trial.position], trial.repeat)


def _chosen(practice: CaseSet, ids: Sequence[str]) -> CaseSet:
    known = [case.id for case in practice.cases]
    if unknown := [each for each in ids if each not in known]:
        raise OrkError(f"no practice case {unknown[0]} can be run", f"use one of {some(known)}")
    return replace(practice, cases=[case for case in practice.cases if not ids or case.id in ids])


def _with_totals(compared: Compared, paired: PairedScores) -> Compared:
    delta, spread, p = tidy(paired.delta), paired.uncertainty, chance_of_lead(paired)
    lead = f"B scored {abs(delta):.2f} {'above' if delta > 0 else 'below'} A"
    finding: Lead
    if not delta:
        finding, reason = "same", "Both sides have the same mean."
    elif p <= CLEAR:
        finding, reason = "better" if delta > 0 else "worse", f"{lead}, beyond run-to-run noise."
    else:
        finding, reason = "unclear", f"{lead}, which could be noise. More runs or cases would tell."
    return replace(
        compared,
        finding=finding,
        reason=reason,
        a_score=tidy(paired.champion),
        b_score=tidy(paired.challenger),
        delta=delta,
        uncertainty=None if spread is None else tidy(spread),
        p_value=p,
        per_dimension=paired.dimensions,
    )
