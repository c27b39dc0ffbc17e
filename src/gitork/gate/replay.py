"""Replays: bringing a pin up to date with a merged edit, from the verdict that CI recorded."""

from dataclasses import dataclass

from gitork.errors import OrkError
from gitork.gate.applying import Challenge
from gitork.gate.challenger import Challenger
from gitork.gate.committed_edits import committed_edit, last_verdict_on
from gitork.gate.contest import Estimate, Plan
from gitork.ledger.records import Decision, Verdict
from gitork.repo.objects import Tree
from gitork.skills.committing import Committing
from gitork.skills.content import require_self_contained
from gitork.skills.context_edits import edit_on_disk
from gitork.skills.loading import require_still_loadable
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
    state: SkillState, working: Tree, committing: Committing, *, no_worse: bool
) -> Replay | None:
    """The replay of the skill's committed edit, if that passed and the work tree has no other."""
    edit = committed_edit(state)
    if not edit or state.content_in(working).id != edit.content.id:
        return None
    verdict = last_verdict_on(state, edit)
    if not verdict or verdict.decision is not Decision.PROMOTED:
        return None
    context_edit = edit_on_disk(state)
    if context_edit.entries:
        return None
    if not (no_worse or verdict.is_win):  # a bake-off would cost, and a tie would undo the pass
        name = state.skill.name
        raise OrkError(
            f"the committed edit to {name} has passed as no worse, and only its pin lags",
            f"`git ork promote {shell_word(name)} --no-worse` makes its version, with no calls. "
            "To hold a bake-off all the same, name a --runner",
        )
    require_self_contained(edit.content, state.skill)
    require_still_loadable(state, edit.content)
    return Replay(
        state=state,
        champion=state.lineage[0],
        opponent=verdict.ran_against,
        edit=Challenger(edit.content, context_edit, source=None),
        replaceable=edit.content,
        committing=committing,
        co_authors=[],
        verdict=verdict,
    )
