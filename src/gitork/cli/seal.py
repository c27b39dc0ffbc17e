"""`seal` and `retire`."""

import re
import sys
from functools import partial
from typing import NamedTuple

import click

from gitork.backends.protocol import MCP_PREFIX
from gitork.cli.common import (
    commit_options,
    confirm,
    json_option,
    reason_option,
    require_one_or_all,
    with_records,
    yes_option,
)
from gitork.cli.results import report_batch, report_change, report_erasure
from gitork.gate.seal import retire, seal_holdout
from gitork.gate.seal_all import seal_all
from gitork.gate.seal_options import SealOptions
from gitork.ledger.records import Evidence, NoWorseTest
from gitork.skills.committing import Committing
from gitork.skills.layout import MOCKS
from gitork.skills.seal import TOOL_NAME
from gitork.text import shell_word

_ONLY = "only:"


def _score(ctx: click.Context, param: click.Parameter, value: float | None) -> float | None:
    if value is not None and not 0 <= value <= 10:
        raise click.BadParameter("scores run from 0 to 10")
    return value


class _Tools(NamedTuple):
    """What `--tools` asks for. See `SealOptions`."""

    names: list[str] | None = None
    gives_declared: bool | None = None
    does_without: bool = False


def _tools(ctx: click.Context, param: click.Parameter, value: str | None) -> _Tools:
    if value is None:
        return _Tools()
    value = value.strip()
    if value.lower() == "declared":
        return _Tools(None, True)
    if value.lower() == "available":
        return _Tools(None, True, does_without=True)
    if value.lower() in ("", "none"):
        return _Tools([], False)
    names = re.findall(r"[^\s,]+", value.removeprefix(_ONLY))
    if any(name.startswith(MCP_PREFIX) for name in names):
        raise click.BadParameter(
            f"runs get MCP tools as mocks. Leave them out here, and put them in the skill's {MOCKS}"
            ', like {"mcp__desk__list": "Two tickets."}'
        )
    if not all(re.match(TOOL_NAME, name) for name in names):
        # A skill's own `allowed-tools` would widen a rule such as Bash(git:*) to the whole tool.
        raise click.BadParameter("name whole tools as Claude Code spells them, like Write,Bash")
    return _Tools(names, not value.startswith(_ONLY))


@click.command("seal")
@click.argument("skill", required=False)
@click.option("--all", "every", is_flag=True, help="Every skill that has cases, in one commit.")
@click.option(
    "--margin",
    type=float,
    callback=_score,
    metavar="POINTS",
    help="The gain that a challenger needs.  [default: 0.5]",
)
@click.option(
    "--min-pass",
    type=float,
    callback=_score,
    metavar="SCORE",
    help="The score that a challenger needs.",
)
@click.option(
    "--evidence",
    type=click.Choice(["test", "margin"]),
    help="`margin` switches the test against noise off.  [default: test]",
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
    help="The tools that runs get, like Write,Bash. A skill that needs more cannot be run, unless "
    "you write `only:Write,Bash`, `none`, or `available` for those that the runner can give.  "
    "[default: declared]",
)
@click.option(
    "--allow-network/--forbid-network",
    "network",
    default=None,
    help="Whether commands in the sandbox may use the network.  [default: forbid]",
)
@click.option(
    "--allow-no-worse/--forbid-no-worse",
    "no_worse",
    default=None,
    help="Whether `promote --no-worse` may be used.  [default: allow]",
)
@click.option(
    "--no-worse-test",
    type=click.Choice(["light", "betting"]),
    help="`betting` is stricter, and takes over twice the runs.  [default: light]",
)
@click.option("--runner-model", metavar="ID", help="The only model that may run; '' for any.")
@click.option("--judge-model", metavar="ID", help="The only model that may judge; '' for any.")
@click.option("--name", help="The skill's name, if another skill has its folder's name.")
@reason_option(required=False)
@commit_options
@json_option
def seal_command(
    skill: str | None,
    every: bool,
    margin: float | None,
    min_pass: float | None,
    evidence: Evidence | None,
    rubric: str | None,
    context: tuple[str, ...],
    tools: _Tools,
    network: bool | None,
    no_worse: bool | None,
    no_worse_test: NoWorseTest | None,
    runner_model: str | None,
    judge_model: str | None,
    name: str | None,
    reason: str,
    committing: Committing,
    as_json: bool,
) -> None:
    """Lock SKILL's evals/holdout.jsonl, its rubric and its thresholds.

    The first seal makes the committed skill the champion. The defaults below are for that seal:
    sealing again keeps the settings that you do not give. Unless it only adds cases, it needs a
    reason and is recorded as a waiver. It also mends a skill whose record is lost for good.

    With --all, a skill that has only practice cases gets an open seal on a copy of them. Exits 1
    if a skill could not be sealed.
    """
    require_one_or_all(skill, every)
    if every and name:
        raise click.UsageError("--name goes with one skill")
    options = SealOptions(
        margin=margin,
        min_pass=min_pass,
        evidence=evidence,
        rubric=rubric,
        context=list(context) or None,
        tools=tools.names,
        gives_declared=tools.gives_declared,
        does_without=tools.does_without,
        network=network,
        no_worse=no_worse,
        no_worse_test=no_worse_test,
        runner_model=runner_model,
        judge_model=judge_model,
        command=" ".join(["git ork", *map(shell_word, sys.argv[1:])]),
    )
    if not skill:
        batch = with_records(lambda repo: seal_all(repo, options, reason, committing))
        report_batch(batch, as_json)
    seal = partial(
        seal_holdout,
        name=skill,
        options=options,
        reason=reason,
        committing=committing,
        new_name=name,
    )
    report_change(with_records(seal, last_resort=partial(seal, give_up=True)), as_json)


@click.command("retire")
@click.argument("skill")
@click.option(
    "--erase",
    "numbers",
    metavar="VERSION",
    multiple=True,
    help="Keep gating it, and erase this version's content for good. Repeatable.",
)
@reason_option(required=True)
@commit_options
@yes_option
@json_option
def retire_command(
    skill: str,
    numbers: tuple[str, ...],
    reason: str,
    committing: Committing,
    yes: bool,
    as_json: bool,
) -> None:
    """Stop gating SKILL, as a waiver. Its cases, versions and records stay.

    With --erase it retires only those versions. Their content and reasons go from every clone and
    remote that syncs, and SKILL's drafts and backups and the call cache go from this clone.
    """
    if not numbers:
        retired = with_records(lambda repo: retire(repo, skill, reason, committing))
        report_change(retired, as_json)
        return
    if not committing.commit:
        raise click.UsageError("--erase cannot be staged, so it does not go with --no-commit")
    from gitork.sync.erase import erase, plan_erasure

    planned = with_records(lambda repo: plan_erasure(repo, skill, list(numbers)))
    if not yes:
        confirm(f"Erase {planned.summary} for good?")
    report_erasure(erase(planned, reason), as_json)
