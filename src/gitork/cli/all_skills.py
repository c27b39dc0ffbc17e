"""What the commands with `--all` share: `--shard`, one question, and the account at the end."""

import json
import re
import textwrap
from collections.abc import Callable, Iterable
from dataclasses import asdict
from typing import Any, TypeVar

import click

from gitork.bakeoff.budget import Budget
from gitork.bakeoff.run import Progress
from gitork.cli.common import tell, with_records
from gitork.cli.outputs import Outputs
from gitork.cli.spending import ask_before_calls, tell_warnings
from gitork.errors import NotFetched, NotTried, OrkError
from gitork.gate.all_skills import AllSkills, Expense, Planned, Result, Shard
from gitork.repo.git import Repo
from gitork.skills.layout import Skill
from gitork.skills.repo_state import RepoState
from gitork.spool import Spool
from gitork.views.accounting import accounting_line
from gitork.views.progress import progress_bar, progress_of_skills
from gitork.views.terminal import say
from gitork.views.totals import describe_errors, describe_total

Kept = TypeVar("Kept")
All = TypeVar("All", bound=AllSkills[Any, Any])


def _shard(ctx: click.Context, param: click.Parameter, value: str | None) -> Shard | None:
    if value is None:
        return None
    match = re.fullmatch(r"(\d+)/(\d+)", value)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise click.BadParameter("write it as I/N, with I from 1 to N")
    return Shard(int(match[1]), int(match[2]))


shard_option = click.option(
    "--shard", metavar="I/N", callback=_shard, help="With --all: only part I of N of the skills."
)


def previewed(take_skills: Callable[[RepoState], All]) -> All:
    """Previews every skill, and says what is amiss with any. Missing records are fetched once."""
    tries: list[All] = []

    def preview(repo: Repo) -> None:
        tries.append(skills := take_skills(RepoState(repo)))
        with progress_bar("Reading skills") as advance:
            skills.preview_each(lambda done, total: advance(Progress(done, total, 0)))
        for error in skills.errors.values():
            if isinstance(error, NotFetched):
                raise error

    try:
        with_records(preview)
    except NotFetched as error:
        if not (tries and error in tries[-1].errors.values()):
            raise
    for skill, each in tries[-1].previews.items():
        tell_warnings(each.warnings, f"warning: {skill.name}")
        tell_warnings(each.notes, f"note: {skill.name}")
    for message in describe_errors(tries[-1].errors):
        tell(message)
    return tries[-1]


def show_plans(
    skills: AllSkills[Planned, Any], describe: Callable[[Planned], str], outputs: Outputs
) -> None:
    """Ends a dry run, with each skill's plan and one total. A plan is a dataclass."""
    plans: list[Any] = [preview.plan for preview in skills.previews.values()]
    if outputs.as_json:
        print_json_list(map(asdict, plans))
    elif not outputs.take_stdout:
        for plan in plans:
            say(f"{describe(plan)}\n")
    for text in (describe_total(_expenses(skills)), accounting_line(skills.tally(dry_run=True))):
        (tell if outputs.take_stdout else say)(text)
    outputs.write_for_ci([])


def run_all(
    skills: AllSkills[Any, Result],
    budget: Budget,
    show: Callable[[Result], Kept],
    *,
    yes: bool,
    is_quiet: bool,
) -> Spool[Kept]:
    """Asks once, shows each skill's result as it ends, and then accounts for them all.

    It gives what `show` returned for each, in the order of the skills.
    """
    kept, ranks = Spool[Kept](), {skill: rank for rank, skill in enumerate(skills.previews)}
    expenses = _expenses(skills)
    roles = [role for each in expenses for role in each.roles]
    is_due = any(each.most for each in expenses)
    ask_before_calls(budget, roles, lambda: describe_total(expenses) if is_due else None, yes=yes)
    with progress_of_skills(len(skills.previews), budget) as one_more_ended:

        def on_end(skill: Skill, result: Result | OrkError) -> None:
            with one_more_ended():
                if not isinstance(result, OrkError):
                    kept.add(ranks[skill], show(result))
                    if not is_quiet:
                        say()
                elif skill in skills.errors and not isinstance(result, NotTried):
                    tell(describe_errors({skill: result})[0])

        skills.run(on_end)
    account_for(skills, is_quiet=is_quiet)
    return kept


def account_for(skills: AllSkills[Any, Any], *, is_quiet: bool) -> None:
    errors = skills.errors.items()
    if untried := {skill: error for skill, error in errors if isinstance(error, NotTried)}:
        tell("\n".join(describe_errors(untried)))
    (tell if is_quiet else say)(accounting_line(skills.tally(dry_run=False)))


def print_json_list(values: Iterable[object]) -> None:
    """Prints what `print_json` would, holding one value at a time."""
    opening = "["
    for value in values:
        click.echo(f"{opening}\n{textwrap.indent(json.dumps(value, indent=2), '  ')}", nl=False)
        opening = ","
    click.echo("[]" if opening == "[" else "\n]")


def _expenses(skills: AllSkills[Any, Any]) -> list[Expense]:
    return [each.expense for each in skills.previews.values() if each.expense]
