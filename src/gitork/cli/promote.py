"""`promote`."""

import signal
import sys
from dataclasses import asdict

import click

from gitork.cli.common import (
    bump_option,
    commit_option,
    confirm,
    json_option,
    on_terminal,
    open_repo,
    print_json,
    tell,
    yes_option,
)
from gitork.cli.main import INTERRUPTED
from gitork.gate.calls import DEFAULT_TIMEOUT_SECONDS, Limits
from gitork.gate.contest import Backends, Contest, prepare
from gitork.gate.promote import Outcome, promote
from gitork.ledger.records import Decision
from gitork.skills.versions import Bump
from gitork.views.changes import describe_plan, progress_bar, show_outcome
from gitork.views.terminal import say

_EXIT_CODES = {Decision.PROMOTED: 0, Decision.REJECTED: 1, Decision.INCONCLUSIVE: 4}
_MOST_FAILURES_SHOWN = 3


@click.command("promote")
@click.argument("skill")
@click.option("--from", "source", metavar="REV|PATH", help="Take the challenger from here.")
@click.option("--runner", metavar="SPEC", help="claude[:MODEL], openai:MODEL or command:CMDLINE.")
@click.option("--judge", metavar="SPEC", help="What grades the outputs.  [default: the runner]")
@click.option("-j", "--jobs", type=click.IntRange(min=1), metavar="N", help="Calls in flight.")
@click.option("--max-calls", type=click.IntRange(min=0), metavar="N", help="Stop after N calls.")
@click.option(
    "--timeout",
    type=click.FloatRange(min=0, min_open=True),
    default=DEFAULT_TIMEOUT_SECONDS,
    metavar="SECONDS",
    help=f"For each call.  [default: {DEFAULT_TIMEOUT_SECONDS:g}]",
)
@click.option("--dry-run", is_flag=True, help="Check everything and estimate the calls.")
@bump_option("minor")
@commit_option
@yes_option
@json_option
def promote_command(
    skill: str,
    source: str | None,
    runner: str | None,
    judge: str | None,
    jobs: int | None,
    max_calls: int | None,
    timeout: float,
    dry_run: bool,
    bump: Bump,
    commit: bool,
    yes: bool,
    as_json: bool,
) -> None:
    """Run SKILL's edit against its champion on the sealed holdout.

    A win becomes a commit and a tag. Every verdict goes in the ledger.

    Exits 0 if promoted, 1 if rejected, 2 if it cannot start, 3 if the seal is broken, and 4 if
    inconclusive.
    """
    limits = Limits(jobs, max_calls, timeout)
    contest = prepare(open_repo(), skill, source, Backends(runner, judge), limits)
    for warning in contest.warnings:
        tell(warning)
    if dry_run:
        plan = contest.plan()
        print_json(asdict(plan)) if as_json else say(describe_plan(plan))
        return
    if on_terminal() and not yes and (plan := contest.plan()).calls.most:
        tell(describe_plan(plan))
        confirm("Go ahead?", default=True)
    outcome = _hold(contest, bump, commit)
    print_json(outcome.verdict.as_json()) if as_json else show_outcome(outcome)
    _tell_the_rest(outcome, as_json)
    sys.exit(INTERRUPTED if outcome.interrupted else _EXIT_CODES[outcome.verdict.decision])


def _hold(contest: Contest, bump: Bump, commit: bool) -> Outcome:
    # Runners have process groups of their own, which only an orderly stop ends.
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) is signal.SIG_DFL:
            signal.signal(getattr(signal, name), signal.default_int_handler)
    with progress_bar(contest.skill.name) as contest.bake_off.on_progress:
        return promote(contest, bump, commit=commit)


def _tell_the_rest(outcome: Outcome, as_json: bool) -> None:
    for failure in outcome.failures[:_MOST_FAILURES_SHOWN]:
        tell(f"failed: {failure}")
    if as_json and outcome.not_applied:
        tell(f"The win is recorded, but nothing was committed: {outcome.not_applied}.")
    for remark in outcome.published.remarks:
        tell(remark)
