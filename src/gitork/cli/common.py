"""What several commands share: options, questions and JSON output."""

import json
import re
import sys
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import click

from gitork.errors import Declined, OrkError
from gitork.repo.git import Repo
from gitork.text import printable
from gitork.views.plain import fitted

Command = TypeVar("Command", bound=Callable[..., Any])
Result = TypeVar("Result")

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
yes_option = click.option("-y", "--yes", is_flag=True, help="Do not ask.")


def verify_option(command: Command) -> Command:
    """Gives the command the parameter `committing`."""

    @wraps(command)
    def bundled(*, no_verify: bool, no_commit: bool = False, **others: object) -> object:
        from gitork.skills.committing import Committing  # too slow to load for hooks

        return command(committing=Committing(not no_commit, not no_verify, tell), **others)

    help = "Skip your own pre-commit and commit-msg hooks."
    return click.option("--no-verify", is_flag=True, help=help)(cast(Command, bundled))


def commit_options(command: Command) -> Command:
    """The same, for a command that can also leave its change staged."""
    help = "Stage the change instead of committing it."
    return click.option("--no-commit", is_flag=True, help=help)(verify_option(command))


def _dollars(ctx: click.Context, param: click.Parameter, value: str | None) -> float | None:
    if value is None:
        return None
    if not (amount := re.fullmatch(r"\$?(\d+\.?\d*|\.\d+)", value.strip())):
        raise click.BadParameter("give an amount of dollars, like 2.50")
    return float(amount[1])


dry_run_option = click.option(
    "--dry-run", is_flag=True, help="Check everything and estimate the cost, but call no model."
)
max_cost_option = click.option(
    "--max-cost",
    metavar="USD",
    callback=_dollars,
    help="Stop before the cost would pass this amount.",
)


def seconds(ctx: click.Context, param: click.Parameter, value: float | None) -> float | None:
    """The callback of a `--timeout`. Click's own range would let nan through."""
    if value is not None and not value > 0:
        raise click.BadParameter("give a number of seconds above 0")
    return value


def reason_option(*, required: bool) -> Callable[[Command], Command]:
    def stripped(ctx: click.Context, param: click.Parameter, value: str | None) -> str:
        if required and not (value or "").strip():
            raise click.BadParameter("the reason cannot be empty")
        return printable(value or "").strip()

    return click.option(
        "-m",
        "--reason",
        required=required,
        callback=stripped,
        metavar="REASON",
        help="Why, for the record. Your team will see it.",
    )


def bump_option(default: str | None, shown: str) -> Callable[[Command], Command]:
    return click.option(
        "--bump",
        type=click.Choice(["major", "minor", "patch"]),
        default=default,
        help="Which part of the version grows. A higher version in the frontmatter is used "
        f"instead.  [default: {shown}]",
    )


def require_one_or_all(skill: str | None, every: bool, shard: object = None) -> None:
    if bool(skill) == every:
        raise click.UsageError("name one skill, or pass --all")
    if shard and not every:
        raise click.UsageError("--shard goes with --all")


def open_repo() -> Repo:
    """This repository, with whatever a killed command left half done completed."""
    from gitork.skills.journal import complete_interrupted_work

    repo = Repo()
    for message in complete_interrupted_work(repo):
        tell(message)
    return repo


def with_records(
    action: Callable[[Repo], Result], last_resort: Callable[[Repo], Result] | None = None
) -> Result:
    """Runs the action on this repository, fetching the records that it lacks."""
    from gitork.sync.fetching import fetching_as_needed

    return fetching_as_needed(open_repo(), action, tell, last_resort)


def print_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2))


def tell(message: str) -> None:
    """Prints a remark on stderr, apart from the results."""
    click.echo(fitted(message, sys.stderr), err=True)


def on_terminal() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def confirm(question: str, *, default: bool = False) -> None:
    """Asks a question, and raises unless the answer is yes."""
    if not on_terminal():
        raise OrkError(f"cannot ask without a terminal: {question}", "pass --yes")
    if not click.confirm(question, default=default, err=True):
        raise Declined("nothing was done")


def with_fix(message: str, error: OrkError) -> str:
    return f"{message}\nfix: {error.fix}" if error.fix else message
