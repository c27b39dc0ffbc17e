"""`compare`."""

import sys
from pathlib import Path

import click

from gitork.bakeoff.calls import Limits
from gitork.bakeoff.panel import Backends
from gitork.cli.common import json_option, print_json, tell, yes_option
from gitork.cli.fetching import with_records
from gitork.cli.main import INCOMPLETE, INTERRUPTED
from gitork.cli.outputs import Outputs, ci_options, html_option, write
from gitork.cli.spending import (
    ask_before_spending,
    bake_off_options,
    stop_in_order_on_signals,
    tell_failures,
    warn_of_uncounted_cost,
)
from gitork.gate.compare import CompareOptions, PreparedComparison
from gitork.rule.gain import MOST_RUNS
from gitork.views.changes import progress_bar
from gitork.views.comparison import describe_comparison, show_comparison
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
    backends: Backends,
    limits: Limits,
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
    outputs, options = Outputs(as_json, markdown, junit, html), CompareOptions(a, b, runs, only)
    prepared = with_records(lambda repo: PreparedComparison(repo, skill, options, backends, limits))
    for warning in prepared.warnings:
        tell(warning)
    if dry_run:
        plan = {
            "skill": prepared.skill.name,
            "calls": prepared.calls_due,
            "cost_per_call": prepared.cost_per_call,
        }
        print_json(plan) if as_json else say(describe_comparison(prepared))
        return
    warn_of_uncounted_cost(prepared.panel, limits)
    if prepared.calls_due:
        metered = prepared.cost_per_call is not None
        ask_before_spending(describe_comparison(prepared), yes=yes, metered=metered)
    stop_in_order_on_signals()
    with progress_bar(prepared.skill.name) as prepared.bake_off.on_progress:
        compared = prepared.run()
    if as_json:
        print_json(compared.as_json())
    elif not outputs.take_stdout:
        show_comparison(compared, transcripts=transcripts)
    tell_failures([f"{case.id}: {case.failure}" for case in compared.cases if case.failure])
    outputs.write_for_ci([compared])
    if html:
        from gitork.views.html.pages import comparison_page

        write(html, comparison_page(compared))
    sys.exit(INTERRUPTED if compared.interrupted else INCOMPLETE * (compared.delta is None))
