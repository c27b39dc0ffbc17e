"""What `improve` would do, how it is going, and what it found."""

from collections.abc import Iterable
from dataclasses import replace

from gitork.evolution.improving.result import Improved, ImprovementPlan, KeptEdit, MendedFailure
from gitork.ledger import messages
from gitork.ledger.records import HIGHEST, CallTotals
from gitork.search.needs import Scored
from gitork.text import brief, count, shell_word
from gitork.views.changes import describe_backends, describe_cost
from gitork.views.records import COLOURS, Tone, show_facts
from gitork.views.sheet import Sheet, comparison_sheet
from gitork.views.terminal import barred, command, say

_NOT_A_FORECAST = (
    "The edits were chosen on these same cases, so expect less on new ones. "
    "Only the holdout can say how much."
)
_ONLY_WHAT_IS_TESTED = (
    "Text that no practice case tests looks needless too, so read what was taken out."
)


def describe_improvement(plan: ImprovementPlan) -> str:
    aim = "for text to take out" if plan.shrink else "for better text"
    drafter = f", and {plan.drafter} drafts" if plan.drafter else ""
    calls = round((plan.budget + plan.confirmation_runs) * plan.calls_per_run)
    lines = [
        f"{plan.skill}: a search {aim} on {count(plan.cases, 'practice case')}, "
        f"with {describe_backends(plan.runner, plan.judge)}{drafter}.",
        f"It makes at most {count(plan.budget, 'run')}, and up to {plan.confirmation_runs} more "
        f"to confirm the result: at most {count(calls, 'call')}"
        f"{', besides the drafts' if plan.drafter else ''}."
        f"{describe_cost(calls, plan.cost_per_call)}",
    ]
    if plan.takes_text_out:
        lines.append("It may take out any text that those cases do not need.")
    if plan.drafter:
        lines.append(
            "The drafter is sent the skill, and failing practice cases with their outputs."
        )
    if plan.evidence:
        lines += ["It is also sent this, from real use:", barred("\n".join(plan.evidence))]
    return "\n".join(lines)


def describe_spend(totals: Iterable[CallTotals]) -> str:
    totals = list(totals)
    calls = count(sum(each.calls for each in totals), "call")
    costs = [each.cost_usd for each in totals if each.cost_usd is not None]
    return f"{calls}, ${sum(costs):.2f}" if costs else calls


def improvement_sheet(improved: Improved) -> Sheet:
    """For HTML, Markdown and JUnit, which list the kept edits among the facts."""
    edits = [(f"Edit {at}", _in_one_line(edit)) for at, edit in enumerate(improved.kept, 1)]
    tone = _tone(improved)
    reason = " ".join([improved.reason, *_cautions(improved)])
    facts = [*_facts(improved), *edits]
    if not improved.confirmation:
        return Sheet(improved.skill, _title(improved), reason, tone, facts, is_ruling=True)
    sheet = comparison_sheet(improved.confirmation)
    return replace(
        sheet,
        title=_title(improved),
        reason=reason,
        tone=tone,
        facts=facts,
        sides=("before", "after"),
        is_ruling=True,
    )


def show_improvement(improved: Improved, *, fresh: bool) -> None:
    say(_title(improved), f"bold {COLOURS[_tone(improved)]}")
    say(improved.reason)
    for path in dict.fromkeys(edit.path for edit in improved.kept):
        say()
        say(f"{path}:" if improved.written else f"{path} is unchanged. It would have had:", "bold")
        edits = [edit for edit in improved.kept if edit.path == path]
        for edit in edits:
            if edit.mended:
                _show_edit(edit)
        if needless := [edit for edit in edits if not edit.mended]:
            say("No practice case was seen to need this:")
            for edit in needless:
                _show_edit(edit)
    say()
    show_facts(_facts(improved))
    say()
    for caution in _cautions(improved):
        say(caution)
    if improved.restore:
        lead = "To get back your uncommitted text: " if improved.written else "To take it anyway: "
        command(improved.restore, lead)
    if improved.finding == "incomplete":
        again = "it without --fresh" if fresh else "the same command"
        mend = "Mend what stopped it, then run" if improved.needs_mending else "Run"
        say(f"Nothing was changed. {mend} {again} to continue; finished calls are kept.")
    elif improved.finding == "not confirmed":
        say("Nothing was changed. To search anew, add --fresh, a larger --budget, or more cases.")
    elif not improved.written:
        say("Nothing was changed.")


def show_next_step(improved: Improved, *, is_sealed: bool) -> None:
    name = shell_word(improved.skill)
    command(f"git ork diff {name}", "To read it: ")
    if is_sealed:
        no_worse = " --no-worse" if improved.finding == "shrunk" else ""
        command(f"git ork promote {name}{no_worse}", "To try it on the holdout: ")


def _title(improved: Improved) -> str:
    title = f"{improved.skill}: {improved.finding}"
    return f"{title}, by {count(len(improved.kept), 'edit')}" if improved.written else title


def _tone(improved: Improved) -> Tone:
    return "good" if improved.written else "open" if improved.finding == "incomplete" else "plain"


def _cautions(improved: Improved) -> list[str]:
    cautions = [_NOT_A_FORECAST] if improved.finding == "improved" else []
    if improved.written and not all(edit.mended for edit in improved.kept):
        cautions.append(_ONLY_WHAT_IS_TESTED)
    return cautions


def _facts(improved: Improved) -> list[tuple[str, str]]:
    search = (
        f"{improved.runs} of {count(improved.budget, 'run')}, on {count(improved.cases, 'case')}"
    )
    facts = [("Search", search)]
    if improved.drafts:
        parts = [f"{count(improved.edits_tried, 'edit')} tried"]
        parts += [f"{number} {why}" for why, number in improved.edits_dropped.items()]
        facts.append(("Drafts", f"{improved.drafts}: {', '.join(parts)}"))
    if (fresh := improved.confirmation) and fresh.delta is not None:
        scores = f"{fresh.a_score:.2f} -> {fresh.b_score:.2f} on the practice cases"
        facts.append(("Fresh runs", f"{scores}; {count(fresh.runs_per_case, 'run')} each"))
    if improved.kept:
        facts.append(("Size", f"{improved.bytes_before:,} -> {improved.bytes_after:,} bytes"))
    facts.append(("Calls", messages.describe_usage(improved.usage)))
    if improved.drafter_usage:
        facts.append(("Drafter's calls", messages.describe_usage(improved.drafter_usage)))
    return facts


def _show_edit(edit: KeptEdit) -> None:
    for sign, text, colour in (("-", edit.old, "red"), ("+", edit.new, "green")):
        for line in text.splitlines():
            say(f"{sign} {line}", colour)
    if edit.mended:
        say(f"    {_mends(edit.mended)}", "dim")
        if edit.mended.reason:
            say(f"    It had failed with: {brief(edit.mended.reason)}", "dim")


def _in_one_line(edit: KeptEdit) -> str:
    parts = [f"{edit.path}:"]
    if edit.old:
        parts.append(f"takes out “{brief(edit.old)}”")
    if edit.new:
        parts.append(f"adds “{brief(edit.new)}”")
    return f"{' '.join(parts)} {_mends(edit.mended) if edit.mended else 'No case needed it.'}"


def _mends(mended: MendedFailure) -> str:
    scores = f"{_scored(mended.without)} without, {_scored(mended.with_it)} with"
    return f"Mends case {mended.case} ({scores}): {brief(mended.requirement)}"


def _scored(scored: Scored) -> str:
    if scored.total == int(scored.total):
        return f"{scored.total:g}/{scored.runs}"
    return f"{HIGHEST * scored.total / scored.runs:.1f}"
