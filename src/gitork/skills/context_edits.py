"""Edits to a skill's context: those in the work tree, and those that a revision brings."""

from dataclasses import dataclass

from gitork.errors import OrkError
from gitork.repo.git import as_text
from gitork.repo.objects import Entry, Tree
from gitork.repo.refs import resolve
from gitork.repo.worktree import snapshot
from gitork.skills.context import committed_context, context_in, differing
from gitork.skills.discovery import remembered_skills_in
from gitork.skills.layout import PIN
from gitork.skills.publish import FileChange
from gitork.skills.state import SkillState
from gitork.text import shell_word


@dataclass(frozen=True)
class ContextEdit:
    """Changes to HEAD's files in a skill's context, and the context that they give."""

    entries: dict[str, Entry | None]
    context: Tree

    @classmethod
    def of(cls, state: SkillState, entries: dict[str, Entry | None]) -> "ContextEdit":
        return cls(entries, context_in(state.branch.tree.edited(entries), state.skill, state.seal))

    @property
    def files(self) -> dict[str, FileChange]:
        return {path: FileChange(entry, seen=entry) for path, entry in self.entries.items()}


def edit_on_disk(state: SkillState) -> ContextEdit:
    head, paths = state.branch.tree, state.seal.context if state.seal else []
    return _edit(state, head, snapshot(state.repo, head, paths) if paths else head)


def edit_from(state: SkillState, source: str) -> ContextEdit:
    """What a revision has changed since it left HEAD. Any other source changes nothing."""
    repo, head = state.repo, state.branch.head.commit
    if (
        not (state.seal and state.seal.context)
        or state.versions.find(source)
        or not (commit := resolve(repo, f"{source}^{{commit}}"))
    ):
        return ContextEdit.of(state, {})
    fork = as_text(repo.attempt("merge-base", commit, head).stdout).strip() or head
    before = repo.objects.tree(fork)
    edit = _edit(state, before, repo.objects.tree(commit))
    ours = committed_context(state)
    changed_here = differing(context_in(before, state.skill, state.seal), ours)
    if both := sorted(set(changed_here) & set(differing(ours, edit.context))):
        fix = f"bring {shell_word(source)} up to date with this branch first"
        raise OrkError(f"{source} and HEAD have each changed {both[0]}", fix)
    return edit


def _edit(state: SkillState, before: Tree, after: Tree) -> ContextEdit:
    old, new = (context_in(tree, state.skill, state.seal) for tree in (before, after))
    paths, head = differing(old, new), state.branch.tree
    # An edit to another sealed skill goes through that skill's own gate first.
    gated = (
        [each for each in remembered_skills_in(state.repo, head) if head.entry(each.file(PIN))]
        if paths
        else []
    )
    entries = {
        path: after.entry(path) if new.entry(path) else None
        for path in paths
        if not any(skill.holds(path) for skill in gated if skill != state.skill)
    }
    return ContextEdit.of(state, entries)
