"""`compare --all`: the same two sides, for every skill that has practice cases."""

from dataclasses import replace
from typing import get_args

from gitork.bakeoff.budget import Budget
from gitork.bakeoff.panel import Backends
from gitork.bakeoff.pool import Work
from gitork.errors import OrkError
from gitork.gate.all_skills import UNCHANGED, AllSkills, Expense, Preview, Shard
from gitork.gate.compare import (
    Compared,
    CompareOptions,
    ComparisonPlan,
    Lead,
    PreparedComparison,
)
from gitork.gate.on_disk import CHAMPION, NO_SKILL, WORK_TREE
from gitork.repo.objects import Tree
from gitork.repo.refs import resolve
from gitork.skills.discovery import find_in
from gitork.skills.layout import PRACTICE, Skill
from gitork.skills.repo_state import RepoState

_WITHOUT_PRACTICE = "without practice cases"


class Comparisons(AllSkills[ComparisonPlan, Compared]):
    """A comparison for each skill whose two sides differ."""

    endings = get_args(Lead)
    omissions = (UNCHANGED, _WITHOUT_PRACTICE)

    def __init__(
        self,
        repo_state: RepoState,
        shard: Shard,
        options: CompareOptions,
        backends: Backends,
        budget: Budget,
    ) -> None:
        super().__init__(repo_state, shard.share_of(repo_state.catalog.skills))
        # Naming one side twice asks for the noise. Otherwise equal sides are not worth the calls.
        self._options = replace(options, must_differ=options.a != options.b)
        self._backends, self._budget = backends, budget
        self._a_revision, _ = map(self._revision, (options.a, options.b))

    def omission(self, skill: Skill) -> str | None:
        return (
            None
            if (self.repo_state.repo.root / skill.file(PRACTICE)).exists()
            else _WITHOUT_PRACTICE
        )

    def preview(self, skill: Skill) -> Preview[ComparisonPlan]:
        prepared = self._prepared(skill)
        plan = prepared.plan()
        expense = Expense(prepared.panel.roles, plan.calls, plan.calls, plan.cost_per_call)
        return Preview(plan, expense, prepared.warnings)

    def work_on(self, skill: Skill) -> Work[Compared]:
        return self._prepared(skill).run()

    def ending_of(self, result: Compared) -> str:
        return result.finding

    def _prepared(self, skill: Skill) -> PreparedComparison:
        options, repo_state = self._options, self.repo_state
        if self._a_revision and not find_in(repo_state.repo, self._a_revision, skill):
            options = replace(options, a=NO_SKILL)  # as for a skill that is not committed
        return PreparedComparison(repo_state, skill, options, self._backends, self._budget)

    def _revision(self, side: str | None) -> Tree | None:
        """The tree of a side that is a revision. A path or a version is only one skill's."""
        if side is None or side in (CHAMPION, NO_SKILL, WORK_TREE):
            return None
        repo = self.repo_state.repo
        if commit := resolve(repo, f"{side}^{{commit}}"):
            return repo.objects.tree(commit)
        raise OrkError(
            f"{side} is no side that every skill has",
            f"with --all, name a revision, {CHAMPION}, {WORK_TREE} or {NO_SKILL}, and no skill",
        )
