"""`report`, `analyze`, `use` and `feedback`."""

import sys
from dataclasses import asdict
from pathlib import Path

import click

from gitork.cli.common import json_option, open_repo, print_json, tell, with_records
from gitork.cli.outputs import STDOUT, Outputs, html_option, markdown_option, write
from gitork.evolution.analysis import analyze, report
from gitork.evolution.next_step import next_step
from gitork.skills.standings import standings
from gitork.text import count, printable
from gitork.usage.by_hand import record_feedback, record_use
from gitork.views.terminal import say
from gitork.views.usage import report_comment, show_analysis, show_report


@click.command("report")
@click.option("--check", is_flag=True, help="Exit 1 if there is an alert.")
@html_option
@markdown_option
@json_option
def report_command(
    check: bool = False, html: Path | None = None, markdown: bool = False, as_json: bool = False
) -> None:
    """Show every skill's version, score, uses, success rate, edits, suggestions and alerts."""
    outputs = Outputs(as_json, markdown, html=html)
    repo, healths = with_records(lambda repo: (repo, report(repo)))
    versions = standings(repo, [health.skill for health in healths])
    if as_json:
        print_json([each.as_json() | versions[each.skill]._asdict() for each in healths])
    elif markdown:
        write(STDOUT, report_comment(healths, versions))
    elif not outputs.take_stdout:
        show_report(healths, versions, next_step(repo, healths))
    if html:
        from gitork.evolution.portraits import portraits
        from gitork.protocols.decisions.decision_set import DecisionSet
        from gitork.views.html.report import report_page

        drawn = with_records(lambda repo: portraits(repo, healths))
        write(html, report_page(repo.root.name, drawn, DecisionSet.in_work_tree(repo)))
    sys.exit(1 if check and any(health.alerts for health in healths) else 0)


@click.command("analyze")
@click.argument("skill")
@json_option
def analyze_command(skill: str, as_json: bool) -> None:
    """Show what people keep changing in SKILL's output, with samples."""
    analysis = with_records(lambda repo: analyze(repo, skill))
    print_json(analysis.as_json()) if as_json else show_analysis(analysis)


@click.command("use")
@click.argument("skill")
@click.argument("files", metavar="[FILE]...", nargs=-1)
@json_option
def use_command(skill: str, files: tuple[str, ...], as_json: bool) -> None:
    """Count one use of SKILL, which has just produced these files.

    Later edits to them are its corrections. In Claude Code the hooks do this for you.
    """
    use = record_use(open_repo(), skill, list(files))
    for file, why in use.passed_over.items():
        tell(f"{file} is not followed: {why}")
    if as_json:
        print_json(asdict(use))
    else:
        say(f"Counted a use of {use.skill}, following {count(len(use.followed), 'file')}.")


@click.command("feedback")
@click.argument("skill")
@click.option("--ok", is_flag=True, help="It did its job.")
@click.option("--fail", is_flag=True, help="It did not.")
@click.option(
    "-m",
    "--message",
    default="",
    metavar="TEXT",
    help="Why. A note that recurs becomes a suggestion, and `improve` sends notes to its drafter.",
)
@json_option
def feedback_command(skill: str, ok: bool, fail: bool, message: str, as_json: bool) -> None:
    """Say how the latest use of SKILL went. With no use to rate, this counts as one."""
    if ok == fail:
        raise click.UsageError("pass either --ok or --fail")
    feedback = record_feedback(open_repo(), skill, ok, printable(message).strip())
    if as_json:
        print_json(asdict(feedback))
    else:
        which = "Counted a new" if feedback.new_use else "Marked the latest"
        say(f"{which} use of {feedback.skill} as a {'success' if ok else 'failure'}.")
