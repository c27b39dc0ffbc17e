"""A challenger against a champion: its rule, its try, and the calls that it would take."""

from dataclasses import dataclass

from gitork.bakeoff.panel import Panel, routes_of
from gitork.bakeoff.run import BakeOff
from gitork.cases.case_set import CaseSet
from gitork.cases.leaks import Leak
from gitork.gate.applying import Challenge
from gitork.gate.lagging_pins import lag_note
from gitork.gate.wins import still_counts
from gitork.ledger.read import Ledger
from gitork.ledger.records import Decision, Rule, Verdict
from gitork.ledger.signatures import unsigned
from gitork.rule import gain
from gitork.rule import no_worse as no_worse_rule
from gitork.rule.earlier_cases import also_on_earlier_cases
from gitork.rule.needs import Deliberation, RunKind
from gitork.rule.outlook import FEWEST_CASES, can_stop_early
from gitork.rule.scores import Ruling
from gitork.rule.tries import attempt_number
from gitork.skills.content import differs
from gitork.skills.yardstick import (
    scores_of_the_champion,
    seals_in_force,
)


@dataclass(frozen=True)
class Estimate:
    """Calls still to make, without retries."""

    fewest: int
    one_pass: int
    most: int


@dataclass(frozen=True)
class Plan:
    """What a promotion would do and spend."""

    skill: str
    champion_version: str | None
    against_version: str  # under --no-worse, the yardstick's
    holdout_n: int
    attempt: int
    runner: str
    judge: str | None
    calls: Estimate
    recorded: Decision | None
    leak: str | None
    cost_per_call: float | None  # an estimate, in dollars
    routes: dict[str, str]  # by role
    calls_for_a_tie: int | None  # under --no-worse

    @property
    def steps(self) -> dict[str, int]:
        """Amounts of calls that are worth naming to the user."""
        amounts = {"one full pass": self.calls.one_pass, "showing a tie": self.calls_for_a_tie}
        return {what: calls for what, calls in amounts.items() if calls is not None}


@dataclass(frozen=True)
class Contest(Challenge):
    """One challenger against the champion on the holdout, checked and ready to be held."""

    bake_off: BakeOff
    no_worse: bool
    key: str  # the same in every clone that tries this edit, with --no-worse or without
    leak: Leak | None
    left_out: list[str]  # notes on files that are no part of the challenger
    record_only: bool  # whether even a win changes no file and makes no version
    suggestion: str | None = None  # that the challenger was drafted from

    @property
    def holdout(self) -> CaseSet:
        return self.bake_off.conditions.case_set

    @property
    def panel(self) -> Panel:
        return self.bake_off.conditions.panel

    @property
    def warnings(self) -> list[str]:
        return self.bake_off.conditions.warnings(*self.bake_off.sides)

    @property
    def notes(self) -> list[str]:
        """What the edit's author should know, and the ledger should not."""
        if leak := self.leak:
            return [f'{leak.path}:{leak.line} has this of the holdout: "{leak.passage}"']
        notes = list(self.left_out)
        if self.holdout.has_triggers and not self.bake_off.sides[1].can_trigger:
            notes.append("it has disable-model-invocation, so it triggers in no case")
        if self.record_only:
            return notes
        if note := lag_note(self.state, self.edit.in_context):
            notes.append(note)
        if added := sorted(self.challenger.files().keys() - self.state.committed.files().keys()):
            notes.append(f"a win also commits these new files: {', '.join(added)}")
        if shared := sorted(self.edit.context_edit.entries):
            notes.append(f"a win also commits these edits to its context: {', '.join(shared)}")
        return notes

    @property
    def first_holdout_hash(self) -> str:
        return seals_in_force(self.state.lineage)[-1].holdout_hash

    def rule(self, attempt: int, sitting: int) -> Deliberation[Ruling]:
        """The rule that decides this contest, on that try."""
        total, policy = len(self.holdout.cases), self.holdout.policy
        if self.no_worse:
            champions = scores_of_the_champion(self.state.lineage)
            rule = no_worse_rule.deliberate(total, policy, attempt, sitting, champions)
        elif not self._calls_for_pairs(1):  # it was past the early stop when it was interrupted
            rule = gain.confirm(total, policy, attempt)
        else:
            rule = gain.deliberate(total, policy, attempt, self.bake_off.cases_with_old_runs())
        return also_on_earlier_cases(rule, self._earlier_cases(), policy, attempt, sitting)

    def plan(self) -> Plan:
        ledger = self.state.ledger
        recorded, attempt = self.recorded_verdict(ledger), self.attempt(ledger)
        total, policy, judge = len(self.holdout.cases), self.holdout.policy, self.panel.judge
        calls, for_a_tie = self._estimate(self.sitting(ledger)), None
        if self.no_worse:
            runs = no_worse_rule.runs_to_show_a_tie(total, policy, attempt)
            for_a_tie = self._calls_for_pairs(runs)
        return Plan(
            skill=self.skill.name,
            champion_version=self.champion.version,
            against_version=self.opponent.version,
            holdout_n=total,
            attempt=attempt,
            runner=self.panel.runner.backend.label,
            judge=judge.backend.label if judge else None,
            calls=Estimate(0, 0, 0) if recorded or self.leak else calls,
            recorded=recorded.decision if recorded else None,
            leak=str(self.leak) if self.leak else None,
            cost_per_call=self.bake_off.cost_per_call,
            routes=routes_of(self.panel.roles),
            calls_for_a_tie=for_a_tie,
        )

    def recorded_verdict(self, ledger: Ledger) -> Verdict | None:
        """The verdict that the ledger has for this contest: the first, if two clones held it."""
        held = [each for each in self._held(ledger) if each.decision is not Decision.INCONCLUSIVE]
        # A rejection that rests on old runs gives way to a verdict on fresh ones.
        final = [verdict for verdict in held if not verdict.old_runs]
        if not (final or self.bake_off.conditions.fresh):
            final = held
        # CI must not put its signature on a verdict that it did not reach.
        distrusted = unsigned(ledger, final)
        return next((verdict for verdict in reversed(final) if verdict not in distrusted), None)

    def attempt(self, ledger: Ledger) -> int:
        """Which try this is, counting those on any branch."""
        verdicts = ledger.verdicts(self.skill.name)
        attempt = attempt_number(verdicts, self.first_holdout_hash, self._is_this_edit)
        if not (unsettled := self._unsettled(ledger)):
            return attempt
        # Without the last sitting's runs this is a second draw, and not more of the first.
        is_new_draw = self._calls_for_pairs(unsettled[0].runs_per_case) > 0
        return max(attempt, unsettled[0].attempt + is_new_draw)

    def sitting(self, ledger: Ledger) -> int:
        """1, and one more for each time that this try has used up its runs without a decision."""
        attempt = self.attempt(ledger)
        return 1 + sum(each.attempt == attempt for each in self._unsettled(ledger))

    def _unsettled(self, ledger: Ledger) -> list[Verdict]:
        return [each for each in self._held(ledger) if each.rule is Rule.INCOMPLETE and each.cases]

    def _earlier_cases(self) -> list[list[int]]:
        """The positions of the cases of each seal that later ones only added to."""
        return [
            [at for at, case in enumerate(self.holdout.cases) if case.id in seal.cases]
            for seal in seals_in_force(self.state.lineage)[1:]
        ]

    def _estimate(self, sitting: int) -> Estimate:
        total, policy, due = len(self.holdout.cases), self.holdout.policy, self.bake_off.calls_due
        one_pass = self._calls_for_pairs(1)
        if self.no_worse:
            most_runs = no_worse_rule.most_runs(total, policy, sitting)
            return Estimate(one_pass, one_pass, self._most_calls(most_runs, sitting))
        old = self.bake_off.cases_with_old_runs()
        first = set(range(FEWEST_CASES if can_stop_early(total) else total))
        fewest = due(first & old, 1, RunKind.ANY_AGE) + due(first - old, 1, RunKind.PAIRED)
        # At worst each case is screened, or the champion surveyed, before it is run as a pair.
        screening = due(old, 1, RunKind.ANY_AGE)
        if one_pass:
            screening += due(set(range(total)) - old - first, 1, RunKind.ANY_AGE)
        most_runs = gain.MOST_RUNS if policy.evidence == "test" else 1
        return Estimate(fewest, one_pass, screening + self._most_calls(most_runs, sitting))

    def _most_calls(self, runs: int, sitting: int) -> int:
        """For that many runs of every case, and all that the earlier cases could need."""
        most = dict.fromkeys(range(len(self.holdout.cases)), runs)
        for positions in self._earlier_cases():
            further = no_worse_rule.most_runs(len(positions), self.holdout.policy, sitting)
            most |= {at: max(most[at], further) for at in positions}
        return sum(self.bake_off.calls_due([at], each, RunKind.PAIRED) for at, each in most.items())

    def _calls_for_pairs(self, runs: int) -> int:
        return self.bake_off.calls_due(range(len(self.holdout.cases)), runs, RunKind.PAIRED)

    def _held(self, ledger: Ledger) -> list[Verdict]:
        """The verdicts of this very contest. A win is the same with --no-worse or without."""
        return [
            verdict
            for verdict in ledger.verdicts(self.skill.name)
            if self._is_this_edit(verdict)
            and not differs(self.bake_off.sides[0].content, verdict.ran_against.content)
            and verdict.ran_against.context in (None, self.opponent.context)
            and (verdict.no_worse == self.no_worse or verdict.is_win)
        ]

    def _is_this_edit(self, verdict: Verdict) -> bool:
        if not still_counts(verdict):
            return False
        uses = zip(self.panel.roles, (verdict.runner, verdict.judge), strict=False)
        return verdict.contest == self.key and not any(
            role.model and use and use.own_models and role.model not in use.own_models
            for role, use in uses
        )
