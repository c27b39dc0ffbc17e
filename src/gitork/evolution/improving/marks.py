"""A run as the search sees it: a mark for each thing that its case is graded by."""

from collections.abc import Iterator
from statistics import fmean

from gitork.bakeoff.transcripts import Run, describe_check
from gitork.cases.case import Case
from gitork.cases.checks import DIMENSION as CHECKS
from gitork.cases.rubric import TRIGGER
from gitork.ledger.records import HIGHEST
from gitork.search.needs import Graded, Mark

SHOULD_TRIGGER = "The skill's description gets it chosen for this request."
SHOULD_NOT_TRIGGER = "The skill's description does not get it chosen for this request."


def graded_as(run: Run, case: Case, share_dimension: str) -> Graded:
    marks = {mark.requirement: mark for mark in _marks(case, run, share_dimension)}
    written = (f"{path}:\n{text}" for path, text in run.files.items() if text)
    output = "\n\n".join([run.output or "", *written]).strip()
    return Graded((run.score or 0) / HIGHEST, list(marks.values()), output)


def _marks(case: Case, run: Run, share_dimension: str) -> Iterator[Mark]:
    """One for each requirement, check and trigger, and one for whatever else the judge scores."""
    for number, met in enumerate(run.met):
        why = run.why[number] if run.why else ""
        yield Mark(_numbered(case, number), float(met), why or run.reasoning)
    for check in case.checks:
        name = describe_check(check)
        # Where only some of several commands failed, they are all named on one line.
        is_among = check.type == "command" and any(name in each for each in run.failed_checks)
        yield Mark(f"The check: {name}", float(not (is_among or name in run.failed_checks)))
    if TRIGGER in run.scores:
        why = f"{run.chosen_instead} was chosen instead." if run.chosen_instead else ""
        wanted = SHOULD_TRIGGER if case.should_trigger else SHOULD_NOT_TRIGGER
        yield Mark(wanted, run.scores[TRIGGER] / HIGHEST, why)
    counted = (CHECKS, TRIGGER, share_dimension) if run.met else (CHECKS, TRIGGER)
    if judged := {name: score for name, score in run.scores.items() if name not in counted}:
        wanted = f"A full score for {', '.join(judged)}."
        if not run.met:
            wanted = "\n".join([wanted, *case.must])
        if case.expected_output:
            wanted += f"\nA good output: {case.expected_output}"
        yield Mark(wanted, fmean(judged.values()) / HIGHEST, run.reasoning)


def _numbered(case: Case, number: int) -> str:
    """A requirement's text, which tells it from the others unless one has the same."""
    text = case.must[number]
    return text if case.must.count(text) == 1 else f"{text} ({number + 1})"
