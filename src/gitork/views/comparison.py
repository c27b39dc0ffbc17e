"""A comparison on the terminal."""

from gitork.bakeoff.transcripts import Run, Transcript
from gitork.gate.compare import Compared, PreparedComparison
from gitork.text import count, one_line
from gitork.views.accounting import chosen_language
from gitork.views.changes import describe_backends, describe_cost
from gitork.views.records import COLOURS, dimension_cells, show_facts
from gitork.views.sheet import case_cells, comparison_sheet
from gitork.views.terminal import barred, say, styled, table

_MOST_CASES = 30


def describe_comparison(prepared: PreparedComparison) -> str:
    (a, b), panel = prepared.sides, prepared.panel
    judge = panel.judge.backend.label if panel.judge else None
    return (
        f"{prepared.skill.name}: {b.title} against {a.title} on "
        f"{count(len(prepared.practice.cases), 'practice case')}.\n"
        f"It needs {count(prepared.calls_due, 'call')}, with "
        f"{describe_backends(panel.runner.backend.label, judge)}."
        f"{describe_cost(prepared.calls_due, prepared.bake_off.cost_per_call)}"
    )


def show_comparison(compared: Compared, *, transcripts: bool) -> None:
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
    say()
    show_facts(sheet.facts)
    say()
    if compared.finding == "incomplete":
        say("Run the same command to continue; finished calls are kept.")
    elif not transcripts:
        say("To read the outputs, add --transcripts or --html FILE; no call is made twice.")


def _show_transcript(case: Transcript, compared: Compared) -> None:
    say(f"case {case.id}", "bold")
    say(barred(case.prompt or ""))
    for side, runs in ((f"A, {compared.a}", case.a), (f"B, {compared.b}", case.b)):
        for number, run in enumerate(runs, 1):
            _show_run(side + f", run {number}" * (len(runs) > 1), run)
    say()


def _show_run(title: str, run: Run) -> None:
    result = run.failure or "not run" if run.score is None else f"{run.score:.2f}"
    say(f"{title}: {result}", "cyan")
    if run.output is not None:
        say(barred(run.output))
    if run.triggered is not None:
        say("  the skill triggered" if run.triggered else "  the skill did not trigger")
    for call in run.tool_calls:
        say(f"  tool: {one_line(call)}", "dim")
    for path, text in run.files.items():
        say(f"  {'deleted' if text is None else 'wrote'} {one_line(path)}")
        if text:
            say(barred(text))
    for check in run.failed_checks:
        say(f"  failed check: {check}", "red")
    if run.reasoning:
        say(f"  judge: {' '.join(run.reasoning.split())}", "dim")
