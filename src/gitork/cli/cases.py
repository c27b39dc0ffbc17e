"""`cases import`, `cases draft` and `cases check`."""

import sys
from functools import partial
from pathlib import Path

import click

from gitork.authoring.calibration import Calibrator
from gitork.authoring.checking import Checked, Checks
from gitork.authoring.drafting import CaseDrafting
from gitork.authoring.filing import DEFAULT_SHARE, Filing
from gitork.authoring.review import review
from gitork.bakeoff.budget import Budget
from gitork.bakeoff.panel import Backends
from gitork.bakeoff.pool import run_alone
from gitork.bakeoff.run import Progress
from gitork.cli.all_skills import (
    previewed,
    print_json_list,
    run_all,
    shard_option,
)
from gitork.cli.common import (
    json_option,
    on_terminal,
    open_repo,
    print_json,
    require_one_or_all,
    tell,
    with_records,
    yes_option,
)
from gitork.cli.spending import (
    bake_off_options,
    budget_options,
    spending,
    tell_failures,
    tell_warnings,
)
from gitork.errors import INCOMPLETE, INTERRUPTED, OrkError
from gitork.gate.all_skills import Shard
from gitork.gate.on_disk import SkillOnDisk
from gitork.skills.repo_state import RepoState
from gitork.views.cases import (
    describe_calibration,
    describe_draft,
    describe_drafting,
    show_filed,
    show_review,
)


def _share(ctx: click.Context, param: click.Parameter, value: float | None) -> float | None:
    if value is not None and not 0 <= value <= 1:
        raise click.BadParameter("a share runs from 0 to 1")
    return value


_share_option = click.option(
    "--holdout",
    "share",
    type=float,
    callback=_share,
    metavar="SHARE",
    help=f"The share that goes to the holdout, from 0 to 1.  [default: {DEFAULT_SHARE}; 0 once "
    "sealed]",
)


@click.group("cases")
def cases_command() -> None:
    """Import, draft and check a skill's cases."""


@cases_command.command("import", short_help="Bring in cases from a file or a folder")
@click.argument("skill")
@click.argument("file", type=click.Path(exists=True, path_type=Path))
@_share_option
@click.option("--dry-run", is_flag=True, help="Say what would happen, and write nothing.")
@json_option
def import_command(
    skill: str, file: Path, share: float | None, dry_run: bool, as_json: bool
) -> None:
    """Split FILE's cases between SKILL's holdout and its practice cases.

    FILE is an evals.json, a test-cases.json, promptfoo tests, CSV, JSON Lines, or a folder of
    `claude plugin eval` cases. From SKILL's own evals/evals.json, the holdout's share is moved out.
    """
    filing = Filing(open_repo(), skill)
    filed = filing.file(filing.read(file), share)
    if not dry_run:
        filing.save(filed)
    print_json(filed.as_json()) if as_json else show_filed(filed, skill, saved=not dry_run)
    if len(filed.left_out) == filed.total:
        raise OrkError("no case could be used", "mend what is named above, and run it again")


@cases_command.command("draft", short_help="Have a model write cases")
@click.argument("skill")
@click.option(
    "-n",
    "--number",
    type=click.IntRange(1, 200),
    default=20,
    show_default=True,
    metavar="N",
    help="How many cases.",
)
@_share_option
@click.option(
    "--drafter",
    "--runner",
    metavar="SPEC",
    help="What writes them.  [default: ork.drafter, or the runner]",
)
@budget_options
@yes_option
@json_option
def draft_command(
    skill: str,
    number: int,
    share: float | None,
    drafter: str | None,
    budget: Budget,
    yes: bool,
    as_json: bool,
) -> None:
    """Have a model write varied cases from what SKILL is for, marked with `drafted_by`.

    On a terminal you keep or drop each one. Nothing is sealed.

    Exits 4 if it got fewer than N.
    """
    drafting = draft_cases(skill, number, share, drafter, budget, yes=yes, as_json=as_json)
    if drafting.interrupted or drafting.shortfall:
        sys.exit(INTERRUPTED if drafting.interrupted else INCOMPLETE)


def draft_cases(
    skill: str,
    number: int,
    share: float | None,
    drafter: str | None,
    budget: Budget,
    *,
    runner: str | None = None,
    yes: bool = False,
    as_json: bool = False,
) -> CaseDrafting:
    drafting = CaseDrafting.open(open_repo(), skill, number, budget, drafter, runner)
    describe = partial(describe_drafting, drafting)
    with spending(drafting.filing.skill.name, drafting.caller, describe, yes=yes) as advance:
        drafting.run(lambda done: advance(Progress(done, number, 0)))
    tell_failures(drafting.failures)
    if shortfall := drafting.shortfall:
        tell(shortfall)
    if on_terminal() and not yes:
        _ask_about_each(drafting)
    # The files may have been edited in the minutes that drafting and reading took.
    filing = Filing(open_repo(), skill)
    filing.save(filed := filing.file(drafting.drafts, share))
    print_json(filed.as_json()) if as_json else show_filed(filed, skill, saved=True)
    return drafting


def _ask_about_each(drafting: CaseDrafting) -> None:
    """The drafts were paid for, so Ctrl-C loses none that the user has kept."""
    for index, draft in enumerate(drafting.drafts):
        tell(describe_draft(draft, index + 1, len(drafting.drafts)))
        try:
            if not click.confirm("Keep it?", default=True, err=True):
                draft.leave_out("you dropped it")
        except click.Abort:
            drafting.interrupted = True
            for unread in drafting.drafts[index:]:
                unread.leave_out("you stopped before it")
            return


@cases_command.command("check", short_help="Find overlap, and what gain the holdout can detect")
@click.argument("skill", required=False)
@click.option("--all", "every", is_flag=True, help="Every skill that has a holdout.")
@shard_option
@click.option(
    "--calibrate", is_flag=True, help="Also measure the noise, the judge, and the room to improve."
)
@bake_off_options
@yes_option
@json_option
def check_command(
    skill: str | None,
    every: bool,
    shard: Shard | None,
    calibrate: bool,
    backends: Backends,
    budget: Budget,
    yes: bool,
    as_json: bool,
) -> None:
    """Find duplicates and overlap in SKILL's cases, and say what gain its holdout can detect.

    Only --calibrate calls a model. It runs the champion against itself and against no skill, and
    has the judge grade nonsense.

    Exits 1 on a problem, and 4 if the calibration is incomplete.
    """
    require_one_or_all(skill, every, shard)

    def show(checked: Checked) -> Checked:
        if not as_json:
            show_review(checked.review, checked.calibration)
        if calibration := checked.calibration:
            whose = checked.review.skill if every else None
            tell_failures(calibration.failures, whose, calibration.hindrances)
        return checked

    if not skill:
        checks = previewed(
            lambda found: Checks(found, shard or Shard(), backends, budget, calibrate=calibrate)
        )
        results = run_all(checks, budget, show, yes=yes, is_quiet=as_json)
        if as_json:
            print_json_list(checked.as_json() for checked in results)
        sys.exit(checks.exit_code)
    on_disk = with_records(lambda repo: SkillOnDisk(RepoState(repo), skill))
    holdout = on_disk.holdout()
    found, calibration = review(on_disk, holdout), None
    if calibrate:
        calibrator = with_records(
            lambda repo: Calibrator(SkillOnDisk(RepoState(repo), skill), holdout, backends, budget)
        )
        tell_warnings(calibrator.warnings)
        describe = partial(describe_calibration, calibrator)
        with spending(found.skill, calibrator.caller, describe, yes=yes) as calibrator.on_progress:
            calibration = run_alone(calibrator.run())
    checked = show(Checked(found, calibration))
    if as_json:
        print_json(checked.as_json())
    sys.exit(checked.exit_code)
