"""`release` and `rollback`."""

import click

from gitork.cli.common import (
    bump_option,
    commit_options,
    confirm,
    json_option,
    reason_option,
    require_one_or_all,
    with_records,
    yes_option,
)
from gitork.cli.results import report_batch, report_change
from gitork.skills.committing import Committing
from gitork.skills.release import release, release_all
from gitork.skills.rollback import plan_rollback, roll_back
from gitork.skills.version_numbers import Bump


@click.command("release")
@click.argument("skill", required=False)
@click.option("--all", "every", is_flag=True, help="Every skill that has changed.")
@reason_option(required=True)
@bump_option("patch", shown="patch")
@commit_options
@json_option
def release_command(
    skill: str | None, every: bool, reason: str, bump: Bump, committing: Committing, as_json: bool
) -> None:
    """Commit SKILL as it is on disk and make it a version, without a bake-off.

    On a sealed skill this is a waiver, which `verify --base` asks a reviewer to let in.
    """
    require_one_or_all(skill, every)
    if skill:
        report_change(
            with_records(lambda repo: release(repo, skill, reason, bump, committing)), as_json
        )
        return
    report_batch(with_records(lambda repo: release_all(repo, reason, bump, committing)), as_json)


@click.command("rollback")
@click.argument("skill")
@click.argument("target", metavar="VERSION|REV")
@reason_option(required=False)
@commit_options
@yes_option
@json_option
def rollback_command(
    skill: str, target: str, reason: str, committing: Committing, yes: bool, as_json: bool
) -> None:
    """Put SKILL's content back as it was, in a new commit.

    Its cases stay as they are. Uncommitted edits are backed up first.
    """
    rollback = with_records(lambda repo: plan_rollback(repo, skill, target))
    if not yes:
        edits = ", backing up and replacing your edits" if rollback.has_edits else ""
        confirm(f"Roll {rollback.state.skill.name} back to {target}{edits}?")
    report_change(roll_back(rollback, reason, committing), as_json)
