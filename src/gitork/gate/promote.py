"""Promotion: hold the bake-off, record the verdict, and on a win make the version."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from filelock import FileLock

from gitork.bakeoff.pool import Work
from gitork.gate.applying import Outcome, record_alone, record_and_apply
from gitork.gate.contest import Contest
from gitork.gate.replay import Replay
from gitork.gate.verdicts import inconclusive_verdict, leak_verdict, ruled_verdict
from gitork.gate.wins import may_be_no_worse
from gitork.ledger.read import Ledger
from gitork.ledger.records import Decision, Verdict
from gitork.reading.json import digest
from gitork.skills.version_numbers import Bump


def promote(contest: Contest | Replay, bump: Bump | None = None) -> Work[Outcome]:
    """Holds the bake-off unless the ledger has its verdict, records it, and applies a win."""
    if isinstance(contest, Replay):
        return replace(record_and_apply(contest, contest.verdict, bump), is_catching_up=True)
    with _sole_holder(contest) as ledger:
        verdict = contest.recorded_verdict(ledger) or (yield from _hold_bake_off(contest, ledger))
        if contest.record_only:
            return _with_remarks(contest, record_alone(contest, verdict))
        return _with_remarks(contest, record_and_apply(contest, verdict, bump))


@contextmanager
def _sole_holder(contest: Contest) -> Iterator[Ledger]:
    """Waits for any other process that holds this contest. Two would be two draws in one try."""
    repo = contest.state.repo
    name = digest([contest.skill.name, contest.key])[-16:]  # two skills can be alike in all else
    with FileLock(repo.state_dir / "cache" / "contests" / f"{name}.lock"):
        yield Ledger(repo)


def _hold_bake_off(contest: Contest, ledger: Ledger) -> Work[Verdict]:
    bake_off, attempt = contest.bake_off, contest.attempt(ledger)
    sitting = contest.sitting(ledger)
    if contest.leak:
        return leak_verdict(contest, attempt)

    def most_calls() -> int:
        return contest.plan().calls.most

    while ruling := (yield from bake_off.run(partial(contest.rule, attempt, sitting), most_calls)):
        # Challengers that lost while this one ran were tries too.
        latest = contest.attempt(Ledger(contest.state.repo))
        if ruling.decision is not Decision.PROMOTED or latest <= attempt:
            return ruled_verdict(contest, attempt, ruling)
        attempt = latest
    if bake_off.was_interrupted and not bake_off.scoreboard.has_scores:
        raise KeyboardInterrupt  # nothing was learnt, so it is not a try
    return inconclusive_verdict(contest, attempt)


def _with_remarks(contest: Contest, outcome: Outcome) -> Outcome:
    """Adds what the user should hear of the bake-off, and the ledger should not."""
    bake_off = contest.bake_off
    return replace(
        outcome,
        interrupted=bake_off.was_interrupted,
        failures=bake_off.described_failures,
        hindrances=bake_off.hindrances,
        champion_is_broken=bake_off.scoreboard.champion_fails_most,
        needs_mending=bake_off.caller.needs_mending,
        may_be_no_worse=may_be_no_worse(outcome.verdict, contest.state.lineage),
        source=contest.edit.source,
        record_only=contest.record_only,
    )
