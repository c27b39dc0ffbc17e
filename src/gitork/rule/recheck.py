"""The rule of a recheck: has the champion fallen from its baseline, and is it still needed?

A baseline's runs cannot be made again. So the test takes them as they are, however few, and a
recheck that is to be the next baseline makes enough runs to be a good one.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from gitork.ledger.records import HIGHEST, LOWEST, CaseScores, Trend
from gitork.rule.needs import Deliberation, Need, RunKind
from gitork.rule.noise import Pair, p_value, variance
from gitork.rule.scores import ROUNDING, Policy

RULE_VERSION = 2

ALARM_BUDGET = 0.05  # the chance of any false alarm in one command
# Runs a case, and the share of the budget. The first looks have none, so a suspect is run again.
# The last has the most, since the others only save calls.
LOOKS = ((1, 0), (2, 0), *((runs, 0.04) for runs in (3, 5, 8, 12, 16, 24)), (32, 0.76))
MOST_RUNS = LOOKS[-1][0]
FEWEST_BASELINE_RUNS = 3
LIFT_LOOKS = (1, 2, 3, 5)

_SURE_FALL = 1.0  # beyond the margin. The runs are enough to find a fall this large.
_ERRORS_TO_RULE_OUT = 2.3  # standard errors, between the fresh scores and such a fall
_ERRORS_IN_A_FALL = 4  # the same for a new baseline
_ERRORS_TO_BE_STEADY = 1.65  # the same for a verdict's scores and the fresh ones together
_BASELINE_ERROR = 0.18  # the standard error of its score
# Scores that won are lucky more often than others. If the edit had this chance to win, or more,
# a budget that is smaller by this factor makes up for it.
_CHANCE_OF_A_WIN = 0.05
_CLEARLY_LOWER = 0.01
_CLEAR_LIFT = 0.025
# With so many times the baseline's runs, more would not bring down a p-value that is above this.
_HOPELESS_RATIO, _HOPELESS_P = 8, 0.03
_HOPELESS_LIFT_RUNS, _HOPELESS_LIFT_P = 3, 0.25  # the same for the lift, in runs a case

Scores = Mapping[str, Sequence[float]]  # each case's score in every run, by its id


class Baseline(NamedTuple):
    """The earlier scores that a champion is held to."""

    scores: Scores
    is_recheck: bool = False  # otherwise a verdict, which may have only one run a case
    is_on_these_models: bool = False
    may_be_lucky: bool = False  # as a winner's scores are
    has_fallen: bool = False  # the latest recheck found the champion below it


@dataclass(frozen=True)
class RecheckRuling:
    """How the champion stands to its baseline, and on which scores. A `Recheck` records it."""

    trend: Trend
    scores: Scores
    is_baseline: bool
    p_value: float | None = None
    p_needed: float | None = None


class Lift(NamedTuple):
    """Whether the champion clearly beats no skill, and the runs that tell."""

    is_clear: bool
    cases: list[CaseScores]  # no skill is the challenger


def weigh_lift(cases: Sequence[int], policy: Policy) -> Deliberation[Lift]:
    """Runs both sides until the champion's lead is clear, or more runs would not make it so."""
    for runs in LIFT_LOOKS:
        scored = yield Need(cases, RunKind.ANY_AGE, runs)
        p = _p_value([(policy.combine(c.challenger), policy.combine(c.champion)) for c in scored])
        if p <= _CLEAR_LIFT or (runs >= _HOPELESS_LIFT_RUNS and p > _HOPELESS_LIFT_P):
            break
    return Lift(p <= _CLEAR_LIFT, scored)


def deliberate(
    total: int, policy: Policy, baseline: Baseline | None, among: int, runs_made: int = 1
) -> Deliberation[RecheckRuling]:
    """Runs the champion until it is clear how it stands to the baseline.

    `among` is how many rechecks share the budget: all in the command that may have a baseline.
    """
    budget, sure_fall = ALARM_BUDGET / among, policy.margin + _SURE_FALL
    if baseline and baseline.may_be_lucky:
        budget *= _CHANCE_OF_A_WIN
    for runs, share in LOOKS:
        if runs < runs_made:
            continue
        scored = yield Need(range(total), RunKind.CHAMPION, runs)
        scores = {case.id: policy.combine(case.champion) for case in scored}
        if baseline:
            ruling = _look(baseline, scores, policy.margin, budget * share)
        else:
            ruling = RecheckRuling(Trend.FIRST, scores, is_baseline=True)
        if ruling and (
            not ruling.is_baseline or runs == MOST_RUNS or _is_a_good_baseline(scores, sure_fall)
        ):
            return ruling
    raise AssertionError("the last look always rules")


def pooled(oldest_first: Sequence[Baseline], margin: float) -> Baseline:
    """Several verdicts' runs as one baseline, up to any that may have come after a fall."""
    first, *later = oldest_first
    parts, is_chosen = [first], False
    for each in later:
        scores = _joined(parts)
        if each.scores.keys() != scores.keys() or _runs_in(scores) >= MOST_RUNS:
            continue
        if is_chosen := _is_clearly_lower(scores, each.scores, margin):
            break  # leaving out low runs is a kind of luck for the others
        parts.append(each)
    may_be_lucky = is_chosen or any(each.may_be_lucky for each in parts)
    return first._replace(scores=_joined(parts), may_be_lucky=may_be_lucky)


def shared_cases(earlier: Scores, scores: Scores) -> list[Pair]:
    return [(earlier[case], runs) for case, runs in scores.items() if case in earlier]


def change_in(pairs: Sequence[Pair]) -> float:
    return fmean(fmean(new) - fmean(old) for old, new in pairs)


def _joined(parts: Sequence[Baseline]) -> Scores:
    return {case: [run for each in parts for run in each.scores[case]] for case in parts[0].scores}


def _runs_in(scores: Scores) -> int:
    return min(map(len, scores.values()))


def _is_clearly_lower(earlier: Scores, later: Scores, margin: float) -> bool:
    pairs = shared_cases(earlier, later)
    is_lower = change_in(pairs) <= ROUNDING - margin
    return is_lower and _p_value([(new, old) for old, new in pairs]) <= _CLEARLY_LOWER


def _look(baseline: Baseline, scores: Scores, margin: float, needed: float) -> RecheckRuling | None:
    """Rules on a finished pass, or asks for more runs with None."""
    pairs = shared_cases(baseline.scores, scores)
    change, runs = change_in(pairs), len(pairs[0][1])
    # A baseline that followed every recheck would hide a slow slide. So a good one stays.
    stays = baseline.is_recheck and baseline.is_on_these_models and len(pairs) == len(scores)
    is_known = baseline.is_recheck or _rules_out_a_fall(pairs, margin + _SURE_FALL)
    steady = RecheckRuling(Trend.STEADY if is_known else Trend.UNCLEAR, scores, not stays)
    if abs(change) <= ROUNDING or abs(change) < margin - ROUNDING:
        is_open = runs < MOST_RUNS and _could_hide_a_fall(pairs, margin + _SURE_FALL)
        return None if is_open else steady
    if not needed:
        return None
    is_lower = change < 0
    if is_lower and baseline.has_fallen:
        return RecheckRuling(Trend.FELL, scores, is_baseline=False)  # that was shown before
    p = _p_value([(new, old) for old, new in pairs] if is_lower else pairs)
    if p <= needed:
        return RecheckRuling(
            Trend.FELL if is_lower else Trend.ROSE, scores, not is_lower, p, needed
        )
    if runs < MOST_RUNS and (runs < _HOPELESS_RATIO * len(pairs[0][0]) or p <= _HOPELESS_P):
        return None
    return (
        RecheckRuling(Trend.UNCLEAR, scores, not baseline.is_recheck, p, needed)
        if is_lower
        else steady
    )


def _could_hide_a_fall(pairs: Sequence[Pair], fall: float) -> bool:
    """Whether the fresh runs are too few to rule out a fall of this size."""
    groups = [runs for pair in pairs for runs in pair]
    noise = _noise(groups) + _noise_of_a_fall(groups, fall)
    error = math.sqrt(noise / sum(len(new) for _, new in pairs))
    return change_in(pairs) - _ERRORS_TO_RULE_OUT * error < -fall


def _rules_out_a_fall(pairs: Sequence[Pair], fall: float) -> bool:
    """Whether the earlier runs, too, are enough to say that there was no fall of this size."""
    old, new = (sum(map(len, side)) for side in zip(*pairs, strict=True))
    error = math.sqrt(_noise([runs for pair in pairs for runs in pair]) * (1 / old + 1 / new))
    return change_in(pairs) - _ERRORS_TO_BE_STEADY * error > -fall


def _is_a_good_baseline(scores: Scores, fall: float) -> bool:
    """Whether these runs are enough for a later fall of this size to show against them."""
    cases = list(scores.values())
    runs = sum(map(len, cases))
    return (
        len(cases[0]) >= FEWEST_BASELINE_RUNS
        and math.sqrt(_noise(cases) / runs) <= _BASELINE_ERROR
        and math.sqrt(_noise_of_a_fall(cases, fall) / runs) <= fall / _ERRORS_IN_A_FALL
    )


def _noise(groups: Sequence[Sequence[float]]) -> float:
    """The variance from run to run, pooled over groups of runs. 0 if none has two."""
    squares = sum(variance(runs) * (len(runs) - 1) for runs in groups if len(runs) > 1)
    return squares / max(sum(len(runs) - 1 for runs in groups), 1)


def _noise_of_a_fall(groups: Sequence[Sequence[float]], fall: float) -> float:
    """The variance that a fall would bring. With pass or fail, it means failing now and then."""
    seen = {score for runs in groups for score in _in_tenths(runs)}
    step = min(b - a for a, b in pairwise(sorted({LOWEST, HIGHEST, *seen})))
    return max(fall * (step - fall), 0)


def _p_value(pairs: Sequence[Pair]) -> float:
    """On scores in tenths. Dozens of finer ones can be dealt in too many ways to count."""
    return p_value([(_in_tenths(first), _in_tenths(second)) for first, second in pairs])


def _in_tenths(scores: Sequence[float]) -> list[float]:
    return [round(score, 1) for score in scores]
