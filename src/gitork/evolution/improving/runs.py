"""Making the runs that the search asks for, and reading each as marks."""

import asyncio
import math
from collections import Counter
from collections.abc import Iterator
from statistics import fmean

from gitork.backends.protocol import CallFailed
from gitork.bakeoff.calls import Halted
from gitork.bakeoff.conditions import Conditions, Side
from gitork.bakeoff.pool import Calls, Work
from gitork.bakeoff.transcripts import Run, describe_check
from gitork.bakeoff.trials import Trial, TrialResult, TrialRunner
from gitork.cases.case import Case
from gitork.cases.checks import DIMENSION as CHECKS
from gitork.cases.rubric import TRIGGER
from gitork.evolution.improving.material import Material
from gitork.gate.compare import described_run
from gitork.ledger.records import HIGHEST
from gitork.search.needs import Graded, Mark, RunsWanted
from gitork.text import one_line

SHOULD_TRIGGER = "The skill's description gets it chosen for this request."
SHOULD_NOT_TRIGGER = "The skill's description does not get it chosen for this request."

_SEARCH = "search"  # its sides' variant, which keeps their runs apart from any other's
_MOST_FAILED_RUNS = 6  # past this, and a share of them all, something is plainly broken
_SHARE_THAT_MAY_FAIL = 0.25


class SearchRuns:
    """Runs any text of the skill on any practice case. The nth such run is cached as the nth."""

    def __init__(self, conditions: Conditions, material: Material) -> None:
        self._conditions, self._material, self.caller = conditions, material, conditions.caller
        self._repeats = Counter[tuple[str, int]]()
        self.made = 0
        self.failures: list[str] = []

    def make(self, wanted: RunsWanted) -> Work[list[Graded | None]]:
        """Raises Halted if it could not make them all."""
        sides: dict[str, Side] = {}
        trials = []
        for position, files in wanted.runs:
            content = self._material.content_with(files)
            if content.id not in sides:
                context = self._material.context
                sides[content.id] = self._conditions.side("a draft", content, _SEARCH, context)
            trials.append(Trial(position, self._repeats[content.id, position], sides[content.id]))
            self._repeats[content.id, position] += 1
        self.made += len(trials)
        results: list[TrialResult | None] = yield Calls(
            self.caller, lambda _: self._score_all(trials), math.inf
        )
        if self.caller.halt_reason:
            raise Halted
        return [
            self._graded(trial, result) if result else None
            for trial, result in zip(trials, results, strict=True)
        ]

    async def _score_all(self, trials: list[Trial]) -> list[TrialResult | None]:
        try:
            async with asyncio.TaskGroup() as group:
                tasks = [group.create_task(self._score(trial)) for trial in trials]
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        return [task.result() for task in tasks]

    async def _score(self, trial: Trial) -> TrialResult | None:
        # Blaming a failed run on the skill would take a run of another side, beyond the budget.
        runner = TrialRunner(self._conditions, (trial.side, trial.side), scores_own_failures=False)
        try:
            return await runner.score(trial)
        except CallFailed as error:
            self.failures.append(one_line(f"{runner.case_of(trial).id}: {error}"))
            if len(self.failures) >= max(_MOST_FAILED_RUNS, _SHARE_THAT_MAY_FAIL * self.made):
                self.caller.give_up("Too many calls failed.")
        except Halted:
            pass
        return None

    def _graded(self, trial: Trial, result: TrialResult) -> Graded:
        run, case_set = described_run(self._conditions, trial, result), self._conditions.case_set
        marks = _marks(case_set.cases[trial.position], run, case_set.rubric.share_dimension)
        written = (f"{path}:\n{text}" for path, text in run.files.items() if text)
        output = "\n\n".join([run.output or "", *written]).strip()
        return Graded(
            (run.score or 0) / HIGHEST, list({m.requirement: m for m in marks}.values()), output
        )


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
