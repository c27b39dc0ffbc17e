"""`compare`."""

import sys
from collections.abc import Iterable
from pathlib import Path

import click

from gitork.bakeoff.budget import Budget
from gitork.bakeoff.panel import Backends
from gitork.bakeoff.pool import run_alone
from gitork.cli.all_skills import (
    previewed,
    print_json_list,
    run_all,
    shard_option,
    show_plans,
)
from gitork.cli.common import (
    dry_run_option,
    json_option,
    print_json,
    require_one_or_all,
    with_records,
    yes_option,
)
from gitork.cli.outputs import Outputs, ci_options, html_option, write
from gitork.cli.spending import (
    bake_off_options,
    fresh_option,
    spending,
    tell_failures,
    tell_warnings,
)
from gitork.gate.all_skills import Shard
from gitork.gate.compare import Compared, CompareOptions, PreparedComparison
from gitork.gate.compare_all import Comparisons
from gitork.rule.gain import MOST_RUNS
from gitork.skills.repo_state import RepoState
from gitork.views.accounting import accounting_line
from gitork.views.comparison import describe_comparison, show_comparison
from gitork.views.routes import with_routes
from gitork.views.totals import Sheets


@click.command("compare")
@click.argument("skill", required=False)
@click.argument("a", required=False)
@click.argument("b", required=False)
@click.option("--all", "every", is_flag=True, help="Every skill whose two sides differ.")
@shard_option
@click.option(
    "--runs",
    type=click.IntRange(1, MOST_RUNS),
    default=1,
    metavar="N",
    help="Runs of each case on each side.",
    show_default=True,
)
@click.option("--case", "only", metavar="ID", multiple=True, help="Only this case. Repeatable.")
@click.option("--transcripts", is_flag=True, help="Print every prompt, output and grade.")
@fresh_option
@bake_off_options
@dry_run_option
@html_option
@ci_options
@yes_option
@json_option
def compare_command(
    skill: str | None,
    a: str | None,
    b: str | None,
    every: bool,
    shard: Shard | None,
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

    A side is a version, a revision, a path, `champion`, `worktree`, or `none` for no skill. They
    default to the champion and the work tree. With --all, leave out SKILL.

    Exits 0 whichever side leads, 2 if it cannot start, and 4 if some case was not graded.
    """
    if every:
        if b or only:
            raise click.UsageError("--all takes two sides at most, and no skill or --case")
        skill, a, b = None, skill, a
    require_one_or_all(skill, every, shard)
    outputs = Outputs(as_json, markdown, junit, html)
    options = CompareOptions(a, b, runs, only, fresh)

    def show(compared: Compared) -> Compared:
        if not outputs.take_stdout:
            show_comparison(compared, transcripts=transcripts, fresh=fresh)
        tell_failures(compared.failures, compared.skill if every else None, compared.hindrances)
        return compared

    if not skill:
        comparisons = previewed(
            lambda found: Comparisons(found, shard or Shard(), options, backends, budget)
        )
        if dry_run:
            show_plans(comparisons, describe_comparison, outputs)
        else:
            results = run_all(comparisons, budget, show, yes=yes, is_quiet=outputs.take_stdout)
            _write_all(comparisons, results, outputs)
        sys.exit(comparisons.exit_code)
    prepared = with_records(
        lambda repo: PreparedComparison(RepoState(repo), skill, options, backends, budget)
    )
    tell_warnings(prepared.warnings)
    plan, bake_off = prepared.plan(), prepared.bake_off
    if dry_run:
        outputs.show_plan(plan, with_routes(describe_comparison(plan), plan.routes))
        return

    def describe() -> str | None:
        return describe_comparison(plan) if plan.calls else None

    with spending(plan.skill, bake_off.caller, describe, yes=yes) as bake_off.on_progress:
        compared = run_alone(prepared.run())
    _write(show(compared), outputs)
    sys.exit(compared.exit_code)


def _write(compared: Compared, outputs: Outputs) -> None:
    if outputs.as_json:
        print_json(compared.as_json())
    outputs.write_for_ci([compared])
    if outputs.html:
        from gitork.views.html.pages import comparison_page

        write(outputs.html, comparison_page(compared))


def _write_all(comparisons: Comparisons, results: Iterable[Compared], outputs: Outputs) -> None:
    if outputs.as_json:
        print_json_list(compared.as_json() for compared in results)
    sheets = Sheets(results, comparisons.errors)
    outputs.write_for_ci(sheets)
    if outputs.html:
        from gitork.views.html.pages import comparisons_page

        tally = accounting_line(comparisons.tally(dry_run=False))
        write(outputs.html, comparisons_page(sheets, tally))
