"""Context: the files outside a skill that it reads. An edit to them is an edit to the skill.

A record names its context by a tree id. No ref keeps that tree: it is found again in the history.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from gitork.errors import NotFetched
from gitork.ledger.records import Kind, Record, SealRecord
from gitork.repo.git import pathspec
from gitork.repo.objects import Entry, Objects, Tree
from gitork.skills.content import differs, files_in_place, follow_links, masked
from gitork.skills.layout import ENTRY, EVALS, PIN, Skill, skill_in_file
from gitork.skills.plugins import MARKETPLACE, PLUGIN
from gitork.skills.seal import Seal
from gitork.skills.state import SkillState
from gitork.skills.versions import version_content
from gitork.text import shell_word

_MANIFESTS = (PLUGIN, MARKETPLACE)
_MANIFEST_VERSION = re.compile(rb'("version"\s*:\s*)"[^"]*"')


@dataclass(frozen=True)
class InContext:
    """A skill's content with the context that it reads: all that one side of a bake-off is."""

    content: Tree
    context: Tree

    def differs_from(self, other: "InContext") -> bool:
        return self.context.id != other.context.id or differs(self.content, other.content.id)

    def in_place(self, skill: Skill) -> Tree:
        """A tree of the whole repository that holds only these."""
        return self.context.edited(files_in_place(self.content, skill))


def context_in(tree: Tree, skill: Skill, seal: Seal | None) -> Tree:
    """The sealed context paths in a whole repository's tree, without what a holdout is made of.

    Version numbers are masked. Or each promotion would be an edit to the skills that read this one.
    """
    if not (seal and seal.context):
        return tree.objects.tree()
    return _context_in(tree, skill, tuple(seal.context), frozenset(map(skill.file, seal.files)))


@lru_cache(maxsize=16)  # one skill's is asked for many times
def _context_in(tree: Tree, skill: Skill, paths: tuple[str, ...], sealed: frozenset[str]) -> Tree:
    context = _only(tree, paths)
    changes: dict[str, Entry | None] = {}
    for path, entry in context.files().items():
        if _is_left_out(skill, path) or path in sealed or _leads_out(context, path, entry):
            changes[path] = None
        elif entry.is_file and _has_a_version(tree, path):
            changes[path] = _without_version(tree.objects, entry, path.endswith(_MANIFESTS))
    return context.edited(changes)


def ways_out(tree: Tree, skill: Skill, seal: Seal) -> list[str]:
    """The submodules under the context paths, and the links that leave them. No run has these."""
    context = _only(tree, seal.context)
    return [
        path
        for path, entry in context.files().items()
        if _leads_out(context, path, entry) and not _is_left_out(skill, path)
    ]


def _only(tree: Tree, paths: Iterable[str]) -> Tree:
    return tree.objects.tree().edited({path: tree.entry(path) for path in paths})


def _is_left_out(skill: Skill, path: str) -> bool:
    """Whether it belongs to some skill's cases, or to this skill itself."""
    return EVALS in path.split("/")[:-1] or bool(skill.path and skill.holds(path))


def _leads_out(context: Tree, path: str, entry: Entry) -> bool:
    return entry.is_submodule or (entry.is_symlink and follow_links(context, path) is None)


def committed_context(state: SkillState) -> Tree:
    return context_in(state.branch.tree, state.skill, state.seal)


def context_id(context: Tree, seal: Seal | None) -> str | None:
    """As a record names it. Most skills have none."""
    return context.id if seal and seal.context else None


def context_id_of(state: SkillState, record: Record) -> str | None:
    return record.context or context_id(context_of(state, record), state.seal)


def version_in_context(state: SkillState, record: Record) -> InContext:
    return InContext(version_content(state.repo, record), context_of(state, record))


def context_of(state: SkillState, record: Record) -> Tree:
    """The context with which a record took effect."""
    repo, seal, head = state.repo, state.seal, committed_context(state)
    if not (seal and seal.context) or record.context == head.id:
        return head
    skill = Skill(state.skill.name, record.path)
    if not record.context:  # 0.1.0 recorded none, so it is that of the commit which pinned it
        if _lets_no_edit_in(record) and (earlier := state.ledger.get(record.replaces)):
            return context_of(state, earlier)
        pinned = repo.text("log", "--format=%H", f"-S{record.id}", "--", pathspec(skill.file(PIN)))
        return context_in(repo.objects.tree(pinned.split()[-1]), skill, seal) if pinned else head
    if repo.objects.has(record.context):
        return repo.objects.tree(record.context)
    commits = repo.text("rev-list", "--full-history", "HEAD", "--", *map(pathspec, seal.context))
    for commit in commits.split():
        if (context := context_in(repo.objects.tree(commit), skill, seal)).id == record.context:
            return context
    start_again = f"git ork release {shell_word(skill.name)} -m REASON"
    raise NotFetched(
        f"the context of {skill.name} v{record.version}",
        f"in a shallow clone, run `git fetch --unshallow`. If it is gone, run `{start_again}`",
    )


def differing(old: Tree, new: Tree) -> list[str]:
    """The paths at which two contexts differ."""
    if old.id == new.id:
        return []
    return sorted({path for path, _ in old.files().items() ^ new.files().items()})


def _lets_no_edit_in(record: Record) -> bool:
    return record.kind == Kind.ROLLBACK or (isinstance(record, SealRecord) and record.only_adds)


def _has_a_version(tree: Tree, path: str) -> bool:
    if path.rpartition("/")[2] == ENTRY or path.endswith(_MANIFESTS):
        return True
    return path.endswith(".md") and tree.entry(skill_in_file(path).file(PIN)) is not None


@lru_cache(maxsize=4096)  # many skills share one context
def _without_version(objects: Objects, entry: Entry, is_manifest: bool) -> Entry | None:
    if is_manifest:
        return objects.add_file(_MANIFEST_VERSION.sub(rb'\1"0.0.0"', objects.blob(entry.id)), entry)
    return masked(objects.tree().edited({ENTRY: entry})).entry(ENTRY)
