"""Confirming what a search found, on runs that played no part in finding it."""

from dataclasses import replace

from gitork.ledger.records import Rule
from gitork.rule import gain, no_worse
from gitork.rule.needs import Deliberation, Need, RunKind
from gitork.rule.noise import variance_of_gain
from gitork.rule.scores import PairedScores, Policy, Ruling

_ERRORS_OF_HOPE = 1.5  # a gain that is within so many standard errors of the margin gets more runs
_SITTINGS = 2  # of the light test, whose error budget holds however long it goes on


def confirm_gain(cases: int, policy: Policy) -> Deliberation[Ruling]:
    """The gate's own test, except that a gain which may yet reach the margin is not given up."""
    policy = _without_floors(policy)
    for runs, _ in gain.LOOKS:
        paired = PairedScores((yield Need(range(cases), RunKind.PAIRED, runs)), policy)
        ruling = gain.look(paired, policy, attempt=1)
        hope = paired.delta + _ERRORS_OF_HOPE * variance_of_gain(paired.pairs) ** 0.5
        if ruling and not (ruling.rule is Rule.MARGIN and hope > policy.margin):
            return ruling
    assert ruling, "the last look always rules"
    return ruling


def confirm_no_worse(cases: int, policy: Policy) -> Deliberation[Ruling]:
    return no_worse.deliberate(cases, _without_floors(policy), attempt=1, sitting=_SITTINGS)


def most_runs(cases: int, policy: Policy, *, shrink: bool) -> int:
    """Of both sides together."""
    policy = _without_floors(policy)
    each = no_worse.most_runs(cases, policy, _SITTINGS) if shrink else gain.MOST_RUNS
    return 2 * cases * each


def why_not(ruling: Ruling) -> str:
    """The rule's reason, for a result that met no champion and no holdout."""
    if ruling.rule in (Rule.MARGIN, Rule.NOISE):
        scored = f"On fresh runs it scored {ruling.paired.delta:+.2f} against the work tree"
        luck = ", which could be luck" if ruling.rule is Rule.NOISE else ", which is not enough"
        return f"{scored}{luck}."
    return ruling.reason


def _without_floors(policy: Policy) -> Policy:
    """A skill can get better and still be poor. Luck is always tested for, whatever the seal."""
    return replace(policy, min_pass=None, blockers={}, evidence="test", no_worse_test="light")
