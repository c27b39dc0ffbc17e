"""Making versions without a bake-off."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

from gitork.errors import NotFetched, OrkError
from gitork.ledger.records import Kind, Record
from gitork.repo.git import Repo
from gitork.repo.objects import Entry, Tree
from gitork.repo.worktree import require_no_operation_in_progress, snapshot
from gitork.skills.committing import Committing
from gitork.skills.content import differs, in_place, require_self_contained, with_version
from gitork.skills.context import context_id, context_id_of
from gitork.skills.context_edits import edit_on_disk
from gitork.skills.copies import likeliest_source
from gitork.skills.discovery import Catalog
from gitork.skills.layout import ENTRY, PIN, Skill
from gitork.skills.loading import require_still_loadable
from gitork.skills.publish import Change, Published, content_change, name_untracked, publish
from gitork.skills.state import Branch, SkillState
from gitork.skills.untracked import left_out_notes
from gitork.skills.versions import Bump
from gitork.tally import Tally
from gitork.text import some


class NothingToRelease(OrkError):
    """The skill is unchanged, or is only a copy of another."""


@dataclass
class Batch:
    """What `release --all` did with each skill."""

    total: int
    published: Published = field(default_factory=lambda: Published([]))
    skipped: dict[Skill, OrkError] = field(default_factory=dict)
    failed: dict[Skill, OrkError] = field(default_factory=dict)

    @property
    def tally(self) -> Tally:
        released = len(self.published.records)
        parts = {"released": released, "failed": len(self.failed), "skipped": len(self.skipped)}
        return Tally(self.total, parts)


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
        change = _release(state, content, reason, bump, seen=working)
        name_untracked(repo, committing, change.files)
        return [replace(change, record=change.record.model_copy(update={"suggestion": suggestion}))]

    return publish(repo, plan, committing, rewrites.update)


def release_all(
    repo: Repo, reason: str, bump: Bump, committing: Committing, *, only: list[Skill] | None = None
) -> Batch:
    """Makes a version of every skill that has changed, in one transaction."""
    catalog = Catalog(repo)
    skills = catalog.skills if only is None else only
    require_no_operation_in_progress(repo)
    batch, rewrites = Batch(len(skills)), dict[str, Entry]()

    def plan(branch: Branch) -> list[Change]:
        batch.skipped, batch.failed = {}, {}
        working = snapshot(repo, branch.tree, [p for skill in skills for p in skill.places])
        formatted = working.edited(rewrites)
        namesakes = defaultdict(list)
        for skill in skills:
            namesakes[skill.name].append(SkillState(branch, skill))
        changes = []
        for group in namesakes.values():
            for state in group:
                try:
                    _require_original(state, group, working, catalog)
                    content, seen = state.content_in(formatted), state.content_in(working)
                    changes.append(_release(state, content, reason, bump, seen))
                except NothingToRelease as error:
                    batch.skipped[state.skill] = error
                except NotFetched:
                    raise
                except OrkError as error:
                    batch.failed[state.skill] = error
        for note in left_out_notes(repo, [p for each in changes for p in each.skill.places]):
            committing.note(note)
        files = {path: file for change in changes for path, file in change.files.items()}
        name_untracked(repo, committing, files)
        return changes

    batch.published = publish(repo, plan, committing, rewrites.update)
    return batch


def require_own_name(state: SkillState, catalog: Catalog) -> None:
    """Refuses a skill whose name another one has versions under, since tags go by name."""
    pinned = list(filter(catalog.is_sealed, catalog.named(state.skill.name)))
    if len(pinned) > 1:
        raise OrkError(
            f"{some([skill.shown_path for skill in pinned])} pin one name, {state.skill.name}",
            f"delete {PIN} from the copy, and commit that",
        )
    owner = _owner(state, catalog)
    if owner and owner != state.skill:
        raise OrkError(
            f"the name {owner.name} belongs to {owner.shown_path}",
            f"rename {state.skill.shown_path}, or seal it with `--name NAME`",
        )


def _owner(state: SkillState, catalog: Catalog) -> Skill | None:
    namesakes = catalog.named(state.skill.name)
    latest = next(state.ledger.records(state.skill.name), None)
    sealed = [skill for skill in namesakes if catalog.is_sealed(skill)]
    recorded = [skill for skill in namesakes if latest and skill.path == latest.path]
    return next(iter(sealed + recorded), None)


def _require_original(
    state: SkillState, namesakes: list[SkillState], working: Tree, catalog: Catalog
) -> None:
    """Refuses all but one of the skills that share a name, so built copies get no versions."""
    if len(namesakes) == 1:
        return
    contents = {other.skill: other.content_in(working).id for other in namesakes}
    original = _owner(state, catalog)
    if not original and len(set(contents.values())) == 1:
        original = likeliest_source(list(contents), working)
    if original == state.skill:
        return
    if original and contents[original] == contents[state.skill]:
        raise NothingToRelease(f"a copy of {original.shown_path}")
    other = original or next(skill for skill in contents if skill != state.skill)
    raise OrkError(
        f"{other.shown_path} has the same name and other content",
        "release one by its path, or ignore one: `git config -f .orkconfig --add ork.ignore PATH`",
    )


def _release(state: SkillState, working: Tree, reason: str, bump: Bump, seen: Tree) -> Change:
    skill, current = state.skill, state.current
    state.require_in_place()
    edit = edit_on_disk(state)
    context = context_id(edit.context, state.seal)
    if (
        current
        and not differs(working, current.content)
        and context == context_id_of(state, current)
    ):
        raise NothingToRelease(f"{skill.name} has not changed since v{current.version}")
    if state.pin or not working.entry(ENTRY):
        require_self_contained(working, skill)
    require_still_loadable(state, working)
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
    return Change(record, skill, edit.files | content_change(state, content, seen=seen))
