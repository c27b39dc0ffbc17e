"""Replays: bringing a pin up to date with a merged edit, from the verdict that CI recorded."""

from dataclasses import dataclass

from gitork.errors import OrkError
from gitork.gate.applying import Challenge
from gitork.gate.challenger import Challenger
from gitork.gate.committed_edits import committed_edit, passing_verdict
from gitork.gate.contest import Estimate, Plan
from gitork.ledger.records import Verdict
from gitork.skills.committing import Committing
from gitork.skills.content import require_self_contained
from gitork.skills.context_edits import ContextEdit
from gitork.skills.fitness import require_fit_for_a_version
from gitork.skills.repo_state import RepoState
from gitork.skills.state import SkillState
from gitork.text import shell_word


@dataclass(frozen=True)
class Replay(Challenge):
    """A committed edit that has passed already. It needs no backend."""

    verdict: Verdict

    def plan(self) -> Plan:
        verdict = self.verdict
        return Plan(
            skill=self.skill.name,
            champion_version=self.champion.version,
            against_version=self.opponent.version,
            holdout_n=verdict.holdout_n,
            attempt=verdict.attempt,
            runner=verdict.runner.backend,
            judge=verdict.judge.backend if verdict.judge else None,
            calls=Estimate(0, 0, 0),
            recorded=verdict.decision,
            leak=None,
            cost_per_call=None,
            routes={},
            calls_for_a_tie=None,
        )


def find_replay(
    repo_state: RepoState,
    state: SkillState,
    committing: Committing,
    *,
    no_worse: bool,
    from_head: bool = False,
) -> Replay | None:
    """The replay of the skill's committed edit, if that has passed and is the challenger."""
    if not (edit := committed_edit(state)):
        return None
    if not from_head and (
        state.content_in(repo_state.working_tree(state)).id != edit.content.id
        or repo_state.context_edit(state).entries
    ):
        return None
    if not (verdict := passing_verdict(state, edit)):
        return None
    if not (no_worse or verdict.is_win):  # a bake-off would cost, and a tie would undo the pass
        name, source = state.skill.name, " --from HEAD" if from_head else ""
        raise OrkError(
            f"the committed edit to {name} has passed as no worse, and only its pin lags",
            f"`git ork promote {shell_word(name)} --no-worse{source}` makes its version, with no "
            "calls. To hold a bake-off all the same, name a --runner",
        )
    require_self_contained(edit.content, state.skill)
    require_fit_for_a_version(state, edit.content)
    return Replay(
        state=state,
        champion=state.lineage[0],
        opponent=verdict.ran_against,
        edit=Challenger(edit.content, ContextEdit.of(state, {}), source=None),
        replaceable=edit.content,
        committing=committing,
        co_authors=[],
        verdict=verdict,
    )
