"""`promote`."""

import re
import sys
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import click

from gitork.bakeoff.budget import Budget
from gitork.bakeoff.panel import Backends
from gitork.cli.common import (
    bump_option,
    commit_options,
    json_option,
    open_repo,
    print_json,
    tell,
    with_fix,
    with_records,
    yes_option,
)
from gitork.cli.outputs import Outputs, ci_options
from gitork.cli.spending import (
    bake_off_options,
    fresh_option,
    spending,
    tell_failures,
    tell_warnings,
)
from gitork.errors import OrkError
from gitork.gate.contest import Contest, Plan, prepare
from gitork.gate.promote import Outcome, promote
from gitork.gate.promote_all import Promotions, Shard, promote_all
from gitork.skills.committing import Committing
from gitork.skills.layout import Skill
from gitork.skills.versions import Bump
from gitork.views.accounting import accounting_line
from gitork.views.changes import describe_plan, show_outcome
from gitork.views.routes import with_routes
from gitork.views.terminal import say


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
@fresh_option
@bake_off_options
@click.option("--dry-run", is_flag=True, help="Check everything and estimate the cost.")
@bump_option("minor")
@commit_options
@ci_options
@yes_option
@json_option
def promote_command(
    skill: str | None,
    every: bool,
    shard: Shard | None,
    source: str | None,
    no_worse: bool,
    fresh: bool,
    backends: Backends,
    budget: Budget,
    dry_run: bool,
    bump: Bump,
    committing: Committing,
    markdown: bool,
    junit: Path | None,
    yes: bool,
    as_json: bool,
) -> None:
    """Run SKILL's edit against its champion on the sealed holdout.

    A win becomes a commit and a tag. Every verdict goes in the ledger.

    Exits 0 if promoted, 1 if rejected, 2 if it cannot start or a hook refuses the commit, 3 if the
    seal is broken, and 4 if inconclusive.
    """
    if bool(skill) == every:
        raise click.UsageError("name one skill, or pass --all")
    if shard and not every:
        raise click.UsageError("--shard goes with --all")
    outputs = Outputs(as_json, markdown, junit)
    if dry_run:
        committing = Committing(commit=False)  # so that no hook runs

    def promote_one(name: str) -> Outcome | Plan:
        contest = with_records(
            lambda repo: prepare(
                repo, name, source, backends, budget, committing, no_worse=no_worse, fresh=fresh
            )
        )
        if dry_run:
            return _plan(contest, outputs)
        return hold(contest, outputs, yes=yes, bump=bump)

    if skill:
        promotions = Promotions(1, [promote_one(skill)])
    else:
        promotions = _promote_all(shard or Shard(1, 1), promote_one, outputs, dry_run=dry_run)
    if as_json:
        results = [
            result.verdict.as_json() if isinstance(result, Outcome) else asdict(result)
            for result in promotions.results
        ]
        print_json(results if every else results[0])
    outputs.write_for_ci([outcome.verdict for outcome in promotions.outcomes])
    sys.exit(promotions.exit_code)


def hold(contest: Contest, outputs: Outputs, *, yes: bool, bump: Bump = "minor") -> Outcome:
    """Announces a contest, holds it, and reports how it ended."""
    _tell_remarks(contest)

    def describe() -> str | None:
        plan = contest.plan()
        return describe_plan(plan) if plan.calls.most else None

    bake_off = contest.bake_off
    with spending(contest.skill.name, bake_off.caller, describe, yes=yes) as bake_off.on_progress:
        outcome = promote(contest, bump)
    if not outputs.take_stdout:
        show_outcome(outcome)
    elif outcome.not_applied:
        tell(f"The win is recorded, but nothing was committed: {outcome.not_applied}.")
    if outcome.refusal:
        tell(with_fix(f"error: {outcome.refusal.message}", outcome.refusal))
    tell_failures(outcome.failures)
    for remark in outcome.published.remarks:
        tell(remark)
    return outcome


def _plan(contest: Contest, outputs: Outputs) -> Plan:
    _tell_remarks(contest)
    plan = contest.plan()
    if not outputs.take_stdout:
        say(with_routes(describe_plan(plan), plan.routes))
    return plan


def _tell_remarks(contest: Contest) -> None:
    tell_warnings(contest.warnings)
    tell_warnings(contest.notes, "note")


def _promote_all(
    shard: Shard, promote_one: Callable[[str], Outcome | Plan], outputs: Outputs, *, dry_run: bool
) -> Promotions:
    def promote_and_space(skill: Skill) -> Outcome | Plan:
        result = promote_one(skill.name)
        if not outputs.take_stdout:
            say()
        return result

    def tell_error(skill: Skill, error: OrkError) -> None:
        tell(with_fix(f"error: {skill.name}: {error.message}", error))

    promotions = promote_all(open_repo(), shard, promote_and_space, tell_error)
    (tell if outputs.take_stdout else say)(accounting_line(promotions.tally(dry_run=dry_run)))
    return promotions
