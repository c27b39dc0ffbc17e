"""`promote`."""

import re
import signal
import sys
from collections import Counter
from dataclasses import asdict, dataclass, field

import click

from gitork.cli.common import (
    Command,
    Declined,
    bump_option,
    commit_option,
    confirm,
    json_option,
    max_cost_option,
    on_terminal,
    open_repo,
    print_json,
    tell,
    yes_option,
)
from gitork.cli.fetching import with_records
from gitork.cli.main import INTERRUPTED
from gitork.errors import OrkError, SealBroken
from gitork.gate.calls import DEFAULT_TIMEOUT_SECONDS, Limits
from gitork.gate.contest import Backends, Contest, NoChange, prepare
from gitork.gate.promote import Outcome, promote
from gitork.gate.selection import Shard, sealed_skills
from gitork.ledger.records import Decision
from gitork.skills.versions import Bump
from gitork.tally import Tally
from gitork.views.changes import describe_plan, progress_bar, show_outcome
from gitork.views.terminal import say

_EXIT_CODES = {Decision.PROMOTED: 0, Decision.REJECTED: 1, Decision.INCONCLUSIVE: 4}
_WORST_FIRST = (INTERRUPTED, SealBroken.exit_code, OrkError.exit_code, 4, 1, 0)
_MOST_FAILURES_SHOWN = 3


def _shard(ctx: click.Context, param: click.Parameter, value: str | None) -> Shard | None:
    if value is None:
        return None
    match = re.fullmatch(r"(\d+)/(\d+)", value)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise click.BadParameter("write it as I/N, with I from 1 to N")
    return Shard(int(match[1]), int(match[2]))


def bake_off_options(command: Command) -> Command:
    options = [
        click.option(
            "--runner",
            metavar="SPEC",
            help="claude[:MODEL], codex[:MODEL], anthropic:MODEL, openai:MODEL or command:CMDLINE.",
        ),
        click.option(
            "--judge",
            metavar="SPEC",
            help="Grades outputs.  [default: the runner; for a command, claude]",
        ),
        click.option(
            "-j", "--jobs", type=click.IntRange(min=1), metavar="N", help="Calls in flight."
        ),
        click.option(
            "--max-calls", type=click.IntRange(min=0), metavar="N", help="Stop after N calls."
        ),
        max_cost_option,
        click.option(
            "--timeout",
            type=click.FloatRange(min=0, min_open=True),
            default=DEFAULT_TIMEOUT_SECONDS,
            metavar="SECONDS",
            help=f"For each call.  [default: {DEFAULT_TIMEOUT_SECONDS:g}]",
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command


@click.command("promote")
@click.argument("skill", required=False)
@click.option("--all", "every", is_flag=True, help="Every sealed skill that has been edited.")
@click.option("--shard", metavar="I/N", callback=_shard, help="With --all: only this share.")
@click.option("--from", "source", metavar="REV|PATH", help="Take the challenger from here.")
@click.option(
    "--no-worse",
    is_flag=True,
    help="Promote a shorter or cheaper edit that loses less than the margin.",
)
@bake_off_options
@click.option("--dry-run", is_flag=True, help="Check everything and estimate the cost.")
@bump_option("minor")
@commit_option
@yes_option
@json_option
def promote_command(
    skill: str | None,
    every: bool,
    shard: Shard | None,
    source: str | None,
    no_worse: bool,
    runner: str | None,
    judge: str | None,
    jobs: int | None,
    max_calls: int | None,
    max_cost: float | None,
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
    if bool(skill) == every:
        raise click.UsageError("name one skill, or pass --all")
    if shard and not every:
        raise click.UsageError("--shard goes with --all")
    limits = Limits(jobs, max_calls, timeout, max_cost)
    run = Promotions(
        Backends(runner, judge), limits, yes, as_json, source, dry_run, bump, commit, no_worse
    )
    code = run.one(skill) if skill else run.every(shard or Shard(1, 1))
    if as_json:
        print_json(run.results if every else run.results[0])
    sys.exit(code)


@dataclass
class Promotions:
    backends: Backends
    limits: Limits
    yes: bool
    as_json: bool
    source: str | None = None
    dry_run: bool = False
    bump: Bump = "minor"
    commit: bool = True
    no_worse: bool = False
    results: list[dict[str, object]] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)

    def every(self, shard: Shard) -> int:
        skills, codes = sealed_skills(open_repo(), shard), [0]
        for skill in skills:
            try:
                codes.append(self.one(skill.name))
            except NoChange:
                self.counts["unchanged"] += 1
                continue
            except Declined:
                continue
            except OrkError as error:
                tell(
                    f"error: {skill.name}: {error.message}"
                    + f"\nfix: {error.fix}" * bool(error.fix)
                )
                self.counts["failed"] += 1
                codes.append(error.exit_code)
            if codes[-1] == INTERRUPTED:
                break
            if not self.as_json:
                say()
        kinds = ["planned"] if self.dry_run else list(map(str, Decision))
        parts = {kind: self.counts[kind] for kind in (*kinds, "failed", "unchanged")}
        (tell if self.as_json else say)(
            str(Tally(len(skills), parts, "sealed skills", "not tried"))
        )
        return min(codes, key=_WORST_FIRST.index)

    def one(self, skill: str) -> int:
        contest = with_records(
            lambda repo: prepare(
                repo, skill, self.source, self.backends, self.limits, no_worse=self.no_worse
            )
        )
        return self.settle(contest)

    def settle(self, contest: Contest) -> int:
        for warning in contest.warnings:
            tell(warning)
        if self.dry_run:
            self.results.append(asdict(plan := contest.plan()))
            self.counts["planned"] += 1
            if not self.as_json:
                say(describe_plan(plan))
            return 0
        asks = on_terminal() and not self.yes
        if self.limits.max_cost is not None:
            for role in (role for role in contest.panel.roles if not role.is_metered):
                tell(f"warning: --max-cost cannot count what the {role.title}, a command, spends")
        is_metered = any(role.is_metered for role in contest.panel.roles)
        if (asks or is_metered) and (plan := contest.plan()).calls.most:
            tell(describe_plan(plan))
            if asks:
                confirm("Go ahead?", default=True)
        outcome = self._hold(contest)
        self._report(outcome)
        return INTERRUPTED if outcome.interrupted else _EXIT_CODES[outcome.verdict.decision]

    def _hold(self, contest: Contest) -> Outcome:
        # Runners have process groups of their own, which only an orderly stop ends.
        for stop in (
            getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)
        ):
            if signal.getsignal(stop) is signal.SIG_DFL:
                signal.signal(stop, signal.default_int_handler)
        with progress_bar(contest.skill.name) as contest.bake_off.on_progress:
            outcome = promote(contest, self.bump, commit=self.commit)
        self.limits = self.limits.after(contest.bake_off.caller)  # one budget for all skills
        return outcome

    def _report(self, outcome: Outcome) -> None:
        self.results.append(outcome.verdict.as_json())
        self.counts[outcome.verdict.decision] += 1
        if not self.as_json:
            show_outcome(outcome)
        elif outcome.not_applied:
            tell(f"The win is recorded, but nothing was committed: {outcome.not_applied}.")
        for failure in outcome.failures[:_MOST_FAILURES_SHOWN]:
            tell(f"failed: {failure}")
        for remark in outcome.published.remarks:
            tell(remark)
