"""The skills, the branch and the work tree at one moment, read once for any number of skills."""

from collections.abc import Iterable
from contextlib import suppress

from gitork.errors import OrkError
from gitork.repo.commits import identity
from gitork.repo.git import Repo
from gitork.repo.objects import Tree
from gitork.repo.worktree import require_no_operation_in_progress
from gitork.skills.context_edits import ContextEdit, contexts_on_disk, edit_on_disk
from gitork.skills.discovery import Catalog
from gitork.skills.layout import Skill
from gitork.skills.seal import Seal, readable_seals, working_tree
from gitork.skills.state import Branch, SkillState
from gitork.skills.untracked import left_out_notes, left_out_of


class RepoState:
    """A repository as a command found it. Later commits and edits do not show in it."""

    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self.catalog = Catalog(repo)
        self.branch = Branch.read(repo)
        self._working: dict[Skill, Tree] = {}
        self._contexts: dict[Skill, Tree] = {}
        self._with_nothing_left_out: set[Skill] = set()
        self._is_ready_to_commit = False

    def skill(self, wanted: str | Skill) -> SkillState:
        skill = self.catalog.find(wanted) if isinstance(wanted, str) else wanted
        self.branch.ledger.forget_records()  # or it would come to hold every skill's
        return SkillState(self.branch, skill)

    def working_tree(self, state: SkillState) -> Tree:
        """HEAD with this skill and its sealed files as they were on disk when first asked for."""
        if state.skill not in self._working:
            self._read({state.skill: state.seal})
        return self._working[state.skill]

    def context_edit(self, state: SkillState) -> ContextEdit:
        """The work tree's edit to this skill's context."""
        return edit_on_disk(state, self._contexts.get(state.skill))

    def left_out(self, skill: Skill, source: str | None) -> list[str]:
        """Notes on the untracked files that may hold secrets, and so are no part of the edit."""
        if not source and skill in self._with_nothing_left_out:
            return []
        return left_out_of(self.repo, skill, source)

    def read_from_disk(self, skills: Iterable[Skill]) -> None:
        """Reads these skills in one go. What cannot be read fails later, for its own skill only."""
        if seals := readable_seals(self.branch.tree, skills):
            with suppress(OrkError):
                self._read(seals)
                contexts = contexts_on_disk(self.branch, seals.values())
                self._contexts |= dict.fromkeys(seals, contexts)
                if not left_out_notes(self.repo, [path for each in seals for path in each.places]):
                    self._with_nothing_left_out.update(seals)

    def require_ready_to_commit(self) -> None:
        """What would stop any commit should show before the calls, not after them."""
        if not self._is_ready_to_commit:
            require_no_operation_in_progress(self.repo)
            identity(self.repo)
            self._is_ready_to_commit = True

    def _read(self, seals: dict[Skill, Seal | None]) -> None:
        self._working |= dict.fromkeys(seals, working_tree(self.repo, self.branch.tree, seals))
