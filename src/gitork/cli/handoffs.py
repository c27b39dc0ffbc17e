"""`handoff`."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import click

from gitork.cli.common import json_option, on_terminal, print_json, tell
from gitork.cli.lessons import scan_aloud
from gitork.cli.protocol_options import (
    EXISTING_FILE,
    NEW_FILE,
    lang_option,
    language,
    memory_option,
    repo_if_any,
    set_option,
)
from gitork.errors import FileError, OrkError
from gitork.files import read_text, replace_file
from gitork.protocols.forms import assigned, filled, template
from gitork.protocols.handoffs import checking, drafting
from gitork.protocols.handoffs.agents import Executor
from gitork.protocols.handoffs.checking import HandoffFinding
from gitork.protocols.handoffs.papers import BRIEF_FIELDS, REPORT_FIELDS, Paper
from gitork.protocols.handoffs.running import report_path, run_brief
from gitork.tally import Language
from gitork.text import printable
from gitork.views.terminal import lines

_batch_option = click.option(
    "--batch/--no-batch",
    default=None,
    help="Whether the report needs a tally.  [default: told from the wording]",
)


@click.group("handoff")
def handoff_command() -> None:
    """Write a brief for another agent, run it, and check its report."""


def _warn(path: Path, findings: Sequence[HandoffFinding]) -> None:
    for finding in findings:
        tell(f"warning: {FileError(str(path), finding.line, finding.message).message}")


def _as_json(findings: Sequence[HandoffFinding]) -> list[dict[str, object]]:
    return [{"rule": each.rule, "message": each.message, "line": each.line} for each in findings]


def _chosen(offers: list[str], yes: bool) -> list[str]:
    """The offers that the user lets into the brief.

    Lessons are private and a brief gets sent, so nothing goes in unasked.
    """
    if yes or not offers:
        return offers
    if on_terminal():
        ask = "{}\nPut this in CONTEXT?".format
        return [each for each in offers if click.confirm(printable(ask(each)), True, err=True)]
    tell(
        "\n".join(
            [
                "Related, and not in the brief (--yes puts them in CONTEXT):",
                *(f"- {each}" for each in offers),
            ]
        )
    )
    return []


@handoff_command.command()
@click.argument("objective", required=False)
@set_option
@click.option(
    "-o",
    "--out",
    type=NEW_FILE,
    metavar="PATH",
    help="- for stdout.  [default: handoffs/TASK_ID.md]",
)
@click.option("--report", is_flag=True, help="Write a report's form instead.")
@click.option("-y", "--yes", is_flag=True, help="Put all that is related in CONTEXT.")
@memory_option
@lang_option
def new(
    objective: str | None,
    assignments: tuple[str, ...],
    out: Path | None,
    report: bool,
    yes: bool,
    memory_dir: Path | None,
    lang: Language | None,
) -> None:
    """Write a brief, and print its path.

    The executor inherits no memory, so this offers the related decisions and lessons for CONTEXT.
    """
    repo = repo_if_any()
    folder = repo.root / drafting.FOLDER if repo else Path(drafting.FOLDER)
    if report:
        text = filled(template("REPORT.md", language(lang)), assigned(assignments, REPORT_FIELDS))
        out = out or Path("-")
    else:
        values = {"TASK_ID": drafting.new_task_id(folder)}
        values |= ({"OBJECTIVE": objective} if objective else {}) | assigned(
            assignments, BRIEF_FIELDS
        )
        out = out or Path(os.path.relpath(drafting.file_for(folder, values["TASK_ID"])))
        topic = values.get("OBJECTIVE", "")
        offers = drafting.related(repo, scan_aloud(memory_dir), topic) if topic else []
        text = drafting.brief_text(repo, language(lang), values, _chosen(offers, yes))
    if str(out) == "-":
        lines([text.rstrip("\n")])
    elif out.exists():
        raise FileError(str(out), None, "already exists", "give --out another path")
    else:
        replace_file(out, text)
        lines([str(out)])


@handoff_command.command()
@click.argument("file", type=EXISTING_FILE)
@click.option("--brief", type=EXISTING_FILE, help="The brief that the report FILE answers.")
@_batch_option
@click.option("--strict", is_flag=True, help="Exit 1 on a warning.")
@json_option
def check(file: Path, brief: Path | None, batch: bool | None, strict: bool, as_json: bool) -> None:
    """Warn about what a brief or a report lacks.

    Warnings go to stderr, and change the exit code only with --strict.
    """
    paper, templates = Paper(read_text(file)), checking.known_templates(repo_if_any())
    brief = brief or checking.brief_beside(file)
    if is_report := bool(brief or paper.is_report):
        asked = Paper(read_text(brief)) if brief else None
        findings = checking.report_findings(paper, asked, templates, batch)
    else:
        findings = checking.brief_findings(paper, templates)
    kind = "report" if is_report else "brief"
    _warn(file, findings)
    if as_json:
        print_json({"ok": not findings, "kind": kind, "warnings": _as_json(findings)})
    elif not findings:
        lines([f"{file}: the {kind} is in order."])
    sys.exit(1 if strict and findings else 0)


@handoff_command.command()
@click.option("--prompt-file", type=EXISTING_FILE, required=True, help="The brief.")
@click.option(
    "--cwd",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    required=True,
    help="Where the agent works.",
)
@click.option("--agent", type=click.Choice(["codex", "claude"]), default="codex", show_default=True)
@click.option("--model", metavar="MODEL", help="Instead of the agent's own choice.")
@click.option("--read-only", is_flag=True, help="The agent may not change files.")
@click.option(
    "--timeout",
    type=click.FloatRange(min=0, min_open=True),
    metavar="SECONDS",
    help="Stop it after this long.",
)
@click.option("--report", type=NEW_FILE, metavar="PATH", help="[default: BRIEF.report.md]")
@_batch_option
@click.option("--strict", is_flag=True, help="Treat warnings as errors.")
@json_option
def run(
    prompt_file: Path,
    cwd: Path,
    agent: Literal["codex", "claude"],
    model: str | None,
    read_only: bool,
    timeout: float | None,
    report: Path | None,
    batch: bool | None,
    strict: bool,
    as_json: bool,
) -> None:
    """Give a brief to an agent, and save its report.

    Exits 0 for DONE, 1 for FAILED, 3 for PARTIAL, 4 for BLOCKED, and 5 when no valid report came.
    A brief with no TASK_ID is free-form: the agent's output and exit code are passed on.
    """
    brief, templates = Paper(read_text(prompt_file)), checking.known_templates(repo_if_any())
    if not brief.text.strip():
        raise FileError(str(prompt_file), None, "is empty")
    _warn(prompt_file, findings := checking.brief_findings(brief, templates))
    if strict and findings:
        raise OrkError("the brief was not sent", "write its done criteria, or leave out --strict")
    executor = Executor(
        agent, cwd, model, read_only, timeout, lambda data: click.echo(data, nl=False, err=True)
    )
    if not brief.is_structured_brief:
        if report or as_json:
            raise OrkError("a free-form brief gets no report", "give it a TASK_ID and an OBJECTIVE")
        finished = executor.run(brief.text)
        click.echo(finished.stdout, nl=False)
        sys.exit(finished.status if finished.status >= 0 else 128 - finished.status)
    outcome = run_brief(executor, brief, report_path(prompt_file, report), templates, batch)
    code = outcome.exit_code(strict=strict)
    if as_json:
        facts = {"status": outcome.report.status, "exit_code": code, "path": str(outcome.path)}
        print_json(
            facts | {"report": outcome.report.fields, "warnings": _as_json(outcome.findings)}
        )
    else:
        lines([outcome.report.text.rstrip("\n")])
    _warn(outcome.path, outcome.findings)
    tell(f"Saved the report as {outcome.path}.")
    sys.exit(code)
