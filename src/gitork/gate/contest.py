"""A challenger against a champion: what it would cost, and what the ledger knows of it."""

from dataclasses import dataclass

from gitork.gate import no_worse as no_worse_rule
from gitork.gate.bakeoff import BakeOff, Estimate
from gitork.gate.forecast import mean_call_cost
from gitork.gate.holdout import Holdout
from gitork.gate.leak import Leak
from gitork.gate.trials import Examiner, Panel, Side
from gitork.ledger.read import Ledger
from gitork.ledger.records import Decision, Record, Verdict
from gitork.ledger.signatures import unsigned
from gitork.repo.objects import Tree
from gitork.skills.layout import Skill
from gitork.skills.standing import Standing


@dataclass(frozen=True)
class Plan:
    """What a promotion would do and spend."""

    skill: str
    champion_version: str | None
    holdout_n: int
    attempt: int
    runner: str
    judge: str | None
    calls: Estimate
    recorded: Decision | None
    leak: str | None
    cost_per_call: float | None  # an estimate, in dollars
    calls_for_a_tie: int | None  # under --no-worse


@dataclass(frozen=True)
class Contest:
    standing: Standing
    champion: Record
    challenger: Tree
    replaceable: Tree  # the content on disk that a win may overwrite
    holdout: Holdout
    panel: Panel
    examiner: Examiner
    sides: tuple[Side, Side]
    no_worse: bool
    bake_off: BakeOff
    key: str
    leak: Leak | None
    warnings: list[str]
    suggestion: str | None = None  # that the challenger was drafted from

    @property
    def skill(self) -> Skill:
        return self.standing.skill

    def plan(self) -> Plan:
        ledger, judge = self.standing.branch.ledger, self.panel.judge
        recorded = self.recorded_verdict(ledger)
        calls, for_a_tie = self.bake_off.estimate(), None
        if self.no_worse:
            total, policy, due = (
                len(self.holdout.cases),
                self.holdout.policy,
                self.bake_off.calls_due,
            )
            most = due(total, no_worse_rule.most_runs(total, policy))
            calls = Estimate(calls.one_pass, calls.one_pass, most)
            runs = no_worse_rule.runs_to_show_a_tie(total, policy, self.attempt(ledger))
            for_a_tie = due(total, runs)
        return Plan(
            skill=self.skill.name,
            champion_version=self.champion.version,
            holdout_n=len(self.holdout.cases),
            attempt=self.attempt(ledger),
            runner=self.panel.runner.backend.label,
            judge=judge.backend.label if judge else None,
            calls=Estimate(0, 0, 0) if recorded or self.leak else calls,
            recorded=recorded.decision if recorded else None,
            leak=str(self.leak) if self.leak else None,
            cost_per_call=mean_call_cost(self.examiner),
            calls_for_a_tie=for_a_tie,
        )

    def recorded_verdict(self, ledger: Ledger) -> Verdict | None:
        """The first that was reached, if two clones each held this contest."""
        final = [
            verdict
            for verdict in self._verdicts(ledger)
            if self._is_same_contest(verdict) and verdict.decision is not Decision.INCONCLUSIVE
        ]
        # CI must not put its signature on a verdict that it did not reach.
        distrusted = unsigned(ledger, final)
        return next((verdict for verdict in reversed(final) if verdict not in distrusted), None)

    def attempt(self, ledger: Ledger) -> int:
        """Which try this is on these cases since they last saw a win, on any branch."""
        tried = set()
        for verdict in self._verdicts(ledger):
            if verdict.holdout_hash != self.holdout.lock.hash or verdict.replay_of:
                continue
            # A tie is easy to come by, and must not buy a new error budget.
            if verdict.decision is Decision.PROMOTED and not verdict.no_worse:
                break
            if verdict.runs_per_case and not self._is_same_contest(verdict):
                tried.add((verdict.contest, *verdict.runner.models))
        return len(tried) + 1

    def _is_same_contest(self, verdict: Verdict) -> bool:
        uses = zip(self.panel.roles, (verdict.runner, verdict.judge), strict=False)
        return verdict.contest == self.key and not any(
            role.model and use and use.models and role.model not in use.models for role, use in uses
        )

    def _verdicts(self, ledger: Ledger) -> list[Verdict]:
        return [each for each in ledger.records(self.skill.name) if isinstance(each, Verdict)]
