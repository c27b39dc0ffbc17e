"""A comparison on the terminal."""

from gitork.bakeoff.requirements import Requirement
from gitork.bakeoff.transcripts import Run, Said, Transcript
from gitork.gate.compare import Compared, ComparisonPlan
from gitork.text import count, one_line
from gitork.translation import chosen_language
from gitork.views.changes import describe_backends, describe_cost
from gitork.views.records import COLOURS, dimension_cells, show_facts
from gitork.views.sheet import case_cells, comparison_sheet, requirement_cells
from gitork.views.terminal import barred, say, styled, table

_MOST_CASES = 30
_MOST_REQUIREMENTS = 10


def describe_comparison(plan: ComparisonPlan) -> str:
    return (
        f"{plan.skill}: {plan.b} against {plan.a} on {count(plan.cases, 'practice case')}.\n"
        f"It needs {count(plan.calls, 'call')}, with {describe_backends(plan.runner, plan.judge)}."
        f"{describe_cost(plan.calls, plan.cost_per_call)}"
    )


def show_comparison(compared: Compared, *, transcripts: bool, fresh: bool) -> None:
    sheet = comparison_sheet(compared, chosen_language())
    for case in sheet.cases if transcripts else ():
        _show_transcript(case, compared)
    say(sheet.title, f"bold {COLOURS[sheet.tone]}")
    say(sheet.reason)
    say()
    rows = [
        [styled(cell, "red" if (case.gain or 0) < 0 else "") for cell in case_cells(case)]
        for case in sheet.worst_first[:_MOST_CASES]
    ]
    table(["case", "A", "B", "gain"], rows, numeric=(1, 2, 3))
    if more := len(sheet.cases) - len(rows):
        say(f"and {count(more, 'more case')}")
    if len(sheet.dimensions) > 1:
        say()
        table(["dimension", "A", "B", "gain"], dimension_cells(sheet.dimensions), (1, 2, 3))
    _show_unmet(sheet.unmet)
    say()
    show_facts(sheet.facts)
    say()
    if compared.needs_mending:
        say("Mend what stopped it, or it will stop in the same way again.")
        return
    if compared.finding == "incomplete":
        again = "it without --fresh" if fresh else "the same command"
        say(f"Run {again} to continue; finished calls are kept.")
        return
    if compared.old_runs:
        say("If the model has changed since those old runs, add --fresh.")
    if not transcripts:
        add = "replace --fresh by" if fresh else "add"
        say(f"To read the outputs, {add} --transcripts or --html FILE; no call is made twice.")


def _show_unmet(unmet: list[Requirement]) -> None:
    if not unmet:
        return
    say()
    say("Requirements that were missed, worst first:")
    for requirement in unmet[:_MOST_REQUIREMENTS]:
        case, title, a, b, why = requirement_cells(requirement)
        style = "red" if requirement.b_met < requirement.runs else "green"
        say(f"  A {a}  B {b}  {case}: {title}", style)
        if why:
            say(f"    {'B' if requirement.b_met < requirement.runs else 'A'}: {why}", "dim")
    if more := len(unmet[_MOST_REQUIREMENTS:]):
        say(f"  and {more} more, which --html FILE and --json list")


def _show_transcript(case: Transcript, compared: Compared) -> None:
    say(f"case {case.id}", "bold")
    _show_conversation(case.earlier_messages, before="prompt")
    say(barred(case.prompt or ""))
    for side, runs in ((f"A, {compared.a}", case.a), (f"B, {compared.b}", case.b)):
        for number, run in enumerate(runs, 1):
            _show_run(f"{side}, run {number}" if len(runs) > 1 else side, run, case.must)
    say()


def _show_conversation(conversation: list[Said], *, before: str) -> None:
    for said in conversation:
        say(f"  {said.role}:", "dim")
        say(barred(said.content))
    if conversation:
        say(f"  {before}:", "dim")


def _show_run(title: str, run: Run, must: tuple[str, ...]) -> None:
    score = None if run.score is None else f"{run.score:.2f}"
    say(f"{title}: {', '.join(filter(None, [score, run.failure])) or 'not run'}", "cyan")
    _show_conversation(run.conversation, before="last reply")
    if run.output is not None:
        say(barred(run.output))
    if run.triggered is not None:
        say("  the skill triggered" if run.triggered else "  the skill did not trigger")
    if run.chosen_instead:
        say(f"  {run.chosen_instead} was chosen instead")
    for call in run.tool_calls:
        say(f"  tool: {one_line(call)}", "dim")
    for path, text in run.files.items():
        say(f"  {'deleted' if text is None else 'wrote'} {one_line(path)}")
        if text:
            say(barred(text))
    for message in run.commits:
        say("  committed")
        say(barred(message))
    for check in run.failed_checks:
        say(f"  failed check: {check}", "red")
    for text, met, why in zip(must, run.met, run.why, strict=False):
        line = f"{'met' if met else 'missed'}: {text}" + (f" ({why})" if why else "")
        say(f"  {one_line(line)}", "dim" if met else "red")
    if run.reasoning:
        say(f"  judge: {' '.join(run.reasoning.split())}", "dim")
