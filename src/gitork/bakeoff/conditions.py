"""Setting up a bake-off: what its sides share, and each side under those conditions."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from gitork.backends.protocol import Ability, Export
from gitork.backends.quoting import text_bytes
from gitork.backends.sandbox.bubblewrap import Sandbox
from gitork.backends.triggering import can_trigger, key_of_rivals
from gitork.bakeoff.budget import Budget
from gitork.bakeoff.cache import CallCache, key_of_side, keys_of_cases
from gitork.bakeoff.calls import Caller
from gitork.bakeoff.declared_needs import admit_needs, for_runner, needs_of
from gitork.bakeoff.export import export, reference_warnings
from gitork.bakeoff.panel import Backends, Panel, admit_skills_model, open_panel
from gitork.bakeoff.rivals import rivals_of
from gitork.cases.case_set import CaseSet
from gitork.repo.objects import Tree
from gitork.size_limits import MESSAGE_BYTES
from gitork.skills.context import context_in
from gitork.skills.state import SkillState
from gitork.text import some

TWIN = "twin"  # the variant of a content that meets itself


@dataclass(frozen=True, eq=False)
class Side:
    """One content in a bake-off, with what a runner sees of it and its finished calls."""

    title: str
    content: Tree
    context: Tree
    export: Export
    cache: CallCache
    lacks: list[str]  # what it declares and its runs do without

    @cached_property
    def can_trigger(self) -> bool:
        return can_trigger(self.export)


@dataclass(frozen=True)
class Conditions:
    """All that the sides of a bake-off share: the cases, the backends, the budget."""

    state: SkillState
    case_set: CaseSet
    case_keys: dict[str, str]  # in the cache, by each case's id
    context: Tree  # HEAD's, for a side that has none of its own
    panel: Panel
    caller: Caller
    started_at: float
    fresh: bool  # whether to pass over old runs
    checks_sandbox: Sandbox | None
    _warnings: list[str]

    @property
    def rivals_key(self) -> str:
        return key_of_rivals(self.case_set.rivals)

    def side(
        self, title: str, content: Tree, variant: str = "", context: Tree | None = None
    ) -> Side:
        """Sides never share a run, so a second side of the same content needs a `variant`."""
        repo, skill = self.state.repo, self.state.skill
        scope = f"{self._scope} {variant}".strip()
        context = self.context if context is None else context
        key = key_of_side(scope, skill, context, content)
        cache = CallCache.read(repo, key, since=self.started_at if self.fresh else 0.0)
        exported = export(repo, skill, content, context)
        admit_skills_model(self.panel.runner, skill, title, exported)
        lacks = admit_needs(self.state, self.case_set, self.panel.runner.backend, title, exported)
        self._make_room_for_messages(exported)
        return Side(title, content, context, exported, cache, lacks)

    def warnings(self, *sides: Side) -> list[str]:
        """How these sides' runs fall short of the real thing, or of being confined."""
        warnings = [*self._warnings, *reference_warnings(*(side.export for side in sides))]
        if lacked := lacked_by_any(sides):
            warnings.append(f"runs lack what the skill declares: {some(lacked)}")
        return warnings

    def _make_room_for_messages(self, exported: Export) -> None:
        """Lets fewer calls be in flight where each holds a large message in memory."""
        # A backend without tools cannot open a file, so it is sent them all.
        are_sent_files = [
            role for role in self.panel.roles if Ability.USES_TOOLS not in role.backend.abilities
        ]
        if are_sent_files and not self.caller.budget.limits.jobs:
            size = max(self.case_set.task_bytes())
            if self.panel.runner in are_sent_files:
                size += text_bytes(exported.files)
            self.caller.most_jobs = min(self.caller.most_jobs, max(MESSAGE_BYTES // size, 1))

    @property
    def _scope(self) -> str:
        if self.case_set.is_seal_intact:
            return self.case_set.seal.digest
        return "unsealed" if self.case_set.is_holdout else "practice"


def lacked_by_any(sides: Iterable[Side]) -> list[str]:
    return sorted({need for side in sides for need in side.lacks})


def set_up(
    state: SkillState,
    case_set: CaseSet,
    own_files: Tree,
    backends: Backends,
    budget: Budget,
    *,
    fresh: bool = False,
) -> Conditions:
    """Opens the backends and checks that they may run these cases. It makes no call.

    Where a command runner names a file of `own_files`, each side gets its own copy of that file.
    """
    repo, skill = state.repo, state.skill
    if case_set.has_triggers:
        case_set = replace(case_set, rivals=rivals_of(repo, skill))
    panel = open_panel(
        repo,
        backends,
        with_judge=case_set.needs_judge,
        own_files=(repo.root / (skill.single_file or skill.path), own_files),
        seal=case_set.seal if case_set.is_holdout else None,
    )
    context = context_in(state.branch.tree, skill, case_set.seal)
    if not state.seal:
        contents = [content for content in (state.committed, own_files) if content]
        case_set = _with_declared_tools(
            case_set, panel, [export(repo, skill, each, context) for each in contents]
        )
    case_set = for_runner(case_set, panel.runner.backend)
    grant = panel.permissions.grant(skill, case_set, panel.runner.backend)
    panel.runner.backend = grant.runner
    caller = Caller(budget, panel.roles)
    keys = keys_of_cases(case_set)
    return Conditions(
        state,
        case_set,
        keys,
        context,
        panel,
        caller,
        time.time(),
        fresh,
        grant.checks_sandbox,
        grant.warnings,
    )


def _with_declared_tools(case_set: CaseSet, panel: Panel, exports: list[Export]) -> CaseSet:
    """For a skill without a seal: the tools that one would take, as far as they can be had."""
    runner = panel.runner.backend
    wanted = sorted({tool for each in exports for tool in needs_of(each, runner).sealable_tools})
    tools = panel.permissions.tools_to_be_had(wanted, runner)
    return replace(case_set, seal=case_set.seal.model_copy(update={"tools": tools}))
