"""A challenger against a champion: what it would cost, and what the ledger knows of it."""

from dataclasses import dataclass

from gitork.bakeoff.calls import Limits
from gitork.bakeoff.command_checks import program_hashes
from gitork.bakeoff.cost import mean_call_cost
from gitork.bakeoff.export import context_in, unresolved_references
from gitork.bakeoff.footprint import size_of
from gitork.bakeoff.panel import Backends, Panel, expect_latest_models, open_panel, require_neutral
from gitork.bakeoff.run import BakeOff, Estimate
from gitork.bakeoff.side import Conditions, Side
from gitork.bakeoff.trials import TrialRunner
from gitork.cases.case_set import CaseSet, load_holdout
from gitork.cases.leaks import Leak, find_leak
from gitork.errors import OrkError
from gitork.ledger.read import Ledger
from gitork.ledger.records import Decision, Record, Verdict
from gitork.ledger.signatures import unsigned
from gitork.reading.json import digest
from gitork.repo.commits import identity
from gitork.repo.git import Repo
from gitork.repo.objects import Tree
from gitork.repo.worktree import require_no_operation_in_progress
from gitork.rule import no_worse as no_worse_rule
from gitork.skills.content import masked, require_self_contained
from gitork.skills.discovery import Catalog
from gitork.skills.layout import HOLDOUT, Skill
from gitork.skills.publish import content_change
from gitork.skills.release import require_own_name
from gitork.skills.seal import require_intact, working_tree
from gitork.skills.sources import content_from
from gitork.skills.state import Branch, SkillState
from gitork.skills.versions import version_content
from gitork.text import shell_word, some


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
    state: SkillState
    champion: Record
    challenger: Tree
    replaceable: Tree  # the content on disk that a win may overwrite
    holdout: CaseSet
    panel: Panel
    trial_runner: TrialRunner
    sides: tuple[Side, Side]
    no_worse: bool
    bake_off: BakeOff
    key: str
    leak: Leak | None
    warnings: list[str]
    suggestion: str | None = None  # that the challenger was drafted from

    @property
    def skill(self) -> Skill:
        return self.state.skill

    def plan(self) -> Plan:
        ledger, judge = self.state.branch.ledger, self.panel.judge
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
            cost_per_call=mean_call_cost(self.trial_runner),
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
            if verdict.holdout_hash != self.holdout.seal.hash or verdict.replay_of:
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


class NoChange(OrkError):
    pass


def prepare(
    repo: Repo,
    name: str,
    source: str | Tree | None,
    backends: Backends,
    limits: Limits,
    *,
    no_worse: bool = False,
) -> Contest:
    catalog = Catalog(repo)
    state = SkillState(Branch.read(repo), catalog.find(name))
    if state.pin:
        require_own_name(state, catalog)
    require_no_operation_in_progress(repo)
    identity(repo)  # a missing identity should show before the calls, not after them
    return prepare_for(state, source, backends, limits, no_worse=no_worse)


def prepare_for(
    state: SkillState,
    source: str | Tree | None,
    backends: Backends,
    limits: Limits,
    *,
    no_worse: bool = False,
) -> Contest:
    branch, skill, repo = state.branch, state.skill, state.branch.repo
    state.require_in_place()
    require_intact(branch.tree, skill)
    working = working_tree(repo, branch.tree, {skill: state.seal})
    require_intact(working, skill)
    if not (state.pin and state.seal and state.current):
        first = "" if working.entry(skill.file(HOLDOUT)) else f"write {skill.file(HOLDOUT)} and "
        fix = f"{first}run `git ork seal {shell_word(skill.name)}`"
        raise OrkError(f"{skill.name} has no sealed holdout", fix)
    holdout = load_holdout(repo, branch.tree, skill, state.seal)
    champion = version_content(repo, state.current)
    if isinstance(source, Tree):
        challenger = source
    else:
        challenger = content_from(state, source) if source else state.content_in(working)
    replaceable = state.committed if source else challenger
    require_self_contained(challenger, skill)
    if masked(challenger).id == masked(champion).id:
        what = source if isinstance(source, str) else skill.name
        raise NoChange(
            f"{what} does not differ from the champion, v{state.pin.version}",
            "edit the skill, or name a draft with --from",
        )
    # Whatever would stop a win from being applied should stop it before it is paid for.
    content_change(state, challenger, seen=replaceable)
    state.versions.commit(state.current)

    own_files = (repo.root / (skill.single_file or skill.path), champion)
    panel = open_panel(
        repo, backends, with_judge=holdout.needs_judge, own_files=own_files, seal=holdout.seal
    )
    expect_latest_models(panel, branch.ledger, skill)
    if no_worse:
        _require_a_possible_saving(state, panel, champion, challenger)
    trial_runner = TrialRunner(holdout, panel)
    require_neutral(panel, state, champion, challenger)
    context = context_in(branch.tree, skill, state.seal)
    stage = Conditions(repo, skill, context, state.pin.seal)
    old, new = stage.side("champion", champion), stage.side("challenger", challenger)
    same_everywhere = [state.pin.seal, context.id, masked(champion).id, masked(challenger).id]
    terms = [no_worse, program_hashes(holdout.cases)]
    return Contest(
        state=state,
        champion=state.current,
        challenger=challenger,
        replaceable=replaceable,
        holdout=holdout,
        panel=panel,
        trial_runner=trial_runner,
        sides=(old, new),
        no_worse=no_worse,
        bake_off=BakeOff(trial_runner, old, new, limits),
        key=digest([*same_everywhere, terms, *(role.backend.fingerprint for role in panel.roles)]),
        leak=find_leak(holdout, new.export.files, known=old.export.files),
        warnings=reference_warnings(old, new) + _additions(state, challenger),
    )


def _require_a_possible_saving(
    state: SkillState, panel: Panel, champion: Tree, challenger: Tree
) -> None:
    name = state.skill.name
    if not (state.seal and state.seal.no_worse):
        fix = f"run `git ork seal {shell_word(name)} --allow-no-worse -m REASON`"
        raise OrkError(f"the seal of {name} does not allow --no-worse", fix)
    if size_of(challenger) >= size_of(champion) and not panel.runner.is_metered:
        raise OrkError(
            "--no-worse is for a shorter or cheaper edit; this one is not shorter, and the runner "
            "reports no tokens",
            "shorten it, or promote it without --no-worse",
        )


def _additions(state: SkillState, challenger: Tree) -> list[str]:
    added = sorted(challenger.files().keys() - state.committed.files().keys())
    return [f"note: a win also commits these new files: {some(added)}"] if added else []


def reference_warnings(*sides: Side) -> list[str]:
    missing = dict.fromkeys(path for side in sides for path in unresolved_references(side.export))
    if not missing:
        return []
    return [
        f"warning: {sides[0].export.entry} refers to files that runs will not have: "
        f"{some(list(missing))}. Seal paths outside the skill with --context."
    ]
