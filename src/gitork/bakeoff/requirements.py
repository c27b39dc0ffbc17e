"""How each requirement fared, over the runs of both sides."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from gitork.bakeoff.transcripts import Run, Transcript


@dataclass(frozen=True)
class Requirement:
    """One `must` of one case, and in how many runs each side met it."""

    case: str
    number: int  # from 1
    text: str | None  # None where the case's text is not shown
    runs: int  # on each side
    a_met: int
    b_met: int
    a_why: str  # the judge's reason in the first run that missed it
    b_why: str


def requirements_of(cases: Iterable[Transcript]) -> Iterator[Requirement]:
    """Of the cases that were graded on both sides by a judge that answers each requirement."""
    for case in cases:
        for index in range(min(len(run.met) for run in case.a + case.b) if case.means else 0):
            yield Requirement(
                case=case.id,
                number=index + 1,
                text=case.must[index] if case.must else None,
                runs=len(case.a),
                a_met=sum(run.met[index] for run in case.a),
                b_met=sum(run.met[index] for run in case.b),
                a_why=_why_missed(case.a, index),
                b_why=_why_missed(case.b, index),
            )


def unmet_requirements(cases: Iterable[Transcript]) -> list[Requirement]:
    """Those that either side missed. First what B misses most; among those, what it broke."""
    unmet = [each for each in requirements_of(cases) if min(each.a_met, each.b_met) < each.runs]
    return sorted(unmet, key=lambda each: (each.b_met, -each.a_met))


def _why_missed(runs: list[Run], index: int) -> str:
    missed = (run for run in runs if not run.met[index])
    return next((run.failure or (run.why[index] if run.why else "") for run in missed), "")
