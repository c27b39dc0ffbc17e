"""A skill as it is on disk, for bake-offs that make no record."""

from functools import cached_property

from gitork.backends.protocol import Export
from gitork.bakeoff.budget import Budget
from gitork.bakeoff.conditions import Conditions, set_up
from gitork.bakeoff.export import export
from gitork.bakeoff.panel import Backends
from gitork.cases.case_set import CaseSet, load_cases, load_holdout
from gitork.cases.practice import CaseList
from gitork.errors import FileError
from gitork.repo.git import Repo
from gitork.repo.objects import Tree
from gitork.repo.worktree import require_not_ignored
from gitork.skills.content import require_self_contained
from gitork.skills.context import InContext, committed_context, context_of
from gitork.skills.context_edits import edit_from
from gitork.skills.layout import ENTRY, HOLDOUT, PRACTICE, RUBRIC, Skill
from gitork.skills.repo_state import RepoState
from gitork.skills.seal import Seal, seal_faults
from gitork.skills.sources import content_from
from gitork.skills.versions import version_content
from gitork.text import shell_word

NO_SKILL = "none"
CHAMPION = "champion"
WORK_TREE = "worktree"


class SkillOnDisk:
    """A skill with its cases as the work tree has them, sealed or not."""

    def __init__(self, repo_state: RepoState, wanted: str | Skill) -> None:
        self._repo_state, self.repo = repo_state, repo_state.repo
        self.state = repo_state.skill(wanted)
        self.skill = self.state.skill
        self.tree = repo_state.working_tree(self.state)

    @cached_property
    def seal(self) -> Seal:
        """HEAD's seal, with the rubric that sealing would take now."""
        seal = self.state.seal or Seal()
        if self.is_seal_intact:
            return seal
        places = filter(None, [seal.rubric_file, RUBRIC])
        rubric = next((path for path in places if self.tree.entry(self.skill.file(path))), None)
        return seal.model_copy(update={"rubric_file": rubric})

    @cached_property
    def is_seal_intact(self) -> bool:
        return self.state.pin is not None and not seal_faults(self.tree, self.skill)

    def conditions(
        self, case_set: CaseSet, backends: Backends, budget: Budget, *, fresh: bool = False
    ) -> Conditions:
        own_files = self.state.content_in(self.tree)
        return set_up(self.state, case_set, own_files, backends, budget, fresh=fresh)

    def exported(self) -> Export:
        """What a run of the work tree's content would get to see."""
        return export(self.repo, self.skill, self.content(WORK_TREE)[1], self.context(WORK_TREE))

    def holdout(self) -> CaseSet:
        self._require(HOLDOUT)
        return load_holdout(
            self.repo, self.tree, self.skill, self.seal, is_seal_intact=self.is_seal_intact
        )

    def practice_list(self) -> CaseList | None:
        path = self.skill.file(PRACTICE)
        data = self.tree.read(path)
        return None if data is None else CaseList.parse(data, path)

    def practice(self) -> tuple[CaseSet, list[FileError]]:
        """The practice cases in their file's order, and the faults of those left out."""
        self._require(PRACTICE)
        path = self.skill.file(PRACTICE)
        read, faults = CaseList.parse(self.tree.read(path) or b"", path).read()
        if not read.cases:
            raise faults[0] if faults else FileError(path, None, "has no cases", self._how_to_get())
        return load_cases(self.repo, self.tree, self.skill, self.seal, read, path), faults

    def content(self, source: str) -> tuple[str, Tree]:
        """The content that a user names, and a label for it."""
        state = self.state
        if source == NO_SKILL:
            return "no skill", without_instructions(self.repo)
        if source == WORK_TREE:
            label, content = "work tree", state.content_in(self.tree)
        elif source != CHAMPION:
            version = state.versions.find(source)
            label = f"v{state.versions.label(version)}" if version else source
            content = content_from(state, source)
        elif state.current:
            label = f"v{state.versions.label(state.current)}"
            content = version_content(self.repo, state.current)
        elif state.committed:
            label, content = "HEAD", state.committed
        else:
            problem = "is not committed, so the skill has no champion"
            raise FileError(self.skill.file(ENTRY), None, problem, "commit it first")
        require_self_contained(content, self.skill)
        return label, content

    def context(self, source: str) -> Tree:
        """The context that goes with the content of that name."""
        state = self.state
        if source == WORK_TREE:
            return self._repo_state.context_edit(state).context
        if source == NO_SKILL:
            return committed_context(state)
        record = state.current if source == CHAMPION else state.versions.find(source)
        if record and state.current and record.seal == state.current.seal:
            return context_of(state, record)
        return edit_from(state, source).context

    def in_context(self, source: str) -> tuple[str, InContext]:
        label, content = self.content(source)
        return label, InContext(content, self.context(source))

    def _require(self, relative: str) -> None:
        path = self.skill.file(relative)
        if self.tree.entry(path):
            return
        require_not_ignored(self.repo, [path])
        raise FileError(path, None, "does not exist", self._how_to_get())

    def _how_to_get(self) -> str:
        name = shell_word(self.skill.name)
        return f"run `git ork cases import {name} FILE` or `git ork cases draft {name}`"


def without_instructions(repo: Repo) -> Tree:
    """An empty skill, so that this side is run in exactly the way that the other is."""
    entry = repo.objects.add_file(b"---\nname: skill\ndescription: No instructions.\n---\n")
    return repo.objects.tree().edited({ENTRY: entry})
