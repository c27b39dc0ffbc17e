"""`verify`. Hooks run it, so it imports what is slow only when it must."""

import os
import sys
from pathlib import Path

import click

from gitork.audit.staged import verify_staged
from gitork.cli.common import json_option, open_repo, print_json, tell
from gitork.findings import Finding, exit_code
from gitork.repo.git import Repo
from gitork.skills.layout import USAGE
from gitork.text import one_line
from gitork.translation import chosen_language, speaking, tr
from gitork.views.plain import finding_lines, fitted


@click.command("verify")
@click.option("--staged", is_flag=True, help="Check only the commit being made, as the hook does.")
@click.option(
    "--base", metavar="REV", help="Check only what merging HEAD into this revision brings."
)
@click.option("--allow-waivers", is_flag=True, help="Let in the waivers made since the base.")
@click.option("--fetch", is_flag=True, help="First get the ledger, the versions and the history.")
@json_option
def verify_command(
    staged: bool, base: str | None, allow_waivers: bool, fetch: bool, as_json: bool
) -> None:
    """Check that HEAD's seals are intact and that each sealed skill is its pinned version.

    It includes `decision check`. Exits 3 for a broken seal and 1 for any other error.
    It never calls a model.
    """
    if staged and (base is not None or allow_waivers or fetch):
        raise click.UsageError("--staged goes with no other option but --json")
    if base == "":
        raise click.UsageError("--base is empty")
    if staged:
        findings = []
        # gitork has checked its own commit, whose record enters the ledger only along with it.
        if not (repo := Repo()).is_in_own_commit:
            findings = verify_staged(repo)
            _look_for_corrections(repo)
        _report(findings, as_json)
    else:
        findings = _verify_head(base, allow_waivers, fetch, as_json)
    sys.exit(exit_code(findings))


def _look_for_corrections(repo: Repo) -> None:
    """Notes what people changed in skills' output.

    The pre-commit hook is the last chance to see that before a branch switch.
    """
    if (repo.state_dir / USAGE).exists():
        from gitork.usage.checkout import checkout_of
        from gitork.usage.events import collect_at_commit

        collect_at_commit(checkout_of(repo))


def _verify_head(
    base: str | None, allow_waivers: bool, fetch: bool, as_json: bool
) -> list[Finding]:
    from gitork.audit.verify import verify
    from gitork.ledger.messages import subject
    from gitork.views.github import annotation, step_summary

    report = verify(open_repo(), base, allow_waivers=allow_waivers, fetch=fetch)
    _report(
        report.findings,
        as_json,
        waivers=[record.as_json() for record in report.waivers],
        warnings=[warning._asdict() for warning in report.warnings],
        changes=[record.id for record in report.steps],
        verdicts=[verdict.id for verdict in report.passed],
        skills={"total": report.tally.total, **report.tally.parts},
    )
    if not as_json:
        for warning in report.warnings:
            with speaking(warning.language):
                tell(tr("warning: {message}", message=one_line(warning.message)))
        for record in report.changes:
            reason = one_line(record.shown_reason) if record in report.waivers else ""
            why = f": {reason}" if reason else ""
            click.echo(fitted(f"since the base, {subject(record)}{why}", sys.stdout))
        with speaking(chosen_language()):
            verdict = tr("Failed") if report.findings else tr("Passed")
            click.echo(f"{verdict}: {report.tally.line()}")
    if os.environ.get("GITHUB_ACTIONS") == "true":
        for finding in report.findings:
            click.echo(annotation(finding), err=as_json)
        if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
            with Path(summary).open("a", encoding="utf-8") as file:
                file.write(step_summary(report))
    return report.findings


def _report(findings: list[Finding], as_json: bool, **more: object) -> None:
    if as_json:
        listed = [finding._asdict() for finding in findings]
        print_json({"ok": not findings, "findings": listed, **more})
    else:
        for finding in findings:
            with speaking(finding.language):
                tell(finding_lines(finding))
