"""The challenger: the edit that a promotion tries, to the skill or to its context."""

from dataclasses import dataclass

from gitork.errors import OrkError
from gitork.gate.formatting import after_pre_commit
from gitork.ledger.records import Record
from gitork.repo.objects import Tree
from gitork.skills.committing import Committing
from gitork.skills.content import differs, require_self_contained
from gitork.skills.context import InContext, context_id, context_id_of
from gitork.skills.context_edits import ContextEdit, edit_from, edit_in
from gitork.skills.fitness import require_fit_for_a_version
from gitork.skills.repo_state import RepoState
from gitork.skills.sources import Merge, content_from
from gitork.skills.state import SkillState


class NoChange(OrkError):
    """There is no edit to try."""


@dataclass(frozen=True)
class Challenger:
    """An edit that differs from the champion, and where it came from."""

    content: Tree
    context_edit: ContextEdit
    source: str | None  # as the user named it

    @property
    def in_context(self) -> InContext:
        return InContext(self.content, self.context_edit.context)


def find_challenger(
    state: SkillState,
    source: str | Tree | Merge | None,
    repo_state: RepoState,
    champion: Record,
    committing: Committing,
) -> Challenger:
    """From `source`, or else from the work tree, as the user's pre-commit hook leaves it."""
    if isinstance(source, Tree):
        content, edit, name = source, ContextEdit.of(state, {}), None
    elif isinstance(source, Merge):
        content, edit, name = source.content, edit_in(state, source.tree), source.revision
        if not differs(content, state.committed.id) and not edit.entries:
            raise NoChange(f"{name} does not change {state.skill.name}")
    elif source:
        content, edit, name = content_from(state, source), edit_from(state, source), source
    else:
        content = state.content_in(repo_state.working_tree(state))
        edit, name = repo_state.context_edit(state), None
    require_self_contained(content, state.skill)
    if differs(content, champion.content) or edit.entries:
        content, edit = after_pre_commit(state, content, edit, committing, is_on_disk=not source)
    has_same_context = context_id(edit.context, state.seal) == context_id_of(state, champion)
    if has_same_context and not differs(content, champion.content):
        raise NoChange(
            f"{name or state.skill.name} does not differ from the champion, v{champion.version}",
            "edit the skill, or name a draft with --from",
        )
    require_fit_for_a_version(state, content)
    return Challenger(content, edit, name)
