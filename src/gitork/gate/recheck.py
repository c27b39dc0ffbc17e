"""Rechecking one champion on one runner: its score now, its lift over no skill, and its change."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from statistics import fmean

from gitork.bakeoff.budget import Budget
from gitork.bakeoff.conditions import set_up
from gitork.bakeoff.panel import Backends, require_neutral
from gitork.bakeoff.pool import Work
from gitork.bakeoff.run import BakeOff
from gitork.cases.rubric import TRIGGER
from gitork.gate.baselines import Measurements, Precedents
from gitork.gate.contest import Estimate
from gitork.gate.on_disk import without_instructions
from gitork.gate.prepare import champion_and_holdout
from gitork.ledger.messages import describe_trend
from gitork.ledger.records import BackendUsed, CaseScores, Recheck, RecheckedCase, Trend
from gitork.rule import recheck as rule
from gitork.rule.needs import Deliberation, Need, RunKind
from gitork.rule.recheck import Lift, RecheckRuling
from gitork.rule.scores import tidy
from gitork.skills.context import InContext, version_in_context
from gitork.skills.seal import require_intact
from gitork.skills.state import SkillState
from gitork.skills.timeline import rechecks_of
from gitork.text import count

_CASES_TO_TRY_WITHOUT = 3


@dataclass(frozen=True)
class Terms:
    """What all the rechecks of one command share."""

    started_at: str  # no run from before it counts
    among: int  # skills that may have a baseline, in all shards, times runners
    accepting: str | None = None  # the reason, if these scores are to be the new baselines


@dataclass(frozen=True)
class RecheckPlan:
    """What one recheck would do and spend."""

    skill: str
    champion_version: str | None
    holdout_n: int
    runner: str
    judge: str | None
    calls: Estimate
    cost_per_call: float | None


@dataclass(frozen=True)
class Unmeasured:
    """A recheck that failed calls or a limit left without a score. Nothing is recorded."""

    skill: str
    runner: BackendUsed
    reason: str
    failures: list[str] = field(default_factory=list)  # in the backends' words
    needs_mending: bool = False  # the same command would only stop in the same way
    champion_is_broken: bool = False  # it fails most cases

    def as_json(self) -> dict[str, object]:
        runner = self.runner.model_dump()
        return {"kind": "unmeasured", "skill": self.skill, "runner": runner, "reason": self.reason}


@dataclass(frozen=True)
class _Found:
    """All that the runs showed."""

    ruling: RecheckRuling
    precedents: Precedents | None
    champion: list[CaseScores]
    lift: Lift | None


class PreparedRecheck:
    """A recheck, with everything checked that can be before a call is made.

    The champion and its seal are HEAD's, so edits in the work tree make no difference.
    """

    def __init__(self, state: SkillState, backends: Backends, budget: Budget, terms: Terms) -> None:
        self._state, self._terms = state, terms
        require_intact(state.branch.tree, state.skill)
        self._champion, self._holdout = champion_and_holdout(state, state.branch.tree)
        champion = version_in_context(state, self._champion)
        nothing = InContext(without_instructions(state.repo), champion.context)
        conditions = set_up(state, self._holdout, champion.content, backends, budget)
        self.panel = conditions.panel
        require_neutral(self.panel, state, champion, nothing)
        # A command that is continued after a win must not count the runs with which it won.
        starts = (terms.started_at, self._champion.created_at)
        since = max(map(datetime.fromisoformat, starts)).timestamp()
        # Only the sides are fresh. A fresh bake-off would make pairs, which can promote.
        afresh = replace(conditions, started_at=since, fresh=True)
        sides = [
            afresh.side(title, each.content, context=each.context)
            for title, each in (("champion", champion), ("no skill", nothing))
        ]
        self._bake_off = BakeOff(conditions, *sides)
        self.warnings = conditions.warnings(sides[0])
        self._measurements = Measurements(state, self._holdout.policy)
        # No skill never triggers, which says nothing of whether one is needed.
        weights = self._holdout.policy.all_weights | {TRIGGER: 0}
        self._lift_policy = replace(self._holdout.policy, weights=weights)
        self._lift_cases = [
            position
            for position, case in enumerate(self._holdout.cases)
            if any(weights[name] for name in self._holdout.rubric.dimensions_for(case))
        ]

    @property
    def recorded(self) -> Recheck | None:
        """Its latest record, if this command continues one that had got so far.

        That may be another command's, such as the one that accepted a fall.
        """
        rechecks = rechecks_of(self._state.ledger, self._state.skill.name)
        alike = list(filter(self._measures_the_same, rechecks))
        is_done = any(each.started_at == self._terms.started_at for each in alike)
        return alike[-1] if is_done else None

    def plan(self) -> RecheckPlan:
        calls = Estimate(0, 0, 0)
        if not self.recorded:
            is_routine = self._measurements.has_recheck_by(self.panel.runner.used())
            fewest = 1 if is_routine and not self._terms.accepting else rule.FEWEST_BASELINE_RUNS
            most = self._calls_for(rule.MOST_RUNS, rule.LIFT_LOOKS[-1])
            calls = Estimate(self._calls_for(fewest, 1), self._calls_for(1, 1), most)
        return RecheckPlan(
            skill=self._state.skill.name,
            champion_version=self._champion.version,
            holdout_n=len(self._holdout.cases),
            runner=self.panel.runner.backend.label,
            judge=self.panel.judge.backend.label if self.panel.judge else None,
            calls=calls,
            cost_per_call=self._bake_off.cost_per_call,
        )

    def run(self, most_calls: int) -> Work[Recheck | Unmeasured]:
        """Gives a record that is not in the ledger yet. `most_calls` includes later runners'."""
        bake_off = self._bake_off
        if found := (yield from bake_off.run(self._measure, lambda: most_calls)):
            return self._record(found)
        failed = count(len({trial.position for trial in bake_off.scoreboard.failures}), "case")
        return self.unmeasured(bake_off.caller.halt_reason or f"{failed} could not be graded.")

    def unmeasured(self, reason: str) -> Unmeasured:
        return Unmeasured(
            skill=self._state.skill.name,
            runner=self.panel.runner.used(),
            reason=reason,
            failures=self._bake_off.described_failures,
            needs_mending=self._bake_off.caller.needs_mending,
            champion_is_broken=self._bake_off.scoreboard.champion_fails_most,
        )

    @property
    def was_interrupted(self) -> bool:
        return self._bake_off.was_interrupted

    def _measures_the_same(self, record: Recheck) -> bool:
        champion = self._champion
        used = [use.fingerprint for use in (record.runner, record.judge) if use]
        return (
            (record.champion_version, record.champion_content)
            == (champion.version, champion.content)
            and record.seal == champion.seal
            and used == [role.backend.fingerprint for role in self.panel.roles]
        )

    def _measure(self) -> Deliberation[_Found]:
        everything, lift = range(len(self._holdout.cases)), None
        if self._lift_cases and (yield from self._runs_without_the_skill()):
            lift = yield from rule.weigh_lift(self._lift_cases, self._lift_policy)
        runs = _runs_in(lift.cases[0]) if lift else 1
        yield Need(everything, RunKind.CHAMPION, runs)  # so that the models are known
        earlier = self._measurements.precedents(*self._backends_used())
        baseline = earlier.baseline if earlier and not self._terms.accepting else None
        ruling = yield from rule.deliberate(
            len(everything), self._holdout.policy, baseline, self._terms.among, runs
        )
        runs = min(map(len, ruling.scores.values()))
        return _Found(ruling, earlier, (yield Need(everything, RunKind.CHAMPION, runs)), lift)

    def _runs_without_the_skill(self) -> Deliberation[bool]:
        """A command that starts one of the skill's scripts crashes on every case without it."""
        if not self.panel.runner.used().is_command:
            return True
        total = len(self._holdout.cases)
        meanwhile = [(position, RunKind.CHAMPION) for position in range(total)]
        some = self._lift_cases[:_CASES_TO_TRY_WITHOUT]
        tried = yield Need(some, RunKind.ANY_AGE, 1, meanwhile, total)
        return not all(_zeros(case, "challenger") for case in tried)

    def _record(self, found: _Found) -> Recheck:
        ruling, earlier, accepting = found.ruling, found.precedents, self._terms.accepting
        held_to = earlier.held_to if earlier and not accepting else None
        without = {
            case.id: self._lift_policy.combine(case.challenger)
            for case in (found.lift.cases if found.lift else ())
        }
        cases = [
            RecheckedCase(
                id=case.id,
                champion=list(map(tidy, ruling.scores[case.id])),
                no_skill=list(map(tidy, without.get(case.id, ()))),
                baseline=_mean(held_to.scores.get(case.id, ()) if held_to else ()),
                own_failures=_zeros(case, "champion"),
            )
            for case in found.champion
        ]
        lifts = [
            fmean(self._lift_policy.combine(case.champion)) - fmean(without[case.id])
            for case in found.champion
            if case.id in without
        ]
        runner, judge = self._backends_used()
        record = Recheck(
            skill=self._state.skill.name,
            path=self._state.skill.path,
            seal=self._champion.seal,
            rule_version=rule.RULE_VERSION,
            started_at=self._terms.started_at,
            champion_version=self._champion.version or "",
            champion_content=self._champion.content or "",
            runner=runner,
            judge=judge,
            usage=self._bake_off.caller.totals,
            score=tidy(fmean(map(fmean, ruling.scores.values()))),
            no_skill_score=_mean(list(map(fmean, without.values()))),
            lift=_mean(lifts),
            is_needed=found.lift.is_clear if found.lift else None,
            trend=Trend.ACCEPTED if accepting else ruling.trend,
            last=earlier.last.against(ruling.scores) if earlier else None,
            baseline=held_to.against(ruling.scores) if held_to else None,
            p_value=ruling.p_value,
            p_needed=ruling.p_needed,
            is_baseline=ruling.is_baseline,
            cases=cases,
        )
        return record.with_values(reason=accepting or describe_trend(record))

    def _backends_used(self) -> tuple[BackendUsed, BackendUsed | None]:
        return self.panel.runner.used(), self.panel.judge.used() if self.panel.judge else None

    def _calls_for(self, runs: int, runs_without: int) -> int:
        due, everything = self._bake_off.calls_due, range(len(self._holdout.cases))
        both = due(self._lift_cases, runs_without, RunKind.ANY_AGE)
        without = both - due(self._lift_cases, runs_without, RunKind.CHAMPION)
        return due(everything, runs, RunKind.CHAMPION) + without


def _runs_in(case: CaseScores) -> int:
    return min(map(len, case.champion.values()))


def _zeros(case: CaseScores, side: str) -> int:
    return sum(each.side == side and each.scored_zero for each in case.own_failures or ())


def _mean(scores: Sequence[float]) -> float | None:
    return tidy(fmean(scores)) if scores else None
