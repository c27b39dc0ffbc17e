"""`promote --all`: every sealed skill that has been edited."""

from collections.abc import Callable
from dataclasses import replace

from gitork.bakeoff.pool import Work
from gitork.gate.all_skills import AllSkills, Expense, Preview, Shard
from gitork.gate.contest import Contest, Plan
from gitork.gate.promote import Outcome, promote
from gitork.ledger.records import Decision
from gitork.skills.committing import Committing
from gitork.skills.layout import Skill
from gitork.skills.repo_state import RepoState
from gitork.skills.version_numbers import Bump

Prepare = Callable[[RepoState, str, Committing], Contest]  # `prepare`, with the user's options


class Promotions(AllSkills[Plan, Outcome]):
    """Each sealed skill's contest. A win is committed as soon as it is decided."""

    title = "sealed skills"
    endings = tuple(map(str, Decision))

    def __init__(
        self,
        repo_state: RepoState,
        shard: Shard,
        prepare: Prepare,
        committing: Committing,
        bump: Bump | None,
    ) -> None:
        catalog = repo_state.catalog
        super().__init__(repo_state, shard.share_of(filter(catalog.is_sealed, catalog.skills)))
        self._prepare, self._committing, self._bump = prepare, committing, bump

    def preview(self, skill: Skill) -> Preview[Plan]:
        without_hooks = Committing(commit=False)
        contest = self._prepare(self.repo_state, skill.name, without_hooks)
        plan = contest.plan()
        calls = plan.calls
        steps = plan.steps if calls.most else {}
        expense = Expense(contest.panel.roles, calls.fewest, calls.most, plan.cost_per_call, steps)
        return Preview(plan, expense, contest.warnings, contest.notes)

    def work_on(self, skill: Skill) -> Work[Outcome]:
        def tell(message: str) -> None:
            self._committing.tell(f"{skill.name}: {message}")

        contest = self._prepare(self.repo_state, skill.name, replace(self._committing, tell=tell))
        return promote(contest, self._bump)

    def ending_of(self, result: Outcome) -> str:
        return str(result.verdict.decision)
