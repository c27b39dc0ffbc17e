"""`list`, `log` and `show`."""

from dataclasses import asdict
from pathlib import Path

import click

from gitork.cli.common import json_option, print_json, with_records
from gitork.cli.outputs import Outputs, ci_options, html_option, write
from gitork.ledger.read import Ledger
from gitork.skills.history import find_record, newest_records
from gitork.skills.summaries import summaries
from gitork.views.records import show_log, show_record, show_skills


@click.command("list")
@json_option
def list_command(as_json: bool) -> None:
    """List the skills in this repository, with their versions and holdouts."""
    skills = with_records(summaries)
    print_json([asdict(skill) for skill in skills]) if as_json else show_skills(skills)


@click.command("log")
@click.argument("skill", required=False)
@click.option(
    "-n", "--max-count", type=click.IntRange(min=0), metavar="N", help="Only the newest N."
)
@json_option
def log_command(skill: str | None, max_count: int | None, as_json: bool) -> None:
    """List the ledger's records, or SKILL's, newest first. `git log notes/ork` shows the same."""
    records = with_records(lambda repo: newest_records(Ledger(repo), skill, max_count))
    print_json([record.as_json() for record in records]) if as_json else show_log(records)


@click.command("show")
@click.argument("what", metavar="[RECORD|SKILL]", required=False)
@click.argument("version", required=False)
@html_option
@click.option(
    "--holdout-text", is_flag=True, help="With --html: add the holdout's prompts and outputs."
)
@ci_options
@json_option
def show_command(
    what: str | None,
    version: str | None,
    html: Path | None,
    holdout_text: bool,
    markdown: bool,
    junit: Path | None,
    as_json: bool,
) -> None:
    """Show a record: by its id, the one that made SKILL's VERSION, or else the newest."""
    if holdout_text and not html:
        raise click.UsageError("--holdout-text goes with --html")
    outputs = Outputs(as_json, markdown, junit, html)
    record = with_records(lambda repo: find_record(Ledger(repo), what, version))
    if as_json:
        print_json(record.as_json())
    elif not outputs.take_stdout:
        show_record(record, with_origin=True)
    outputs.write_for_ci([record])
    if html:
        from gitork.views.html.pages import record_page

        write(html, record_page(with_records(Ledger), record, holdout_text=holdout_text))
