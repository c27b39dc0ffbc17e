"""While a pin lags behind a merged edit, the next edit must not undo what that one gained."""

from gitork.errors import FileError
from gitork.gate.committed_edits import committed_edit, is_about_the_text, passing_verdict
from gitork.gate.wins import policy_of
from gitork.ledger.records import Verdict
from gitork.rule.merged_gain import keeps_the_gain
from gitork.rule.no_worse import clear_loss
from gitork.skills.context import InContext
from gitork.skills.layout import PIN
from gitork.skills.state import SkillState
from gitork.text import shell_word


def undone_gain(state: SkillState, verdict: Verdict) -> FileError | None:
    """Why an edit that has passed must wait for the pin of the branch that it is to go into."""
    if not (edit := committed_edit(state)) or not (merged := passing_verdict(state, edit)):
        return None
    is_next = verdict.champion_content == merged.champion_content
    if not is_next or is_about_the_text(state, edit, verdict, verdict.graded_content):
        return None
    policy = policy_of(state.lineage)
    is_comparable = verdict.ran_against.content == merged.ran_against.content
    if merged.is_win:
        is_kept = is_comparable and keeps_the_gain(verdict.cases, merged.cases, policy)
    else:  # it moves no yardstick, so this is all that an up-to-date pin would ask
        is_kept = not (is_comparable and clear_loss(verdict.cases, merged.cases, policy))
    if is_kept:
        return None
    problem = "lags behind an edit that has passed, and the next is not shown to keep its gain"
    fix = f"on the branch that has the first edit, run {_catch_up(state)}. Then gate the next again"
    return FileError(state.skill.file(PIN), None, problem, fix)


def lag_note(state: SkillState, challenger: InContext) -> str | None:
    """Says before a bake-off is paid for that it may have to be held again."""
    edit = committed_edit(state)
    if not (edit and challenger.differs_from(edit) and passing_verdict(state, edit)):
        return None
    return f"a committed edit has passed. To run against it, first run {_catch_up(state)}"


def _catch_up(state: SkillState) -> str:
    command = f"git ork promote {shell_word(state.skill.name)} --no-worse --from HEAD"
    return f"`{command}`, which pins it with no calls"
