"""Edits to a skill's context: those in the work tree, and those that a revision brings."""

from collections.abc import Iterable
from dataclasses import dataclass

from gitork.errors import OrkError
from gitork.repo.objects import Entry, Tree
from gitork.repo.refs import merge_base, resolve
from gitork.repo.worktree import snapshot
from gitork.skills.context import committed_context, context_in, differing
from gitork.skills.discovery import remembered_skills_in
from gitork.skills.layout import PIN
from gitork.skills.publish import FileChange
from gitork.skills.seal import Seal
from gitork.skills.state import Branch, SkillState
from gitork.text import shell_word


@dataclass(frozen=True)
class ContextEdit:
    """Changes to HEAD's files in a skill's context, and the context that they give."""

    entries: dict[str, Entry | None]
    context: Tree

    @classmethod
    def of(cls, state: SkillState, entries: dict[str, Entry | None]) -> "ContextEdit":
        return cls(entries, context_in(state.branch.tree.edited(entries), state.skill, state.seal))

    def still_to_commit(self, state: SkillState) -> dict[str, FileChange]:
        """Without what another reader's win has committed, perhaps with a new version number."""
        due = set(differing(committed_context(state), self.context))
        return {path: FileChange(new, new) for path, new in self.entries.items() if path in due}


def edit_on_disk(state: SkillState, on_disk: Tree | None = None) -> ContextEdit:
    """`on_disk` is what `contexts_on_disk` gave, if it was read with other skills'."""
    if on_disk is None:
        on_disk = contexts_on_disk(state.branch, [state.seal])
    return _edit(state, state.branch.tree, on_disk)


def contexts_on_disk(branch: Branch, seals: Iterable[Seal | None]) -> Tree:
    """HEAD with the contexts of these seals as they are in the work tree."""
    paths = [path for seal in seals if seal for path in seal.context]
    return snapshot(branch.repo, branch.tree, paths) if paths else branch.tree


def edit_from(state: SkillState, source: str) -> ContextEdit:
    """What a revision has changed since it left HEAD. Any other source changes nothing."""
    repo, head = state.repo, state.branch.head.commit
    if (
        not (state.seal and state.seal.context)
        or state.versions.find(source)
        or not (commit := resolve(repo, f"{source}^{{commit}}"))
    ):
        return ContextEdit.of(state, {})
    fork = merge_base(repo, commit, head)
    before = repo.objects.tree(fork or head)
    edit = _edit(state, before, repo.objects.tree(commit))
    due = edit.still_to_commit(state)
    if due and not fork and repo.shallow_commits():
        problem = f"this shallow clone cannot tell whether {source} or HEAD changed {min(due)}"
        raise OrkError(problem, "run `git fetch --unshallow`")
    if both := sorted(path for path in due if before.entry(path) != state.branch.tree.entry(path)):
        fix = f"bring {shell_word(source)} up to date with this branch first"
        raise OrkError(f"{source} and HEAD have each changed {both[0]}", fix)
    return edit


def edit_in(state: SkillState, merged: Tree) -> ContextEdit:
    """All that a merge changes in the context. It brings other sealed skills' edits along."""
    context = context_in(merged, state.skill, state.seal)
    paths = differing(committed_context(state), context)
    return ContextEdit({path: context.entry(path) for path in paths}, context)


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
