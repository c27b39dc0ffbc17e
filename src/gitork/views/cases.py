"""What became of imported or drafted cases, and what a check of a skill's cases found."""

from pathlib import Path

from gitork.authoring.calibration import Calibration, Calibrator
from gitork.authoring.candidate import Candidate
from gitork.authoring.drafting import CaseDrafting
from gitork.authoring.filed import Filed
from gitork.authoring.review import Review
from gitork.ledger.messages import describe_usage
from gitork.ledger.records import HIGHEST
from gitork.rule.power import POWER
from gitork.text import count, one_line, shell_word, some
from gitork.views.accounting import accounting_line
from gitork.views.changes import describe_backends, describe_cost
from gitork.views.records import show_facts
from gitork.views.terminal import barred, command, say

_MOST_FINDINGS = 20
_YES_OR_NO = {True: "yes", False: "no", None: "unknown"}


def show_filed(filed: Filed, called: str, *, saved: bool) -> None:
    """`called` is the skill as the user gave it. Its name alone may fit another skill too."""
    if filed.holdout:
        say(f"{filed.holdout_path}: {count(len(filed.holdout), 'case')} added")
    if filed.practice:
        how = "kept" if filed.split else "added"
        say(f"{filed.practice_path}: {count(len(filed.practice), 'case')} {how}")
    for what, ids in filed.not_carried.items():
        where = f"in {count(len(ids), 'case')} ({some(ids, 3)})"
        say(one_line(f"not carried over: {what}, {where}"), "yellow")
    if filed.without_template:
        say(
            f"no prompt template, in {count(len(filed.without_template), 'case')}: each asks with "
            "its one variable. If a promptfoo configuration has the template, import that instead.",
            "yellow",
        )
    for line in _left_out(filed):
        say(f"left out: {one_line(line)}", "yellow")
    notes = {
        "ids that were taken, renamed": filed.renamed,
        "copied into the skill": filed.copied,
        "with mock tools, which need the extra gitork[mcp]": [
            case.id for case in (*filed.holdout, *filed.practice) if case.mock_tools
        ],
        "kept, though grading ignores them": sorted(filed.ungraded_keys),
    }
    for label, items in notes.items():
        if items:
            say(one_line(f"{label}: {some(items, 6)}"))
    say(accounting_line(filed.tally))
    name = shell_word(called)
    if not saved:
        say("Nothing was written.")
    elif filed.holdout:
        drafted = any(case.drafted_by for case in filed.holdout)
        lead = "Read and correct them, then: " if drafted else "Next: "
        command(f"git ork seal {name}", lead)
    elif filed.practice:
        if filed.sealed:
            say("The sealed holdout is as it was; --holdout SHARE adds to it.")
        command(f"git ork compare {name}", "Edit the skill, then: ")


def _left_out(filed: Filed) -> list[str]:
    """A line for each reason in each file, which names every case: `tests.csv:4, 9: why`."""
    lines: dict[tuple[Path, str], list[int | None]] = {}
    for candidate, why in filed.reasons:
        lines.setdefault((candidate.file, why), []).append(candidate.line)
    said = []
    for (file, why), numbers in lines.items():
        distinct = [str(number) for number in dict.fromkeys(numbers) if number]
        where = f"{file}:{', '.join(distinct)}" if distinct else str(file)
        if len(numbers) > max(len(distinct), 1):
            where += f" ({count(len(numbers), 'case')})"
        said.append(f"{where}: {why}")
    return said


def describe_drafting(drafting: CaseDrafting) -> str:
    return (
        "This sends the skill's instructions and the prompts of its practice cases.\n"
        f"It needs about {count(drafting.planned_calls, 'call')} to "
        f"{drafting.drafter.backend.label}."
    )


def describe_draft(draft: Candidate, position: int, total: int) -> str:
    fields = draft.fields
    heading = f"\n{position} of {total}: {fields['id']}"
    return "\n".join([heading, barred(fields["prompt"]), *(f"  must: {m}" for m in fields["must"])])


def describe_calibration(calibrator: Calibrator) -> str:
    planned = calibrator.result
    return (
        f"Calibrating {planned.champion}, with {describe_backends(planned.runner, planned.judge)}."
        f"\nIt needs up to {count(calibrator.most_calls, 'call')}."
        f"{describe_cost(calibrator.most_calls, calibrator.cost_per_call)}"
    )


def show_review(review: Review, calibration: Calibration | None) -> None:
    held = count(review.holdout_n, "holdout case") + ("" if review.sealed else " (not sealed)")
    say(f"{review.skill}: {held}, {count(review.practice_n, 'practice case')}", "bold")
    say()
    noise, gain, source = review.noise, review.detectable_gain, "assumed; --calibrate measures it"
    if calibration and calibration.noise is not None and calibration.detectable_gain is not None:
        noise, gain, source = calibration.noise, calibration.detectable_gain, "measured"
    facts = [
        (
            "Margin",
            f"{review.margin:g}, or {count(review.cases_to_fix, 'case')} going from 0 to 10",
        ),
        ("Noise", f"{noise:.1f} points from run to run ({source})"),
        ("Detects", f"a gain of {gain:.1f} points, {POWER:.0%} of the time on a first try"),
    ]
    if review.model_written:
        facts.append(("Drafted", f"{review.model_written} of the holdout's cases, by a model"))
    show_facts(facts + (_calibration_facts(calibration) if calibration else []))
    say()
    problems = review.problems + (calibration.problems if calibration else [])
    for label, findings, style in (("problem", problems, "red"), ("warning", review.warnings, "")):
        for finding in findings[:_MOST_FINDINGS]:
            say(f"{label}: {one_line(finding)}", style)
        if len(findings) > _MOST_FINDINGS:
            say(f"and {len(findings) - _MOST_FINDINGS} more, which --json lists")
    if calibration and calibration.unfinished:
        say(f"The calibration is incomplete. {calibration.unfinished}", "yellow")
    say(f"{count(len(problems), 'problem')}, {count(len(review.warnings), 'warning')}")


def _calibration_facts(found: Calibration) -> list[tuple[str, str]]:
    facts = []
    if found.champion_score is not None:
        scores = f"{found.champion_score:.2f}, and {found.repeat_score:.2f} when run again"
        facts.append(("Champion", f"{found.champion} scores {scores}"))
    if found.no_skill_score is not None and found.champion_score is not None:
        spread = found.no_skill_uncertainty
        worth = f"{found.champion_score - found.no_skill_score:+.2f}"
        worth += "" if spread is None else f" ± {spread:.2f} (95%)"
        facts.append(("No skill", f"scores {found.no_skill_score:.2f}; the skill adds {worth}"))
    elif not found.unfinished:
        facts.append(("No skill", "cannot be run: the runner's command fails without the skill"))
    if found.decoy_score is not None:
        told = f"{found.judge} tells good from bad: {_YES_OR_NO[found.judge_tells_apart]}"
        scores = f"{found.judged_score:.2f} for the champion, {found.decoy_score:.2f} for nonsense"
        facts.append(("Judge", f"{told} ({scores})"))
    elif not found.judge:
        facts.append(("Judge", "none is needed, since the cases have only checks"))
    if found.met_with_no_skill:
        facts.append(("Too easy", f"met with no skill: {_numbered(found.met_with_no_skill)}"))
    if found.never_met:
        facts.append(("Never met", f"in any run: {_numbered(found.never_met)}"))
    if found.room is not None:
        room = f"{_YES_OR_NO[found.has_room]} ({found.room:.2f} points below {HIGHEST})"
        facts.append(("Room", f"to improve: {room}"))
    return [*facts, ("Calls", describe_usage(found.usage))]


def _numbered(requirements: dict[str, list[int]]) -> str:
    named = [f"{case} #{number}" for case, numbers in requirements.items() for number in numbers]
    return f"{count(len(named), 'requirement')} ({some(named)})"
