"""`recheck`."""

import sys
from dataclasses import asdict, replace
from pathlib import Path

import click

from gitork.backends.spec import spec_forms
from gitork.bakeoff.budget import Budget
from gitork.cli.all_skills import (
    account_for,
    previewed,
    print_json_list,
    shard_option,
)
from gitork.cli.common import (
    dry_run_option,
    json_option,
    reason_option,
    require_one_or_all,
    tell,
    yes_option,
)
from gitork.cli.outputs import STDOUT, Outputs, ci_options, write
from gitork.cli.spending import (
    ask_before_calls,
    budget_options,
    jobs_option,
    tell_failures,
)
from gitork.errors import NotTried, OrkError
from gitork.gate.all_skills import Shard
from gitork.gate.recheck import Unmeasured
from gitork.gate.recheck_all import Rechecked, RecheckOptions, Rechecks
from gitork.skills.layout import Skill
from gitork.views.accounting import accounting_line
from gitork.views.progress import progress_of_skills
from gitork.views.recheck import (
    advice_on_unmeasured,
    describe_recheck,
    recheck_comment,
    recheck_sheets,
    show_next_steps,
    show_rechecks,
)
from gitork.views.terminal import say
from gitork.views.totals import Sheets, describe_errors, describe_total


@click.command("recheck")
@click.argument("skills", metavar="[SKILL]...", nargs=-1)
@click.option("--all", "every", is_flag=True, help="Every sealed skill.")
@shard_option
@click.option(
    "--runner",
    "runners",
    metavar="SPEC",
    multiple=True,
    help=f"What runs the skills: {spec_forms()}. Repeatable.",
)
@click.option(
    "--judge",
    metavar="SPEC",
    help="What grades the runs.  [default: ork.judge, or the first runner that is not a "
    "command, or claude]",
)
@jobs_option
@budget_options
@click.option(
    "--accept", is_flag=True, help="Make these scores the baseline even if they fell. Needs -m."
)
@reason_option(required=False)
@click.option("--fresh", is_flag=True, help="Start again instead of continuing an unfinished one.")
@dry_run_option
@ci_options
@yes_option
@json_option
def recheck_command(
    skills: tuple[str, ...],
    every: bool,
    shard: Shard | None,
    runners: tuple[str, ...],
    judge: str | None,
    budget: Budget,
    accept: bool,
    reason: str,
    fresh: bool,
    dry_run: bool,
    markdown: bool,
    junit: Path | None,
    yes: bool,
    as_json: bool,
) -> None:
    """Run each champion on its holdout again, as when the model has changed.

    For each skill and model it prints the score, the lift over using no skill, and the change
    since the last measurement. These go in the ledger, and do not count as a try.

    Exits 1 if a skill fell. Otherwise 2 if one cannot start, 3 if a seal is broken, and 4 if one
    was left unmeasured.
    """
    require_one_or_all(next(iter(skills), None), every, shard)
    if accept != bool(reason):
        raise click.UsageError("--accept and -m REASON go together")
    outputs = Outputs(as_json, markdown, junit)
    options = RecheckOptions(skills, shard or Shard(), runners, judge, reason or None, fresh)
    rechecks = previewed(lambda found: Rechecks(found, options, budget))
    if started_at := rechecks.continues:
        at = f"{started_at.astimezone():%Y-%m-%d %H:%M}"
        tell(f"This continues the unfinished recheck of {at}. --fresh starts again.")
    if dry_run:
        _show_plans(rechecks, outputs)
    else:
        _run(rechecks, budget, yes=yes)
        _report(rechecks, outputs)
    sys.exit(rechecks.exit_code)


def _show_plans(rechecks: Rechecks, outputs: Outputs) -> None:
    if outputs.as_json:
        print_json_list(map(asdict, rechecks.plans))
    elif not outputs.take_stdout:
        for plan in rechecks.plans:
            say(describe_recheck(plan))
    for text in (_describe_totals(rechecks), accounting_line(rechecks.tally(dry_run=True))):
        (tell if outputs.take_stdout else say)(text or "No call is needed.")
    outputs.write_for_ci([])


def _run(rechecks: Rechecks, budget: Budget, *, yes: bool) -> None:
    roles = [role for runner in rechecks.expenses for each in runner for role in each.roles]
    ask_before_calls(budget, roles, lambda: _describe_totals(rechecks), yes=yes)
    with progress_of_skills(len(rechecks.previews), budget) as one_more_ended:

        def on_end(skill: Skill, ending: Rechecked | OrkError) -> None:
            with one_more_ended():
                if isinstance(ending, Rechecked):
                    for result in ending.results:
                        if isinstance(result, Unmeasured):
                            tell_failures(result.failures, skill.name)
                elif not isinstance(ending, NotTried):
                    tell(describe_errors({skill: ending})[0])

        rechecks.run(on_end)


def _report(rechecks: Rechecks, outputs: Outputs) -> None:
    results = [result for row in rechecks.rows for result in row]
    if outputs.as_json:
        print_json_list(result.as_json() for result in results)
    elif outputs.markdown:  # one table says more than a comment for each
        write(STDOUT, recheck_comment(results, rechecks.errors))
    elif not outputs.take_stdout:
        show_rechecks(results)
        show_next_steps(rechecks)
    sheets = Sheets(recheck_sheets(results), rechecks.errors, is_ruling=True)
    replace(outputs, markdown=False).write_for_ci(sheets)
    if advice := advice_on_unmeasured(rechecks):
        tell(advice)
    account_for(rechecks, is_quiet=outputs.take_stdout)


def _describe_totals(rechecks: Rechecks) -> str:
    """For each runner that has calls to make."""
    due = (runner for runner in rechecks.expenses if any(each.most for each in runner))
    return "\n".join(map(describe_total, due))
