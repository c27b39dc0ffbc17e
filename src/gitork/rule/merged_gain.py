"""Whether an edit keeps the gain of a win that it was never run against.

While a pin lags, the next edit meets the old champion, as the merged win did. So the two gains can
be compared case by case, even if the model has changed in between.
"""

import math
from collections.abc import Sequence
from statistics import fmean

from gitork.ledger.records import CaseScores
from gitork.rule.noise import variance
from gitork.rule.scores import ROUNDING, PairedScores, Policy

_ERRORS = 2  # standard errors, between the loss and the margin


def keeps_the_gain(edit: Sequence[CaseScores], win: Sequence[CaseScores], policy: Policy) -> bool:
    """Whether the edit is shown to gain less than the margin below what the win did."""
    edits, wins = (_gains(cases, policy) for cases in (edit, win))
    losses = [gain - edits[case] for case, gain in wins.items()]
    if max(losses) <= ROUNDING:  # or a large gain on one case would count as noise
        return True
    error = math.sqrt(variance(losses) / len(losses)) if len(losses) > 1 else math.inf
    return fmean(losses) + _ERRORS * error < policy.margin - ROUNDING


def _gains(cases: Sequence[CaseScores], policy: Policy) -> dict[str, float]:
    gains = PairedScores(cases, policy).gains
    return {case.id: gain for case, gain in zip(cases, gains, strict=True)}
