"""Showing an edit to the user's pre-commit hook before it is graded."""

from gitork.repo.objects import Tree
from gitork.repo.worktree import working_files, write_unstaged
from gitork.skills.committing import Committing, pass_pre_commit
from gitork.skills.content import declared_version, in_place, with_version
from gitork.skills.context_edits import ContextEdit
from gitork.skills.journal import sole_writer
from gitork.skills.publish import content_change
from gitork.skills.state import Branch, SkillState
from gitork.text import some


def after_pre_commit(
    state: SkillState,
    challenger: Tree,
    edit: ContextEdit,
    committing: Committing,
    *,
    is_on_disk: bool,
) -> tuple[Tree, ContextEdit]:
    """The challenger as the hook leaves it, which is what a win can commit.

    A refusal therefore comes before any call.
    """
    repo = state.repo
    if not committing.runs(repo, "pre-commit"):
        return challenger, edit
    # A hook may insist on a new version number, which a win would bring.
    numbered = with_version(challenger, state.versions.next_number(challenger, "minor"))
    files = edit.still_to_commit(state) | content_change(state, numbered, seen=state.committed)
    with sole_writer(repo):
        head = Branch.read(repo).tree  # other skills' wins may have been committed since
        tree = head.edited({path: file.new for path, file in files.items()})
        if not (rewrites := pass_pre_commit(repo, committing, head, tree)):
            return challenger, edit
        formatted = state.content_in(tree.edited(rewrites))
        if version := declared_version(challenger):
            formatted = with_version(formatted, version)
        entries = {path: rewrites.get(path, entry) for path, entry in edit.entries.items()}
        if is_on_disk:
            old = in_place(challenger, state.skill).edited(edit.entries)
            new = in_place(formatted, state.skill).edited(entries)
            on_disk = working_files(repo, rewrites)
            due = [path for path in rewrites if on_disk.get(path) == old.entry(path)]
            write_unstaged(repo, {path: new.entry(path) for path in due})
    committing.note(
        f"your pre-commit hook changed {some(sorted(rewrites))}. That is what is graded."
    )
    return formatted, ContextEdit.of(state, entries)
