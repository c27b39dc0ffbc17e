"""`improve`."""

import sys
from collections.abc import Callable
from pathlib import Path

import click

from gitork.bakeoff.budget import Budget
from gitork.bakeoff.panel import Backends
from gitork.bakeoff.pool import run_alone
from gitork.cli.common import (
    dry_run_option,
    json_option,
    on_terminal,
    print_json,
    tell,
    verify_option,
    with_records,
    yes_option,
)
from gitork.cli.outputs import Outputs, ci_options, html_option, write
from gitork.cli.promote import hold
from gitork.cli.protocol_options import memory_option
from gitork.cli.spending import (
    ask_before_calls,
    bake_off_options,
    fresh_option,
    tell_failures,
    tell_warnings,
)
from gitork.evolution.improving.material import ENOUGH_CASES, TooFewCases
from gitork.evolution.improving.result import Improved
from gitork.evolution.improving.workflow import DEFAULT_RUNS, Improvement, ImproveOptions, Stage
from gitork.gate.applying import Outcome
from gitork.gate.prepare import prepare
from gitork.skills.committing import Committing
from gitork.skills.repo_state import RepoState
from gitork.text import count
from gitork.views.improvement import (
    describe_improvement,
    describe_spend,
    improvement_sheet,
    show_improvement,
    show_next_step,
)
from gitork.views.progress import progress_in_stages
from gitork.views.routes import with_routes
from gitork.views.terminal import say


@click.command("improve")
@click.argument("skill")
@click.option(
    "--budget",
    "runs",
    type=click.IntRange(min=1),
    default=DEFAULT_RUNS,
    show_default=True,
    metavar="RUNS",
    help="The most runs that the search makes. Confirming its result takes more.",
)
@click.option(
    "--shrink", is_flag=True, help="Only take text out, as long as the skill is no worse."
)
@click.option("--promote", is_flag=True, help="Then try the result on the holdout, once.")
@click.option(
    "--drafter", metavar="SPEC", help="What drafts edits.  [default: ork.drafter, or the runner]"
)
@fresh_option
@bake_off_options
@dry_run_option
@memory_option
@verify_option
@html_option
@ci_options
@yes_option
@json_option
def improve_command(
    skill: str,
    runs: int,
    shrink: bool,
    promote: bool,
    drafter: str | None,
    fresh: bool,
    backends: Backends,
    budget: Budget,
    dry_run: bool,
    memory_dir: Path | None,
    committing: Committing,
    html: Path | None,
    markdown: bool,
    junit: Path | None,
    yes: bool,
    as_json: bool,
) -> None:
    """Search for a better SKILL on its practice cases, and write it if fresh runs confirm it.

    It has edits drafted for what keeps failing, keeps those that are seen to mend something, and
    takes out what no case needs. The holdout plays no part. Run it again to resume.

    Exits 0 if the work tree was changed, 1 if not, 2 if it cannot start, and 4 if it was cut
    short. With --promote, a change then exits as `promote` does.
    """
    outputs = Outputs(as_json, markdown, junit, html)
    options = ImproveOptions(runs, shrink, drafter, fresh, memory_dir, to_promote=promote)

    def prepared() -> Improvement:
        return with_records(
            lambda repo: Improvement(RepoState(repo), skill, options, backends, budget)
        )

    if on_terminal() and not (yes or dry_run or outputs.take_stdout):
        improvement = _offering_more_cases(prepared, skill, drafter, backends, budget)
    else:
        improvement = prepared()
    tell_warnings(improvement.warnings)
    plan = improvement.plan()
    description = with_routes(describe_improvement(plan), plan.routes)
    if dry_run:
        outputs.show_plan(plan, description)
        return
    ask_before_calls(budget, improvement.roles, lambda: description, yes=yes)
    improved = _run(improvement)
    if not outputs.take_stdout:
        show_improvement(improved, fresh=fresh)
        if improved.written and not promote:
            show_next_step(improved, is_sealed=improvement.is_sealed)
    tell_failures(list(dict.fromkeys(improved.failures)))
    outcome = None
    try:
        if promote and improved.written:
            contest = with_records(
                lambda repo: prepare(
                    RepoState(repo), skill, None, backends, budget, committing, no_worse=shrink
                )
            )
            if not outputs.take_stdout:
                say()
            outcome = hold(contest, outputs, yes=yes)
    finally:  # the work tree has changed even if the promotion cannot start
        _write(improved, outcome, outputs)
    sys.exit(outcome.exit_code if outcome else improved.exit_code)


def _offering_more_cases(
    prepared: Callable[[], Improvement],
    skill: str,
    drafter: str | None,
    backends: Backends,
    budget: Budget,
) -> Improvement:
    from gitork.cli.cases import draft_cases

    question = f"Have {ENOUGH_CASES} more drafted first?"
    try:
        improvement = prepared()
    except TooFewCases as error:
        if not click.confirm(f"{error.message}. {question}", default=True, err=True):
            raise
    else:
        few = count(len(improvement.material.practice.cases), "practice case")
        question = f"What is found on {few} may not hold on others. {question}"
        if not (improvement.has_few_cases and click.confirm(question, err=True)):
            return improvement
    if draft_cases(skill, ENOUGH_CASES, 0, drafter, budget, runner=backends.runner).interrupted:
        raise KeyboardInterrupt
    return prepared()


def _run(improvement: Improvement) -> Improved:
    with progress_in_stages(tell) as advance:

        def on_progress(stage: Stage) -> None:
            spend = describe_spend(caller.totals for caller in improvement.callers)
            advance(f"{improvement.skill.name}, {stage.name}", stage.done, stage.total, spend)

        improvement.on_progress = on_progress
        return run_alone(improvement.run())


def _write(improved: Improved, outcome: Outcome | None, outputs: Outputs) -> None:
    verdicts = [outcome.verdict] if outcome else []
    if outputs.as_json:
        print_json(improved.as_json() | {"verdict": outcome and outcome.verdict.as_json()})
    sheet = improvement_sheet(improved)
    outputs.write_for_ci([sheet, *verdicts])
    if outputs.html:
        from gitork.views.html.pages import sheet_page

        write(outputs.html, sheet_page(sheet))
