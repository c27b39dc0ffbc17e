"""`compare`."""

import sys
from pathlib import Path

import click

from gitork.bakeoff.budget import Budget
from gitork.bakeoff.panel import Backends, routes_of
from gitork.bakeoff.pool import run_alone
from gitork.cli.common import json_option, print_json, with_records, yes_option
from gitork.cli.outputs import Outputs, ci_options, html_option, write
from gitork.cli.spending import (
    bake_off_options,
    fresh_option,
    spending,
    tell_failures,
    tell_warnings,
)
from gitork.gate.compare import CompareOptions, PreparedComparison
from gitork.rule.gain import MOST_RUNS
from gitork.views.comparison import describe_comparison, show_comparison
from gitork.views.routes import with_routes
from gitork.views.terminal import say


@click.command("compare")
@click.argument("skill")
@click.argument("a", required=False)
@click.argument("b", required=False)
@click.option(
    "--runs",
    type=click.IntRange(1, MOST_RUNS),
    default=1,
    metavar="N",
    help="Of each case on each side.",
    show_default=True,
)
@click.option("--case", "only", metavar="ID", multiple=True, help="Only this case. Repeatable.")
@click.option("--transcripts", is_flag=True, help="Print every prompt, output and grade.")
@fresh_option
@bake_off_options
@click.option("--dry-run", is_flag=True, help="Check everything and estimate the cost.")
@html_option
@ci_options
@yes_option
@json_option
def compare_command(
    skill: str,
    a: str | None,
    b: str | None,
    runs: int,
    only: tuple[str, ...],
    transcripts: bool,
    fresh: bool,
    backends: Backends,
    budget: Budget,
    dry_run: bool,
    html: Path | None,
    markdown: bool,
    junit: Path | None,
    yes: bool,
    as_json: bool,
) -> None:
    """Run B against A on SKILL's practice cases. Nothing is recorded.

    Each is a version, a revision, a path, `champion`, `worktree`, or `none` for no skill. They
    default to the champion and the work tree.

    Exits 0 whichever side leads, 2 if it cannot start, and 4 if some case was not graded.
    """
    outputs, options = (
        Outputs(as_json, markdown, junit, html),
        CompareOptions(a, b, runs, only, fresh),
    )
    prepared = with_records(lambda repo: PreparedComparison(repo, skill, options, backends, budget))
    tell_warnings(prepared.warnings)
    bake_off = prepared.bake_off
    if dry_run:
        routes = routes_of(prepared.panel.roles)
        plan = {
            "skill": prepared.skill.name,
            "calls": prepared.calls_due,
            "cost_per_call": bake_off.cost_per_call,
            "routes": routes,
        }
        print_json(plan) if as_json else say(with_routes(describe_comparison(prepared), routes))
        return

    def describe() -> str | None:
        return describe_comparison(prepared) if prepared.calls_due else None

    with spending(prepared.skill.name, bake_off.caller, describe, yes=yes) as bake_off.on_progress:
        compared = run_alone(prepared.run())
    if as_json:
        print_json(compared.as_json())
    elif not outputs.take_stdout:
        show_comparison(compared, transcripts=transcripts, fresh=fresh)
    tell_failures(bake_off.described_failures)
    outputs.write_for_ci([compared])
    if html:
        from gitork.views.html.pages import comparison_page

        write(html, comparison_page(compared))
    sys.exit(compared.exit_code)
