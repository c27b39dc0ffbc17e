"""`seal` and `retire`."""

import math
import re

import click

from gitork.cli.common import commit_options, json_option, reason_option, with_records
from gitork.cli.results import report_change
from gitork.gate.seal import retire, seal_holdout
from gitork.gate.seal_options import SealOptions
from gitork.ledger.records import Evidence
from gitork.skills.committing import Committing
from gitork.skills.seal import TOOL_NAME


def _score(ctx: click.Context, param: click.Parameter, value: float | None) -> float | None:
    if value is not None and (math.isnan(value) or not 0 <= value <= 10):
        raise click.BadParameter("scores run from 0 to 10")
    return value


def _tools(ctx: click.Context, param: click.Parameter, value: str | None) -> list[str] | None:
    if value is None:
        return None
    names = re.findall(r"[^\s,]+", value)
    if not all(re.match(TOOL_NAME, name) for name in names):
        # A skill's own `allowed-tools` would widen a rule such as Bash(git:*) to the whole tool.
        raise click.BadParameter("name whole tools as Claude Code spells them, like Write,Bash")
    return names


@click.command("seal")
@click.argument("skill")
@click.option(
    "--margin",
    type=float,
    callback=_score,
    help="The gain a challenger needs.  [first default: 0.5]",
)
@click.option("--min-pass", type=float, callback=_score, help="The score a challenger needs.")
@click.option(
    "--evidence",
    type=click.Choice(["test", "margin"]),
    help="`margin` switches the test against noise off.  [first default: test]",
)
@click.option("--rubric", metavar="PATH", help="A rubric other than evals/rubric.json.")
@click.option(
    "--context",
    metavar="PATH",
    multiple=True,
    help="A path outside the skill that it reads, from the root. Repeatable; '' for none.",
)
@click.option(
    "--tools",
    metavar="LIST",
    callback=_tools,
    help="Tools for runs, like Write,Edit,Bash; '' for none. They can always read.",
)
@click.option(
    "--allow-no-worse/--forbid-no-worse",
    "no_worse",
    default=None,
    help="Whether `promote --no-worse` may be used.  [first default: forbid]",
)
@click.option("--runner-model", metavar="ID", help="The only model that may run; '' for any.")
@click.option("--judge-model", metavar="ID", help="The only model that may judge; '' for any.")
@click.option("--name", help="The name to fix, if the folder's name is taken.")
@reason_option(required=False)
@commit_options
@json_option
def seal_command(
    skill: str,
    margin: float | None,
    min_pass: float | None,
    evidence: Evidence | None,
    rubric: str | None,
    context: tuple[str, ...],
    tools: list[str] | None,
    no_worse: bool | None,
    runner_model: str | None,
    judge_model: str | None,
    name: str | None,
    reason: str,
    committing: Committing,
    as_json: bool,
) -> None:
    """Lock SKILL's evals/holdout.jsonl, its rubric and its thresholds.

    The first seal makes the committed skill the champion. Sealing again needs a reason, is
    recorded as a waiver, and keeps the settings that you do not give.
    """
    options = SealOptions(
        margin,
        min_pass,
        evidence,
        rubric,
        list(context) or None,
        tools,
        no_worse,
        runner_model,
        judge_model,
    )
    sealed = with_records(
        lambda repo: seal_holdout(repo, skill, options, reason, committing, new_name=name)
    )
    report_change(sealed, as_json)


@click.command("retire")
@click.argument("skill")
@reason_option(required=True)
@commit_options
@json_option
def retire_command(skill: str, reason: str, committing: Committing, as_json: bool) -> None:
    """Stop gating SKILL, as a waiver. Its cases, versions and records stay."""
    report_change(with_records(lambda repo: retire(repo, skill, reason, committing)), as_json)
