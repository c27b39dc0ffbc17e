"""Getting a skill's content from what a user names: a version, a revision or a path."""

from pathlib import Path

from gitork.errors import OrkError
from gitork.repo.objects import Tree
from gitork.repo.refs import resolve
from gitork.repo.worktree import ignored_among, snapshot_folder, working_files
from gitork.skills.backups import DRAFTS
from gitork.skills.content import content_of, folder_in
from gitork.skills.discovery import find_in
from gitork.skills.layout import ENTRY, Skill
from gitork.skills.state import Standing
from gitork.skills.versions import version_content
from gitork.text import some


def content_from(standing: Standing, source: str) -> Tree:
    """A version or revision if there is one of that name, as in git; else a folder or a file."""
    stored = _stored(standing, source)
    if stored is not None:
        return stored
    repo, place = standing.branch.repo, Path(source).resolve()
    if place.is_dir():
        if standing.skill.single_file:
            raise OrkError(f"{source} is a folder, and {standing.skill.name} is a single file")
        if not (place / ENTRY).is_file():
            raise OrkError(f"{source} has no {ENTRY}")
        return content_of(_folder_tree(standing, place), standing.skill, standing.lock)
    if place.is_file():
        entry = repo.text("hash-object", "-w", f"--path={standing.skill.file(ENTRY)}", str(place))
        replacement = repo.objects.add_file(
            repo.objects.blob(entry), standing.committed.entry(ENTRY)
        )
        return standing.committed.edited({ENTRY: replacement})
    raise _not_found(standing, f"{source} is not a version, a revision or a path")


def stored_content(standing: Standing, source: str) -> Tree:
    content = _stored(standing, source)
    if content is None:
        raise _not_found(
            standing, f"{source} is not a version of {standing.skill.name} or a revision"
        )
    return content


def _stored(standing: Standing, source: str) -> Tree | None:
    repo = standing.branch.repo
    if version := standing.versions.find(source):
        return version_content(repo, version)
    if not (commit := resolve(repo, f"{source}^{{commit}}")):
        return _recorded(standing, source)
    tree = repo.objects.tree(commit)
    if not (then := find_in(repo, tree, standing.skill)):
        raise OrkError(f"{standing.skill.name} is not in {source}")
    return content_of(folder_in(tree, then), then, standing.lock)


def _recorded(standing: Standing, prefix: str) -> Tree | None:
    """The version that a record names, or the draft that it turned down."""
    repo, record = standing.branch.repo, standing.branch.ledger.identified_by(prefix)
    if not record or record.skill != standing.skill.name:
        return None
    if record.version:
        return version_content(repo, record)
    if draft := resolve(repo, f"{DRAFTS}/{record.id}"):
        return folder_in(repo.objects.tree(draft), Skill(record.skill, record.path))
    raise OrkError(f"the draft of record {record.short_id} stayed in the clone where it was tried")


def _folder_tree(standing: Standing, folder: Path) -> Tree:
    repo = standing.branch.repo
    if folder.is_relative_to(repo.root):
        path = "/".join(folder.relative_to(repo.root).parts)
        # Inside the repository its ignore rules apply, unless they hide the whole draft.
        if (tree := repo.objects.tree().edited(working_files(repo, [path])).subtree(path)).entry(
            ENTRY
        ):
            return tree
    draft, place = snapshot_folder(repo, folder), standing.skill.path
    # What git would ignore in the skill's own folder, such as .env, is no part of a draft either.
    ignored = ignored_among(repo, draft.files(place))
    return draft.placed_at(place).edited(dict.fromkeys(ignored)).subtree(place)


def _not_found(standing: Standing, message: str) -> OrkError:
    labels = [standing.versions.label(record) for record in standing.versions.minted]
    return OrkError(message, f"its versions are {some(labels)}" if labels else None)
