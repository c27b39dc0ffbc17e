"""`sync`."""

import sys
from dataclasses import asdict

import click

from gitork.cli.common import json_option, open_repo, print_json, tell
from gitork.errors import OrkError
from gitork.repo.git import Repo, as_text
from gitork.repo.refs import list_refs
from gitork.skills.layout import JOURNAL
from gitork.text import count
from gitork.views.findings import finding_lines


@click.command("sync")
@click.argument("remote", required=False)
@click.option(
    "--mend", is_flag=True, help="Restore a ledger or tags that were tampered with there."
)
@click.option("--pre-push", is_flag=True, hidden=True)
@json_option
def sync_command(remote: str | None, mend: bool, pre_push: bool, as_json: bool) -> None:
    """Exchange records, versions and tags with REMOTE. Branches are left to `git push`.

    It also rebuilds pruned tags, and moves notes to the commits that a squash or rebase made.
    """
    pushed = _refs_being_pushed() if pre_push else set()
    if pre_push and not (pushed and _has_anything_to_send(Repo())):
        return
    from gitork.audit.sync import sync

    try:
        synced = sync(open_repo(), remote, mend=mend, leave=pushed)
    except OrkError as error:
        if pre_push:
            error.message += " (`git push --no-verify` sends the branch without its records)"
        raise
    for remark in synced.remarks:
        tell(remark)
    for finding in synced.findings:
        tell(finding_lines(finding))
    if as_json:
        print_json(asdict(synced) | {"findings": [each._asdict() for each in synced.findings]})
    elif not pre_push or synced.sent or synced.received:
        if synced.notes_attached:
            click.echo(f"Attached {count(synced.notes_attached, 'note')} to rewritten commits.")
        where = "Synced" if synced.remote else "There is no remote, so only this clone was mended"
        click.echo(f"{'gitork: ' * pre_push}{where}: {synced.tally}")
    sys.exit(1 if synced.findings else 0)


def _refs_being_pushed() -> set[str]:
    """Those that git lists for its pre-push hook, deletions aside."""
    lines = (line.split() for line in as_text(sys.stdin.buffer.read()).splitlines())
    return {words[-2] for words in lines if len(words) >= 4 and words[0] != "(delete)"}


def _has_anything_to_send(repo: Repo) -> bool:
    return (repo.state_dir / JOURNAL).exists() or bool(
        list_refs(repo, "refs/notes/ork", "refs/ork/ledger")
    )
