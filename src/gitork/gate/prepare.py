"""Preparing a contest: every check that can be made before a call is."""

from gitork.bakeoff.budget import Budget
from gitork.bakeoff.command_checks import program_hashes
from gitork.bakeoff.conditions import TWIN, Conditions, set_up
from gitork.bakeoff.export import export
from gitork.bakeoff.panel import Backends, expect_latest_models, require_neutral
from gitork.bakeoff.run import BakeOff
from gitork.cases.case_set import CaseSet, load_holdout
from gitork.cases.leaks import find_leak
from gitork.errors import NotFetched, OrkError
from gitork.gate.challenger import find_challenger
from gitork.gate.contest import Contest
from gitork.gate.replay import Replay, find_replay
from gitork.ledger.records import Opponent, Record
from gitork.reading.json import digest
from gitork.repo.objects import Tree
from gitork.skills.committing import Committing
from gitork.skills.content import masked
from gitork.skills.context import InContext, context_id, context_of, version_in_context
from gitork.skills.credit import co_authors
from gitork.skills.layout import HOLDOUT
from gitork.skills.names import require_own_name
from gitork.skills.plugin_bump import plan_plugin_bump
from gitork.skills.publish import content_change
from gitork.skills.repo_state import RepoState
from gitork.skills.seal import require_intact
from gitork.skills.sources import merge_of
from gitork.skills.state import SkillState
from gitork.skills.versions import version_content
from gitork.skills.yardstick import (
    since_the_yardsticks_context,
    yardstick_of,
)
from gitork.text import shell_word


def replay_or_prepare(
    repo_state: RepoState,
    name: str,
    source: str | None,
    backends: Backends,
    budget: Budget,
    committing: Committing,
    *,
    no_worse: bool = False,
    fresh: bool = False,
    record_only: bool = False,
) -> Contest | Replay:
    """A merged edit is replayed whatever backend graded it, unless the user names one now."""
    state = state_for_a_version(repo_state, name)
    wants_a_bake_off = backends.runner or backends.judge or fresh or record_only
    if not wants_a_bake_off and source in (None, "HEAD"):
        from_head = source is not None
        replay = find_replay(repo_state, state, committing, no_worse=no_worse, from_head=from_head)
        if replay:
            return replay
    return prepare(
        repo_state,
        state,
        source,
        backends,
        budget,
        committing,
        no_worse=no_worse,
        fresh=fresh,
        record_only=record_only,
    )


def prepare(
    repo_state: RepoState,
    skill: str | SkillState,
    source: str | Tree | None,
    backends: Backends,
    budget: Budget,
    committing: Committing,
    *,
    no_worse: bool = False,
    fresh: bool = False,
    record_only: bool = False,
) -> Contest:
    """Makes every check that needs no call. The challenger is `source`, or else the work tree.

    `skill` is a name, or what `state_for_a_version` gave for it.
    With `record_only`, a revision stands for its merge into HEAD, which is what would be merged.
    """
    repo = repo_state.repo
    state = state_for_a_version(repo_state, skill) if isinstance(skill, str) else skill
    champion, holdout = champion_and_holdout(state, repo_state.working_tree(state))
    if record_only:
        committing = Committing(commit=False)  # so that no hook runs
    merge = merge_of(state, source) if record_only and isinstance(source, str) else None
    edit = find_challenger(state, merge or source, repo_state, champion, committing)
    replaceable = state.committed if source else edit.content
    _require_that_a_win_applies(state, edit.content, replaceable)
    if no_worse and not holdout.seal.no_worse:
        fix = f"run `git ork seal {shell_word(state.skill.name)} --allow-no-worse -m REASON`"
        raise OrkError(f"the seal of {state.skill.name} does not allow --no-worse", fix)

    current, challenger = version_in_context(state, champion), edit.in_context
    opponent = yardstick_of(state.lineage) if no_worse else champion
    against = current if opponent == champion else _yardstick_in_context(state, opponent)
    conditions = set_up(state, holdout, current.content, backends, budget, fresh=fresh)
    expect_latest_models(conditions.panel, state.ledger, state.skill)
    require_neutral(conditions.panel, state, against, challenger)
    title = "champion" if opponent == champion else "yardstick"
    variant = "" if challenger.differs_from(against) else TWIN  # an edit may undo all since then
    old = conditions.side(title, against.content, context=against.context)
    new = conditions.side("challenger", challenger.content, variant, challenger.context)
    known = old.export
    if opponent != champion:
        known = export(repo, state.skill, current.content, current.context)
    return Contest(
        state=state,
        champion=champion,
        opponent=Opponent(
            version=opponent.version or "",
            content=against.content.id,
            context=context_id(against.context, state.seal),
        ),
        edit=edit,
        replaceable=replaceable,
        committing=committing,
        bake_off=BakeOff(conditions, old, new),
        no_worse=no_worse,
        key=_contest_key(conditions, current, challenger),
        leak=find_leak(holdout, new.export.files, known=known.files),
        record_only=record_only,
        left_out=repo_state.left_out(state.skill, edit.source),
        co_authors=co_authors(state, edit.source) if edit.source else [],
    )


def state_for_a_version(repo_state: RepoState, name: str) -> SkillState:
    """The skill, if a version of it can be committed and its seal is intact."""
    state = repo_state.skill(name)
    if state.pin:
        require_own_name(state, repo_state.catalog)
    repo_state.require_ready_to_commit()
    state.require_in_place()
    # HEAD's seal is checked first, since it says which files of the work tree to read.
    require_intact(state.branch.tree, state.skill)
    require_intact(repo_state.working_tree(state), state.skill)
    return state


def _require_that_a_win_applies(state: SkillState, challenger: Tree, replaceable: Tree) -> None:
    """Looks up what a win needs, so that what would stop one does so before it is paid for."""
    content_change(state, challenger, seen=replaceable)
    plan_plugin_bump(state.repo, state.branch.tree, state.branch.tree, [state.skill])


def champion_and_holdout(state: SkillState, working: Tree) -> tuple[Record, CaseSet]:
    skill = state.skill
    if not (state.pin and state.seal and state.current):
        first = "" if working.entry(skill.file(HOLDOUT)) else f"write {skill.file(HOLDOUT)} and "
        fix = f"{first}run `git ork seal {shell_word(skill.name)}`"
        raise OrkError(f"{skill.name} has no sealed holdout", fix)
    holdout = load_holdout(state.repo, state.branch.tree, skill, state.seal, is_seal_intact=True)
    return state.current, holdout


def _yardstick_in_context(state: SkillState, yardstick: Record) -> InContext:
    """Where a squash has dropped its context from the history, the oldest one left stands in."""
    content = version_content(state.repo, yardstick)
    *earlier, champion = since_the_yardsticks_context(state.lineage)
    for record in earlier:
        try:
            return InContext(content, context_of(state, record))
        except NotFetched:
            if state.repo.shallow_commits():
                raise
    return InContext(content, context_of(state, champion))


def _contest_key(conditions: Conditions, champion: InContext, challenger: InContext) -> str:
    holdout = conditions.case_set
    contents = [champion.context.id, masked(champion.content).id, masked(challenger.content).id]
    edited_context = challenger.context.id != champion.context.id and challenger.context.id
    sandbox = conditions.checks_sandbox
    rest: list[object] = [edited_context, program_hashes(holdout.cases, sandbox)]
    rest += [case.must for case in holdout.cases if case.was_misread]
    if conditions.rivals_key:
        rest.append(conditions.rivals_key)
    if sandbox:
        rest.append(sandbox.fingerprint)
    fingerprints = [role.backend.fingerprint for role in conditions.panel.roles]
    return digest([holdout.seal.digest, *contents, rest, *fingerprints])
