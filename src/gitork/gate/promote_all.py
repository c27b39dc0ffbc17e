"""`promote --all`: every sealed skill that has been edited."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from gitork.bakeoff.pool import Work
from gitork.gate.all_skills import AllSkills, Expense, Preview, Shard
from gitork.gate.applying import Challenge, Outcome
from gitork.gate.contest import Contest, Plan
from gitork.gate.promote import promote
from gitork.gate.replay import Replay
from gitork.ledger.records import Decision
from gitork.skills.committing import Committing
from gitork.skills.layout import Skill
from gitork.skills.repo_state import RepoState
from gitork.skills.version_numbers import Bump

Prepare = Callable[[RepoState, str, Committing], Contest | Replay]  # with the user's options


@dataclass(frozen=True)
class _Reach:
    """The paths that a skill's contest reads as its context, and those that a win changes."""

    skill: Skill
    context: list[str]
    context_edits: set[str]

    @classmethod
    def of(cls, challenge: Challenge) -> "_Reach":
        seal, edits = challenge.state.seal, set(challenge.edit.context_edit.entries)
        return cls(challenge.skill, seal.context if seal else [], edits)

    def is_disturbed_by(self, other: "_Reach") -> bool:
        """Whether the other's win would leave a context that neither side here was graded in."""
        if any(map(other.skill.holds, self.context)) or any(map(self._reads, other.skill.places)):
            return True
        return set(filter(self._reads, other.context_edits)) not in (set(), self.context_edits)

    def _reads(self, path: str) -> bool:
        return any(f"{path}/".startswith(f"{each}/") for each in self.context)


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
        super().__init__(repo_state, shard.share_of(repo_state.catalog.sealed))
        self._prepare, self._committing, self._bump = prepare, committing, bump
        self._reaches: dict[Skill, _Reach] = {}

    def preview(self, skill: Skill) -> Preview[Plan]:
        without_hooks = Committing(commit=False)
        contest = self._prepare(self.repo_state, skill.name, without_hooks)
        self._reaches[skill] = _Reach.of(contest)
        plan = contest.plan()
        if isinstance(contest, Replay):
            return Preview(plan)
        calls = plan.calls
        steps = plan.steps if calls.most else {}
        expense = Expense(contest.panel.roles, calls.fewest, calls.most, plan.cost_per_call, steps)
        return Preview(plan, expense, contest.warnings, contest.notes)

    def work_on(self, skill: Skill) -> Work[Outcome]:
        def tell(message: str) -> None:
            self._committing.tell(f"{skill.name}: {message}")

        repo_state, reach = self.repo_state, self._reaches[skill]
        earlier = (each for each in self._reaches.values() if each.skill < skill)
        if reach.context and any(map(reach.is_disturbed_by, earlier)):
            repo_state = RepoState(repo_state.repo)  # with their wins
        contest = self._prepare(repo_state, skill.name, replace(self._committing, tell=tell))
        return promote(contest, self._bump)

    def clash(self, one: Skill, other: Skill) -> bool:
        first, second = self._reaches[one], self._reaches[other]
        return first.is_disturbed_by(second) or second.is_disturbed_by(first)

    def ending_of(self, result: Outcome) -> str:
        return str(result.verdict.decision)
