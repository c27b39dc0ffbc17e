"""Returning a skill to earlier content."""

from contextlib import suppress
from dataclasses import dataclass

from gitork.errors import NotFetched, OrkError
from gitork.ledger.records import Kind, Record
from gitork.repo.git import Repo
from gitork.repo.objects import Tree
from gitork.repo.worktree import require_no_operation_in_progress, working_files
from gitork.skills.backups import back_up
from gitork.skills.committing import Committing
from gitork.skills.content import files_in_place, folder_in, in_place, require_self_contained
from gitork.skills.context import (
    committed_context,
    context_id,
    context_of,
    differing,
)
from gitork.skills.discovery import Catalog
from gitork.skills.fitness import require_fit_for_a_version
from gitork.skills.history import known_skill
from gitork.skills.names import require_own_name
from gitork.skills.publish import Change, Published, content_change, publish
from gitork.skills.sources import stored_content
from gitork.skills.state import Branch, SkillState
from gitork.text import some


@dataclass(frozen=True)
class PlannedRollback:
    """What a rollback would do, for the user to agree to."""

    state: SkillState
    content: Tree
    version: Record | None  # None if that content never was one
    target: str
    has_edits: bool  # that are not committed


def plan_rollback(repo: Repo, name: str, target: str) -> PlannedRollback:
    """Works out what a return to `target` would do, and changes nothing."""
    catalog = Catalog(repo)
    branch = Branch.read(repo)
    state = SkillState(branch, known_skill(branch.ledger, name))
    require_no_operation_in_progress(repo)
    state.require_in_place()
    require_own_name(state, catalog)
    content = stored_content(state, target)
    if state.pin:
        require_self_contained(content, state.skill)
    current, working = state.current, state.working()
    if current and {current.content, state.committed.id, working.id} == {content.id}:
        raise OrkError(f"{state.skill.name} is already at v{current.version}")
    had = (each for each in state.lineage if each.content == content.id)
    version = state.versions.find(target) or next(had, None) or state.versions.holding(content)
    if not version:
        require_fit_for_a_version(state, content)
    return PlannedRollback(state, content, version, target, working.id != state.committed.id)


def roll_back(rollback: PlannedRollback, reason: str, committing: Committing) -> Published:
    """Carries out a planned rollback, unless the branch or the pin has changed meanwhile."""
    repo, skill = rollback.state.repo, rollback.state.skill

    def plan(branch: Branch) -> list[Change]:
        state = SkillState(branch, skill)
        if (branch.head.ref, state.pin) != (
            rollback.state.branch.head.ref,
            rollback.state.pin,
        ):
            raise OrkError(f"the branch or {skill.name}'s pin has just changed", "try again")
        working = _in_the_way(state, rollback.content)
        files = content_change(state, rollback.content, seen=working)
        backup = None
        if working and working.id not in (state.committed.id, rollback.content.id):
            absent = [path for path, file in files.items() if file.new and not file.seen]
            command = back_up(repo, in_place(working, skill), f"edits to {skill.name}", absent)
            backup = f"Your uncommitted edits are backed up. To get them back:\n  {command}"
        return [Change(_record(state, rollback, reason), skill, files, backup=backup)]

    published = publish(repo, plan, committing)
    version = rollback.version
    if version and version.context not in (None, committed_context(rollback.state).id):
        committing.note(_about_shared_files(rollback.state, version))
    return published


def _about_shared_files(state: SkillState, version: Record) -> str:
    changed: list[str] = []
    with suppress(NotFetched):
        changed = differing(context_of(state, version), committed_context(state))
    return (
        f"{some(changed) or 'its context'} changed after v{version.version} came in, "
        "and a rollback leaves shared files as they are"
    )


def _in_the_way(state: SkillState, content: Tree) -> Tree:
    """The working content, with any ignored file that the rollback will overwrite."""
    repo, skill = state.repo, state.skill
    ignored = working_files(repo, files_in_place(content, skill), even_ignored=True)
    return folder_in(in_place(state.working(), skill).edited(ignored), skill)


def _record(state: SkillState, rollback: PlannedRollback, reason: str) -> Record:
    version, content, pin = rollback.version, rollback.content, state.pin
    was_champion = any(each.content == content.id for each in state.lineage)
    return Record(
        kind=Kind.ROLLBACK,
        skill=state.skill.name,
        path=state.skill.path,
        reason=reason or ("" if version else f"Restores the content of {rollback.target}."),
        replaces=state.current.id if state.current else None,
        version=version.version if version else state.versions.next_number(content, "patch"),
        content=content.id,
        context=_context(state, content),
        minted_by=version.version_id if version else None,
        seal=pin.seal if pin else None,
        waiver=pin is not None and not was_champion,
    )


def _context(state: SkillState, content: Tree) -> str | None:
    """HEAD's, if this content was in effect with it. A rollback lets no edit to it in."""
    committed = context_id(committed_context(state), state.seal)
    if (content.id, committed) in ((each.content, each.context) for each in state.lineage):
        return committed
    return state.current.context if state.current else None
