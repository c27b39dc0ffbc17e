"""`sync`. The pre-push hook runs it, so it imports what is slow only when it must."""

import sys
from dataclasses import asdict

import click

from gitork.cli.common import json_option, open_repo, print_json, tell
from gitork.repo.git import Repo
from gitork.sync.listing import Update, read_updates
from gitork.sync.pre_push import Duty, duty_for
from gitork.text import count, some
from gitork.translation import chosen_language, speaking, tr
from gitork.views.plain import finding_lines


@click.command("sync")
@click.argument("remote", required=False)
@click.option("--no-push", is_flag=True, help="Only receive, as from a fork or an upstream.")
@click.option("--no-verify", is_flag=True, help="Skip your own pre-push hook.")
@click.option("--mend", is_flag=True, help="Restore a ledger or tags that were tampered with.")
@click.option("--pre-push", is_flag=True, hidden=True)
@json_option
def sync_command(
    remote: str | None, no_push: bool, no_verify: bool, mend: bool, pre_push: bool, as_json: bool
) -> None:
    """Exchange records, versions and tags with REMOTE. Branches are left to `git push`.

    A version's content and its reason are sent only once a branch of REMOTE has that work.
    It also rebuilds pruned tags, and moves notes to the commits that a squash or rebase made.
    """
    if no_push and mend:
        raise click.UsageError("--mend has to push")
    if pre_push:
        updates = read_updates(sys.stdin.buffer.read())
        if not (duty := duty_for(Repo(), remote or "", updates)):
            return
        if duty is not Duty.CHECK:
            _guard_the_main_branch(remote or "", updates)
        from gitork.sync.with_push import sync_with_push

        synced = sync_with_push(open_repo(), remote or "", updates, duty)
    else:
        from gitork.sync.exchange import Sending, sync

        synced = sync(open_repo(), remote, None if no_push else Sending(mend, no_verify))
    from gitork.views.accounting import accounting_line

    for remark in synced.remarks:
        tell(remark)
    for finding in synced.findings:
        tell(finding_lines(finding))
    if as_json:
        print_json(asdict(synced) | {"findings": [each._asdict() for each in synced.findings]})
    elif not pre_push or synced.sent or synced.received:
        if synced.notes_attached:
            click.echo(f"Attached {count(synced.notes_attached, 'note')} to rewritten commits.")
        if synced.held and not pre_push:
            click.echo(f"Not sent until their work is pushed: {some(synced.held, 5)}.")
        with speaking(chosen_language()):
            where = tr("Synced") if synced.remote else tr("There is no remote")
        prefix = "gitork: " if pre_push else ""
        click.echo(f"{prefix}{where}: {accounting_line(synced.tally)}")
    sys.exit(1 if synced.findings and not pre_push else 0)


def _guard_the_main_branch(remote: str, updates: list[Update]) -> None:
    from gitork.audit.plugin_numbers import reused_by_push
    from gitork.audit.shared_pins import dropped_by_push

    repo = Repo()
    if findings := dropped_by_push(repo, remote, updates) + reused_by_push(repo, remote, updates):
        tell("\n".join(map(finding_lines, findings)))
        sys.exit(1)
