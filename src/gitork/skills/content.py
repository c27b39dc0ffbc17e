"""Content: the part of a skill's folder that is graded, versioned and rolled back.

Content ids are stored in pins and records, so what counts as content must never change.
"""

import posixpath
import re
from collections.abc import Iterable

from gitork.errors import FileError
from gitork.ledger.records import Record
from gitork.reading.frontmatter import Document, Scalar
from gitork.repo.objects import Entry, Tree
from gitork.skills.layout import ENTRY, EVALS, PIN, Skill, folder_of, is_sample
from gitork.skills.seal import Seal, read_seal

# At the root these belong to the repository and not to the skill that shares its folder.
_REPOSITORY_OWN = re.compile(
    r"\..*|decisions|protocols|(CLAUDE|AGENTS)\.md"
    r"|(?i:README|LICEN[CS]E|COPYING|NOTICE|CHANGELOG|CONTRIBUTING|CODE_OF_CONDUCT|CODEOWNERS)"
    r"([._-][\w-]+)?(\.(md|rst|txt))"
    r"|README|LICEN[CS]E(-\w+)?|COPYING|NOTICE|CHANGELOG|CODEOWNERS|SECURITY\.md"
)
_VERSION_KEYS = (("metadata", "version"), ("version",))
_MASKED_VERSION = "0.0.0"
_MOST_LINK_HOPS = 40


def content_in(tree: Tree, skill: Skill, seal: Seal | None = None) -> Tree:
    """The skill's content in a tree of the whole repository, under that tree's seal by default."""
    return content_of(folder_in(tree, skill), skill, seal or read_seal(tree, skill))


def folder_in(tree: Tree, skill: Skill) -> Tree:
    """The skill's folder in a tree of the whole repository.

    A single file is held as a folder with only a SKILL.md, so its content id survives a move.
    """
    if not skill.single_file:
        return tree.subtree(skill.path)
    entry = tree.entry(skill.single_file)
    return tree.objects.tree().edited({ENTRY: entry} if entry and not entry.is_tree else {})


def in_place(content: Tree, skill: Skill) -> Tree:
    """A tree of the whole repository that holds only this content. It undoes `folder_in`."""
    if not skill.single_file:
        return content.placed_at(skill.path)
    return content.objects.tree().edited({skill.single_file: content.entry(ENTRY)})


def files_in_place(content: Tree, skill: Skill) -> dict[str, Entry]:
    """By their paths in the repository. A folder's need no tree, which is slow to write."""
    return in_place(content, skill).files() if skill.single_file else content.files(skill.path)


def is_repository_own(path: str) -> bool:
    return bool(_REPOSITORY_OWN.fullmatch(path.partition("/")[0]))


def content_of(folder: Tree, skill: Skill, seal: Seal | None) -> Tree:
    if skill.single_file:
        return folder.objects.tree().edited({ENTRY: folder.entry(ENTRY)})
    outside = {EVALS, *nested_skills(folder)}
    if seal:
        outside.update(path for path in seal.files if not path.startswith("/"))
    if not skill.path:
        outside.update(name for name, _ in folder.children() if is_repository_own(name))
    return folder.edited(dict.fromkeys(path for path in outside if folder.entry(path)))


def nested_skills(folder: Tree) -> list[str]:
    """The folders of the skills inside this one, but not of those inside them in turn."""
    found: set[str] = set()
    for path in folder.files():
        if (inner := folder_of(path, PIN)) or (
            (inner := folder_of(path, ENTRY)) and not is_sample(inner)
        ):
            found.add(inner)
    return [
        inner
        for inner in found
        if not any(inner.startswith(f"{outer}/") for outer in (*found, EVALS))
    ]


def require_self_contained(content: Tree, skill: Skill) -> None:
    """Refuses content with no SKILL.md, a submodule, or a link that leaves it.

    Such a link would let ungraded, unversioned files steer the agent.
    """
    if not content.entry(ENTRY):
        raise FileError(skill.file(ENTRY), None, "is missing, or git ignores it")
    for path, entry in content.files().items():
        if entry.is_submodule:
            problem = "is a submodule, whose files cannot be graded or rolled back"
            raise FileError(skill.file(path), None, problem, "move it out, or copy its files in")
        if entry.is_symlink and follow_links(content, path) is None:
            fix = "replace it with a copy of its target"
            raise FileError(skill.file(path), None, "is a symlink that leaves the content", fix)


def follow_links(tree: Tree, path: str) -> str | None:
    """Where a path really leads, or None if that is not something in the tree."""
    pending, reached, hops = path.split("/")[::-1], "", 0
    while pending:
        part = pending.pop()
        if part == "..":
            if not reached:
                return None
            reached = posixpath.dirname(reached)
        elif part not in ("", "."):
            entry = tree.entry(posixpath.join(reached, part))
            if entry is None:
                return None
            if not entry.is_symlink:
                reached = posixpath.join(reached, part)
                continue
            target, hops = tree.objects.blob(entry.id).decode(errors="replace"), hops + 1
            if target.startswith("/") or hops > _MOST_LINK_HOPS:
                return None
            pending += target.split("/")[::-1]
    return reached


def declared_version(content: Tree) -> str | None:
    return next(iter(declared_versions(content)), None)


def declared_versions(content: Tree) -> list[str]:
    """A file may have one under `metadata` and another at the top."""
    return [found.value for found in _scalars(content, _VERSION_KEYS)[1]]


def with_version(content: Tree, version: str) -> Tree:
    return with_frontmatter(content, _VERSION_KEYS, version)


def masked(content: Tree) -> Tree:
    """The content with a fixed frontmatter version, so that a new number alone is no change."""
    return with_version(content, _MASKED_VERSION)


def differs(content: Tree, other_id: str | None) -> bool:
    """Whether more than the frontmatter version has changed."""
    if content.id == other_id:
        return False
    if not (other_id and content.objects.has(other_id)):
        return True
    return masked(content).id != masked(content.objects.tree(other_id)).id


def has_text_of(content: Tree, version: Record) -> bool:
    """Whether it is that version's, under any number. The version's own tree may be gone."""
    return version.content in (content.id, with_version(content, version.version or "").id)


def with_frontmatter(content: Tree, keys: Iterable[tuple[str, ...]], value: str) -> Tree:
    """The content with these frontmatter keys set to a value, where SKILL.md has them."""
    document, scalars = _scalars(content, keys)
    if not scalars:
        return content
    path = _entry_path(content)
    changed = content.objects.add_file(document.replaced(scalars, value), content.entry(path))
    return content.edited({path: changed})


def _scalars(content: Tree, keys: Iterable[tuple[str, ...]]) -> tuple[Document, list[Scalar]]:
    document = Document(content.read(_entry_path(content)) or b"")
    return document, [found for path in keys if (found := document.scalar(*path))]


def _entry_path(content: Tree) -> str:
    return follow_links(content, ENTRY) or ENTRY


def size_of(content: Tree) -> int:
    entries = masked(content).files().values()
    return sum(content.objects.size(entry.id) for entry in entries)
