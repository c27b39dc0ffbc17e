"""What can be said of a skill's cases without calling a model."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from gitork.authoring.likeness import Lookalikes, case_shown_by, request_of
from gitork.cases.case import Case
from gitork.cases.case_set import CaseSet
from gitork.cases.leaks import find_leak
from gitork.gate.on_disk import SkillOnDisk
from gitork.rule.power import ASSUMED_NOISE, detectable_gain


@dataclass(frozen=True)
class Review:
    """The size of a skill's cases, the gain that they can detect, and what is wrong with them."""

    skill: str
    sealed: bool
    holdout_n: int
    practice_n: int
    model_written: int  # of the holdout
    margin: float
    noise: float
    detectable_gain: float
    cases_to_fix: int  # from 0 to 10, with no noise
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def review(on_disk: SkillOnDisk, holdout: CaseSet) -> Review:
    """Checks a skill's holdout and practice cases.

    Cases are named by their ids, so that the result can be shown to whoever edits the skill.
    """
    held = sorted(holdout.cases, key=lambda case: case.line)
    listed = on_disk.practice_list()
    practice, errors = listed.read() if listed else (None, [])
    practised = practice.cases if practice else []
    shown = filter(None, map(case_shown_by, listed.items)) if listed and errors else practised
    sealed = {case.id for case in held} if holdout.seal.open else set()
    cases = held + [case for case in shown if case.id not in sealed]  # no copy repeats itself
    result = Review(
        skill=on_disk.skill.name,
        sealed=on_disk.is_seal_intact,
        holdout_n=len(held),
        practice_n=len(practised),
        model_written=sum(bool(case.drafted_by) for case in held),
        margin=holdout.seal.margin,
        noise=ASSUMED_NOISE,
        detectable_gain=detectable_gain(len(held), ASSUMED_NOISE, holdout.policy),
        cases_to_fix=max(math.ceil(round(holdout.seal.margin * len(held) / 10, 9)), 1),
        warnings=[f"`compare` skips {error.message}" for error in errors],
    )

    def named(position: int) -> str:
        return f"{'holdout' if position < len(held) else 'practice'} case {cases[position].id}"

    is_open = holdout.seal.open
    for later, earlier, same in _repeats(cases):
        is_in_one_set = (later < len(held)) == (earlier < len(held))
        if is_in_one_set and _go_differently(cases[later], cases[earlier]):
            continue
        how = "the same" if same else "nearly the same"
        findings = (
            result.problems if same and earlier < len(held) and not is_open else result.warnings
        )
        findings.append(f"{named(later)} asks {how} as {named(earlier)}")
    if len(kinds := {case.should_trigger for case in held} - {None}) == 1:
        winner = "always" if True in kinds else "never"
        result.warnings.append(
            f"the trigger cases are of one kind, so a description that {winner} triggers will win"
        )
    if leak := find_leak(holdout, on_disk.exported().files):
        result.warnings.append(f"{leak.path} holds a long passage of holdout case {leak.case_id}")
    return result


def _go_differently(case: Case, other: Case) -> bool:
    """One prompt makes several tests, if the user or the tools answer differently."""
    return (case.script, case.mock_tools) != (other.script, other.mock_tools)


def _repeats(cases: list[Case]) -> Iterator[tuple[int, int, bool]]:
    """Each case that repeats another, the first such other, and whether it does so exactly."""
    lookalikes = Lookalikes()
    requests: dict[str, int] = {}
    for position, case in enumerate(cases):
        if (first := requests.setdefault(request_of(case), position)) != position:
            yield position, first, True
        elif (near := next(lookalikes.like(case), None)) is not None:
            yield position, near, False
        lookalikes.add(case)
