"""`promote`."""

import sys
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

import click

from gitork.audit.unpinned import unpinned_edit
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
    bump_option,
    commit_options,
    dry_run_option,
    json_option,
    print_json,
    require_one_or_all,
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
    tell_above_the_bar,
    tell_failures,
    tell_warnings,
)
from gitork.errors import OrkError
from gitork.gate.all_skills import Shard
from gitork.gate.applying import Challenge, Outcome
from gitork.gate.contest import Contest
from gitork.gate.prepare import replay_or_prepare
from gitork.gate.promote import promote
from gitork.gate.promote_all import Promotions
from gitork.gate.replay import Replay
from gitork.ledger.records import Verdict
from gitork.skills.committing import Committing
from gitork.skills.repo_state import RepoState
from gitork.skills.state import Branch, SkillState
from gitork.skills.version_numbers import Bump
from gitork.views.changes import describe_plan, show_outcome
from gitork.views.plain import finding_lines
from gitork.views.routes import with_routes
from gitork.views.totals import Sheets


@click.command("promote")
@click.argument("skill", required=False)
@click.option("--all", "every", is_flag=True, help="Every sealed skill that has been edited.")
@shard_option
@click.option(
    "--from", "source", metavar="REV|PATH", help="Take the edit from here, not from the work tree."
)
@click.option(
    "--no-worse",
    is_flag=True,
    help="Also promote an edit that does not win, if it loses less than the margin.",
)
@click.option(
    "--record-only",
    is_flag=True,
    help="Record the verdict but make no version, as in CI. --from REV then grades the merge "
    "of REV into HEAD.",
)
@fresh_option
@bake_off_options
@dry_run_option
@bump_option(None, shown="minor for a win, else patch")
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
    record_only: bool,
    fresh: bool,
    backends: Backends,
    budget: Budget,
    dry_run: bool,
    bump: Bump | None,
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
    require_one_or_all(skill, every, shard)
    outputs = Outputs(as_json, markdown, junit)

    def contest_of(repo_state: RepoState, name: str, committing: Committing) -> Contest | Replay:
        how = {"no_worse": no_worse, "fresh": fresh, "record_only": record_only}
        return replay_or_prepare(repo_state, name, source, backends, budget, committing, **how)

    if not skill:
        committing = replace(committing, tell=tell_above_the_bar)
        promotions = previewed(
            lambda found: Promotions(found, shard or Shard(), contest_of, committing, bump)
        )
        if dry_run:
            show_plans(promotions, describe_plan, outputs)
        else:
            _promote_all(promotions, budget, outputs, yes=yes)
            if not (source or record_only) and promotions.exit_code:
                _tell_of_ungraded_commits(promotions)
        sys.exit(promotions.exit_code)
    if dry_run:
        committing = Committing(commit=False)  # so that no hook runs
    contest = with_records(lambda repo: contest_of(RepoState(repo), skill, committing))
    if dry_run:
        _tell_remarks(contest)
        plan = contest.plan()
        outputs.show_plan(plan, with_routes(describe_plan(plan), plan.routes))
        return
    outcome = hold(contest, outputs, yes=yes, bump=bump)
    if as_json:
        print_json(outcome.verdict.as_json())
    outputs.write_for_ci([outcome.verdict])
    sys.exit(outcome.exit_code)


def hold(
    contest: Contest | Replay, outputs: Outputs, *, yes: bool, bump: Bump | None = None
) -> Outcome:
    """Announces a contest, holds it, and reports how it ended."""
    _tell_remarks(contest)

    def describe() -> str | None:
        plan = contest.plan()
        return describe_plan(plan) if plan.calls.most else None

    with ExitStack() as stack:
        if isinstance(contest, Contest):
            calls = spending(contest.skill.name, contest.bake_off.caller, describe, yes=yes)
            contest.bake_off.on_progress = stack.enter_context(calls)
        outcome = run_alone(promote(contest, bump))
    _show(outcome, outputs)
    return outcome


def _show(outcome: Outcome, outputs: Outputs, *, is_one_of_many: bool = False) -> None:
    skill = outcome.verdict.skill if is_one_of_many else None
    whose = f"{skill}: " if skill else ""
    if not outputs.take_stdout:
        show_outcome(outcome)
    elif outcome.not_applied:
        tell(f"{whose}The win is recorded, but nothing was committed: {outcome.not_applied}.")
    if outcome.refusal:
        tell(with_fix(f"error: {whose}{outcome.refusal.message}", outcome.refusal))
    tell_failures(outcome.failures, skill, outcome.hindrances)
    for remark in outcome.published.remarks:
        tell(f"{whose}{remark}")


def _tell_remarks(contest: Challenge) -> None:
    tell_warnings(contest.warnings)
    tell_warnings(contest.notes, "note")


def _promote_all(promotions: Promotions, budget: Budget, outputs: Outputs, *, yes: bool) -> None:
    def show(outcome: Outcome) -> Verdict:
        _show(outcome, outputs, is_one_of_many=True)
        return outcome.verdict

    verdicts = run_all(promotions, budget, show, yes=yes, is_quiet=outputs.take_stdout)
    if outputs.as_json:
        print_json_list(verdict.as_json() for verdict in verdicts)
    outputs.write_for_ci(Sheets(verdicts, promotions.errors, is_ruling=True))


def _tell_of_ungraded_commits(promotions: Promotions) -> None:
    """Text that is committed stays in use whatever its verdict, so the user must decide on it."""
    branch = Branch.read(promotions.repo_state.repo)
    for skill in sorted({*promotions.previews, *promotions.errors}):
        with suppress(OrkError):  # it has been shown
            if (edit := unpinned_edit(SkillState(branch, skill))) and not edit.has_passed:
                tell(finding_lines(edit.finding(), "note"))
