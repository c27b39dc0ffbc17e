"""What every part of a search shares: the text, the budget, and the runs so far."""

from collections.abc import Callable, Iterable, Sequence
from random import Random
from typing import NamedTuple

from gitork.search.edits import Edit, EditedText, Files
from gitork.search.needs import (
    DraftsWanted,
    Failure,
    Graded,
    Mended,
    RunsWanted,
    Scored,
    Searching,
)

BATCH = 8  # runs at a time. It does not follow --jobs, so that a search resumes under any.

_MOST_EMPTY_DRAFTS = 12  # in a row
_MARKS_THAT_SHOULD_VARY = 100
_DRAFTS_THAT_SHOULD_MATTER = 3


class Probe(NamedTuple):
    """One case, with some edits on."""

    case: int
    on: frozenset[Edit]


class Observation(NamedTuple):
    """A probe that was run."""

    case: int
    on: frozenset[Edit]
    graded: Graded


class Experiment:
    """Makes runs and has edits drafted, within the budget, and remembers what came of them."""

    def __init__(
        self, files: Files, cases: int, budget: int, is_allowed: Callable[[Edit], bool]
    ) -> None:
        self.text, self.cases, self.budget = EditedText(files), cases, budget
        self.dice = Random(0)
        self.runs = self.drafts = 0
        self.edits: list[Edit] = []
        self.observations: list[Observation] = []
        self.failures: dict[tuple[int, str], Failure] = {}  # the latest of each requirement
        self.why_stopped = ""
        self._is_allowed = is_allowed
        self._empty_drafts = 0
        self._last_run = dict.fromkeys(self.dice.sample(range(cases), cases), 0)

    @property
    def runs_left(self) -> int:
        return 0 if self.why_stopped else self.budget - self.runs

    @property
    def scores_never_move(self) -> bool:
        return len({mark.score for each in self.observations for mark in each.graded.marks}) == 1

    def least_recent(self, count: int) -> list[int]:
        """The cases that have waited longest for a run, going round again if there are too few."""
        waiting = sorted(self._last_run, key=self._last_run.__getitem__)
        return [waiting[at % self.cases] for at in range(count)]

    def runs_since(self, case: int) -> int | None:
        return self.runs - last if (last := self._last_run[case]) else None

    def run(self, probes: Sequence[Probe]) -> Searching[list[Observation]]:
        """As many of them as the budget allows. One that could not be graded still counts."""
        probes = [Probe(case, self.text.compatible(on)) for case, on in probes[: self.runs_left]]
        if not probes:
            return []
        results = yield RunsWanted([(case, self.text.files(on)) for case, on in probes])
        if len(results) < len(probes):
            self.budget = self.runs + len(results)
        made = []
        for (case, on), graded in zip(probes, results, strict=False):
            self.runs += 1
            self._last_run[case] = self.runs
            if graded:
                made.append(Observation(case, on, graded))
                self.failures |= {(case, each.requirement): each for each in failures_in(made[-1])}
        self.observations += made
        self._stop_if_scores_never_move()
        return made

    def draft(
        self, on: frozenset[Edit], failures: list[list[Failure]], in_play: Iterable[Edit]
    ) -> Searching[list[list[Edit]]]:
        """The edits of a draft for each list of failures, less any twins of those in play."""
        drafts, known = [], {edit.wording for edit in in_play}
        for revised in (yield DraftsWanted(self.text.files(on), failures)):
            offered = {edit.wording: edit for edit in self.text.edits_towards(revised, on)}
            edits = [
                e for wording, e in offered.items() if wording not in known and self._is_allowed(e)
            ]
            is_usable = edits or known.intersection(offered)
            known.update(edit.wording for edit in edits)
            drafts.append(edits)
            self.edits += edits
            self.drafts += 1
            self._empty_drafts = 0 if is_usable else self._empty_drafts + 1
        if self._empty_drafts >= _MOST_EMPTY_DRAFTS:
            self.why_stopped = f"The last {self._empty_drafts} drafts had no usable edit."
        return drafts

    def mended_by(self, edit: Edit, among: Iterable[tuple[int, str]]) -> Mended | None:
        """The one of these failures that did most clearly better with the edit, if any did."""
        best, clearest = None, 0.0
        for key in among:
            without, with_it = (self._scored(*key, edit, is_on) for is_on in (False, True))
            if without.runs and with_it.runs and key in self.failures:
                rise = with_it.total / with_it.runs - without.total / without.runs
                if (clarity := rise / (1 / with_it.runs + 1 / without.runs) ** 0.5) > clearest:
                    best, clearest = Mended(self.failures[key], without, with_it), clarity
        return best

    def _scored(self, case: int, requirement: str, edit: Edit, is_on: bool) -> Scored:
        scores = [
            mark.score
            for each in self.observations
            if each.case == case and (edit in each.on) == is_on
            for mark in each.graded.marks
            if mark.requirement == requirement
        ]
        return Scored(sum(scores), len(scores))

    def _stop_if_scores_never_move(self) -> None:
        marks = sum(len(each.graded.marks) for each in self.observations)
        is_due = marks >= _MARKS_THAT_SHOULD_VARY
        if is_due and self.drafts >= _DRAFTS_THAT_SHOULD_MATTER and self.scores_never_move:
            self.why_stopped = (
                "Every run got the same score, whatever the edit. Check the judge and the cases."
            )


def failures_in(observation: Observation) -> list[Failure]:
    case, _, graded = observation
    return [
        Failure(case, mark.requirement, mark.reason, graded.output)
        for mark in graded.marks
        if mark.score < 1
    ]
