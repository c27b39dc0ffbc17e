"""`promote`."""

import re
import sys
from collections import Counter
from dataclasses import asdict, dataclass, field
from pathlib import Path

import click

from gitork.bakeoff.calls import Limits
from gitork.bakeoff.panel import Backends
from gitork.cli.common import (
    Declined,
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
from gitork.cli.fetching import with_records
from gitork.cli.main import INCOMPLETE, INTERRUPTED
from gitork.cli.outputs import Outputs, ci_options
from gitork.cli.spending import (
    bake_off_options,
    stop_in_order_on_signals,
    tell_failures,
    warn_of_uncounted_cost,
)
from gitork.errors import OrkError, SealBroken
from gitork.gate.contest import Contest, NoChange, prepare
from gitork.gate.promote import Outcome, promote
from gitork.gate.promote_all import Shard, sealed_skills
from gitork.ledger.records import Decision, Verdict
from gitork.skills.versions import Bump
from gitork.tally import Tally
from gitork.views.accounting import accounting_line
from gitork.views.changes import describe_plan, progress_bar, show_outcome
from gitork.views.terminal import say

_EXIT_CODES = {Decision.PROMOTED: 0, Decision.REJECTED: 1, Decision.INCONCLUSIVE: INCOMPLETE}
_WORST_FIRST = (INTERRUPTED, SealBroken.exit_code, OrkError.exit_code, INCOMPLETE, 1, 0)


def _shard(ctx: click.Context, param: click.Parameter, value: str | None) -> Shard | None:
    if value is None:
        return None
    match = re.fullmatch(r"(\d+)/(\d+)", value)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise click.BadParameter("write it as I/N, with I from 1 to N")
    return Shard(int(match[1]), int(match[2]))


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
@ci_options
@yes_option
@json_option
def promote_command(
    skill: str | None,
    every: bool,
    shard: Shard | None,
    source: str | None,
    no_worse: bool,
    backends: Backends,
    limits: Limits,
    dry_run: bool,
    bump: Bump,
    commit: bool,
    markdown: bool,
    junit: Path | None,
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
    outputs = Outputs(as_json, markdown, junit)
    run = Promotions(backends, limits, yes, outputs, source, dry_run, bump, commit, no_worse)
    code = run.one(skill) if skill else run.every(shard or Shard(1, 1))
    if as_json:
        print_json(run.results if every else run.results[0])
    outputs.write_for_ci(run.verdicts)
    sys.exit(code)


@dataclass
class Promotions:
    backends: Backends
    limits: Limits
    yes: bool
    outputs: Outputs
    source: str | None = None
    dry_run: bool = False
    bump: Bump = "minor"
    commit: bool = True
    no_worse: bool = False
    verdicts: list[Verdict] = field(default_factory=list)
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
            if not self.outputs.take_stdout:
                say()
        kinds = ["planned"] if self.dry_run else list(map(str, Decision))
        parts = {kind: self.counts[kind] for kind in (*kinds, "failed", "unchanged")}
        (tell if self.outputs.take_stdout else say)(
            accounting_line(Tally(len(skills), parts, "sealed skills", "not tried"))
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
            if not self.outputs.take_stdout:
                say(describe_plan(plan))
            return 0
        asks = on_terminal() and not self.yes
        warn_of_uncounted_cost(contest.panel, self.limits)
        is_metered = any(role.is_metered for role in contest.panel.roles)
        if (asks or is_metered) and (plan := contest.plan()).calls.most:
            tell(describe_plan(plan))
            if asks:
                confirm("Go ahead?", default=True)
        outcome = self._hold(contest)
        self._report(outcome)
        return INTERRUPTED if outcome.interrupted else _EXIT_CODES[outcome.verdict.decision]

    def _hold(self, contest: Contest) -> Outcome:
        stop_in_order_on_signals()
        with progress_bar(contest.skill.name) as contest.bake_off.on_progress:
            outcome = promote(contest, self.bump, commit=self.commit)
        self.limits = self.limits.after(contest.bake_off.caller)  # one budget for all skills
        return outcome

    def _report(self, outcome: Outcome) -> None:
        self.results.append(outcome.verdict.as_json())
        self.verdicts.append(outcome.verdict)
        self.counts[outcome.verdict.decision] += 1
        if not self.outputs.take_stdout:
            show_outcome(outcome)
        elif outcome.not_applied:
            tell(f"The win is recorded, but nothing was committed: {outcome.not_applied}.")
        tell_failures(outcome.failures)
        for remark in outcome.published.remarks:
            tell(remark)
