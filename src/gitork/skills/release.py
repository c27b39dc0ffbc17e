"""Making versions without a bake-off."""

from collections.abc import Collection
from dataclasses import replace

from gitork.ledger.records import Kind, Record
from gitork.repo.git import Repo
from gitork.repo.objects import Entry, Tree
from gitork.repo.worktree import require_no_operation_in_progress, snapshot
from gitork.skills.batch import Batch, NothingToDo, require_original
from gitork.skills.committing import Committing
from gitork.skills.content import differs, in_place, require_self_contained, with_version
from gitork.skills.context import context_id, context_id_of
from gitork.skills.context_edits import ContextEdit, contexts_on_disk, edit_on_disk
from gitork.skills.discovery import Catalog
from gitork.skills.fitness import require_fit_for_a_version
from gitork.skills.layout import ENTRY, Skill
from gitork.skills.names import require_own_name
from gitork.skills.publish import Change, Published, content_change, name_untracked, publish
from gitork.skills.seal import readable_seals
from gitork.skills.state import Branch, SkillState
from gitork.skills.untracked import left_out_notes
from gitork.skills.version_numbers import Bump


def release(
    repo: Repo,
    name: str,
    reason: str,
    bump: Bump,
    committing: Committing,
    *,
    draft: Tree | None = None,
    suggestion: str | None = None,
) -> Published:
    """Makes a version of the content on disk, or of a draft that then takes its place."""
    catalog = Catalog(repo)
    skill = catalog.find(name)
    require_no_operation_in_progress(repo)
    for note in left_out_notes(repo, skill.places):
        committing.note(note)
    rewrites: dict[str, Entry] = {}

    def plan(branch: Branch) -> list[Change]:
        state = SkillState(branch, skill)
        require_own_name(state, catalog)
        working = state.working()
        content = state.content_in(in_place(draft or working, skill).edited(rewrites))
        edit = edit_on_disk(state)
        change = _release(state, content, edit, reason, bump, seen=working)
        _name_what_else_is_committed(repo, committing, [change], edit.entries)
        return [replace(change, record=change.record.model_copy(update={"suggestion": suggestion}))]

    return publish(repo, plan, committing, rewrites.update)


def release_all(
    repo: Repo, reason: str, bump: Bump, committing: Committing, *, only: list[Skill] | None = None
) -> Batch:
    """Makes a version of every skill that has changed, in one transaction."""
    catalog = Catalog(repo)
    skills = catalog.skills if only is None else only
    require_no_operation_in_progress(repo)
    batch, rewrites = Batch(len(skills), "released"), dict[str, Entry]()

    def plan(branch: Branch) -> list[Change]:
        batch.start_again()
        working = snapshot(repo, branch.tree, [p for each in catalog.skills for p in each.places])
        contexts = contexts_on_disk(branch, readable_seals(branch.tree, skills).values())
        formatted = working.edited(rewrites)
        changes, shared = [], set[str]()
        for skill in skills:
            state = SkillState(branch, skill)
            with batch.accounting_for(skill):
                require_original(state, working, catalog, "release")
                content, seen = state.content_in(formatted), state.content_in(working)
                edit = edit_on_disk(state, contexts)
                changes.append(_release(state, content, edit, reason, bump, seen))
                shared.update(edit.entries)
        for note in left_out_notes(repo, [p for each in changes for p in each.skill.places]):
            committing.note(note)
        _name_what_else_is_committed(repo, committing, changes, shared)
        return changes

    batch.published = publish(repo, plan, committing, rewrites.update)
    return batch


def _name_what_else_is_committed(
    repo: Repo, committing: Committing, changes: list[Change], shared: Collection[str]
) -> None:
    files = {path: file for change in changes for path, file in change.files.items()}
    name_untracked(repo, committing, files)
    if shared:
        committing.note(f"this also commits these shared files: {', '.join(sorted(shared))}")


def _release(
    state: SkillState, working: Tree, edit: ContextEdit, reason: str, bump: Bump, seen: Tree
) -> Change:
    skill, current = state.skill, state.current
    state.require_in_place()
    context = context_id(edit.context, state.seal)
    if (
        current
        and not differs(working, current.content)
        and context == context_id_of(state, current)
    ):
        raise NothingToDo(f"{skill.name} has not changed since v{current.version}")
    if state.pin or not working.entry(ENTRY):
        require_self_contained(working, skill)
    require_fit_for_a_version(state, working)
    version = state.versions.next_number(working, bump)
    # A first version takes its number from the file, so the file has nothing to catch up on.
    content = with_version(working, version) if state.versions.minted else working
    record = Record(
        kind=Kind.RELEASE,
        skill=skill.name,
        path=skill.path,
        reason=reason,
        replaces=current.id if current else None,
        version=version,
        content=content.id,
        context=context,
        seal=state.pin.seal if state.pin else None,
        waiver=state.pin is not None,
    )
    files = edit.still_to_commit(state) | content_change(state, content, seen=seen)
    return Change(record, skill, files)
