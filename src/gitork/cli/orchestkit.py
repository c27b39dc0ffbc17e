"""`import`."""

import sys

import click

from gitork.cli.common import json_option, print_json, with_records
from gitork.orchestkit.take_over import take_over
from gitork.views.orchestkit import show_import


@click.command("import")
@click.option("--dry-run", is_flag=True, help="Only say what would be imported.")
@json_option
def import_command(dry_run: bool, as_json: bool) -> None:
    """Take over OrchestKit's versions, verdicts, usage and rejections.

    It changes no file and is safe to run twice. Exits 1 if an input could not be read.
    """
    accounts = with_records(lambda repo: take_over(repo, dry_run=dry_run))
    if as_json:
        print_json({kind: account.as_json() for kind, account in accounts.items()})
    else:
        show_import(accounts, dry_run=dry_run)
    sys.exit(1 if any(account.failures for account in accounts.values()) else 0)
