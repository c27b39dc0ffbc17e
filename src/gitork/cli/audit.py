"""`verify`. Hooks run it, so it imports what is slow only when it must."""

import sys

import click

from gitork.audit.findings import exit_code
from gitork.audit.staged import verify_staged
from gitork.cli.common import json_option, print_json, tell
from gitork.repo.git import Repo


@click.command("verify")
@click.option("--staged", is_flag=True, required=True, help="Check the commit being made.")
@json_option
def verify_command(staged: bool, as_json: bool) -> None:
    """Check seals. Exits 3 for a broken seal and 1 for any other fault."""
    findings = verify_staged(Repo())
    if as_json:
        print_json({"ok": not findings, "findings": [finding._asdict() for finding in findings]})
    else:
        for finding in findings:
            tell(f"error: {finding.message}\nfix: {finding.fix}")
    sys.exit(exit_code(findings))
