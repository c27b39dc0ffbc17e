"""Getting a skill's content from what a user names: a version, a revision or a path."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from gitork.errors import OrkError
from gitork.ref_names import DRAFTS
from gitork.repo.folders import snapshot_folder
from gitork.repo.merges import merged_tree
from gitork.repo.objects import Tree
from gitork.repo.refs import resolve
from gitork.repo.worktree import working_files
from gitork.skills.content import content_of, folder_in
from gitork.skills.discovery import find_in
from gitork.skills.layout import ENTRY, Skill
from gitork.skills.state import SkillState
from gitork.skills.versions import require_not_erased, version_content
from gitork.text import some

_remembered_merge = lru_cache(maxsize=1)(merged_tree)  # `--all` asks once for each skill


@dataclass(frozen=True)
class Merge:
    """What merging a revision into HEAD would give: the whole tree, and one skill's content."""

    revision: str
    tree: Tree
    content: Tree


def merge_of(state: SkillState, source: str) -> Merge | None:
    """None if `source` names a version, or no revision."""
    repo = state.repo
    if state.versions.find(source) or not (commit := resolve(repo, f"{source}^{{commit}}")):
        return None
    tree = _remembered_merge(repo, state.branch.head.commit, commit)
    if tree is None:
        fix = "bring it up to date with this branch; in a shallow clone, `git fetch --unshallow`"
        raise OrkError(f"{source} does not merge cleanly into HEAD", fix)
    return Merge(source, tree, _content_wherever(state, tree, source))


def content_from(state: SkillState, source: str) -> Tree:
    """The content of the version or revision of that name, or else of the folder or file."""
    stored = _stored(state, source)
    if stored is not None:
        return stored
    repo, place = state.repo, Path(source).resolve()
    if place.is_dir():
        if state.skill.single_file:
            raise OrkError(f"{source} is a folder, and {state.skill.name} is a single file")
        if not (place / ENTRY).is_file():
            raise OrkError(f"{source} has no {ENTRY}")
        return content_of(_folder_tree(state, place), state.skill, state.seal)
    if place.is_file():
        entry = repo.text("hash-object", "-w", f"--path={state.skill.file(ENTRY)}", str(place))
        replacement = repo.objects.add_file(repo.objects.blob(entry), state.committed.entry(ENTRY))
        return state.committed.edited({ENTRY: replacement})
    raise _not_found(state, f"{source} is not a version, a revision or a path")


def stored_content(state: SkillState, source: str) -> Tree:
    content = _stored(state, source)
    if content is None:
        raise _not_found(state, f"{source} is not a version of {state.skill.name} or a revision")
    return content


def _stored(state: SkillState, source: str) -> Tree | None:
    """Erased content is refused even while git still has it, so that no command brings it back."""
    content = _named(state, source)
    if content is not None:
        require_not_erased(state.ledger, content.id)
    return content


def _named(state: SkillState, source: str) -> Tree | None:
    repo = state.repo
    if version := state.versions.find(source):
        return version_content(repo, version)
    if not (commit := resolve(repo, f"{source}^{{commit}}")):
        return _recorded(state, source)
    return _content_wherever(state, repo.objects.tree(commit), source)


def _content_wherever(state: SkillState, tree: Tree, source: str) -> Tree:
    """The skill's content in another tree, where its folder may have moved."""
    if not (then := find_in(state.repo, tree, state.skill)):
        raise OrkError(f"{state.skill.name} is not in {source}")
    return content_of(folder_in(tree, then), then, state.seal)


def _recorded(state: SkillState, prefix: str) -> Tree | None:
    """The version that a record names, or the draft that it turned down."""
    repo, record = state.repo, state.ledger.identified_by(prefix)
    if not record or record.skill != state.skill.name:
        return None
    if record.version:
        return version_content(repo, record)
    if draft := resolve(repo, f"{DRAFTS}/{record.id}"):
        return folder_in(repo.objects.tree(draft), Skill(record.skill, record.path))
    raise OrkError(f"the draft of record {record.short_id} stayed in the clone where it was tried")


def _folder_tree(state: SkillState, folder: Path) -> Tree:
    repo = state.repo
    if folder.is_relative_to(repo.root):
        path = "/".join(folder.relative_to(repo.root).parts)
        # Inside the repository its ignore rules apply, unless they hide the whole draft.
        if (tree := repo.objects.tree().edited(working_files(repo, [path])).subtree(path)).entry(
            ENTRY
        ):
            return tree
    return snapshot_folder(repo, folder, state.skill.path)


def _not_found(state: SkillState, message: str) -> OrkError:
    labels = [state.versions.label(record) for record in state.versions.minted]
    return OrkError(message, f"its versions are {some(labels)}" if labels else None)
