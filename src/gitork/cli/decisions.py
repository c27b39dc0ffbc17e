"""`decision`."""

import sys
from contextlib import suppress
from pathlib import Path

import click

from gitork.audit.decisions import as_finding
from gitork.cli.common import commit_options, json_option, open_repo, print_json, tell
from gitork.cli.decision_forms import filled_draft
from gitork.cli.protocol_options import lang_option, set_option
from gitork.errors import OrkError
from gitork.protocols.decisions import mending
from gitork.protocols.decisions.chain import rebuild_chain, ref_of
from gitork.protocols.decisions.check import check_work_tree
from gitork.protocols.decisions.decision_set import DecisionSet
from gitork.protocols.decisions.elsewhere import pointing_command, unread_folders, unread_name
from gitork.protocols.decisions.recording import record_decision
from gitork.protocols.decisions.saving import Saved, fix_table
from gitork.repo.git import GitError, Repo
from gitork.skills.committing import Committing
from gitork.translation import tr
from gitork.views import decisions as views
from gitork.views.plain import finding_lines
from gitork.views.terminal import lines

_MOST_FOLDERS = 5

_file_option = click.option(
    "-F",
    "--file",
    type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path),
    help="A filled-in form; - for stdin.",
)


@click.group("decision")
def decision_command() -> None:
    """Record decisions, supersede them, and find the one in force."""


def _open_decisions(repo: Repo, *, quiet: bool = False) -> DecisionSet:
    with suppress(GitError):  # a read-only clone can still be read
        rebuild_chain(repo)
    decisions = DecisionSet.in_work_tree(repo)
    for error in [] if quiet else decisions.unreadable:
        tell(tr("warning: {message}", message=error.message))
    return decisions


def _tell_unread(repo: Repo, decisions: DecisionSet) -> bool:
    """Names the records that are not read. Returns whether there are any."""
    folders = unread_folders(repo)
    for folder in folders[:_MOST_FOLDERS]:
        command = pointing_command(repo, folder)
        tell(
            tr(
                "{folder} seems to hold decision records. To read them, run `{command}`.",
                folder=folder,
                command=command,
            )
        )
    if path := None if decisions.records else unread_name(repo):
        tell(
            tr(
                "{path} is not read. Name each record as in 0001-title.md or 20240105-title.md.",
                path=path,
            )
        )
    return bool(folders or path)


def _report(repo: Repo, saved: Saved, act: views.Act, as_json: bool) -> None:
    if as_json:
        described = views.full_json(DecisionSet.in_work_tree(repo), saved.records[0])
        print_json(described | {"commit": saved.commit})
    else:
        views.show_saved(saved, act)
    for remark in saved.remarks:
        tell(remark)


@decision_command.command()
@click.argument("title")
@set_option
@_file_option
@commit_options
@json_option
def new(
    title: str,
    assignments: tuple[str, ...],
    file: Path | None,
    committing: Committing,
    as_json: bool,
) -> None:
    """Record a decision, and commit it.

    Use it for a choice of approach or of an outside service, or a decision not to do something.

    The fields are QUESTION, CONTEXT, OPTIONS, DECISION, WHY, TRADE-OFF, ASSUMPTIONS, REVERSIBILITY
    and REVISIT_TRIGGER. On a terminal the editor opens for those that --set does not give.
    Elsewhere, or with --file, they stay empty.

    In a repository with ADRs it writes the next ADR, and --set also takes their headings.
    """
    repo = open_repo()
    with filled_draft(repo, title, assignments, file, []) as draft:
        saved = record_decision(repo, draft, committing)
    _report(repo, saved, "record", as_json)


@decision_command.command()
@click.argument("ids", metavar="ID[,ID...]")
@click.argument("title")
@set_option
@_file_option
@commit_options
@json_option
def supersede(
    ids: str,
    title: str,
    assignments: tuple[str, ...],
    file: Path | None,
    committing: Committing,
    as_json: bool,
) -> None:
    """Record a changed mind, and commit it.

    Takes the same fields as `new`. Of the old record, only the status changes.
    """
    repo = open_repo()
    with filled_draft(repo, title, assignments, file, [*map(str.strip, ids.split(","))]) as draft:
        saved = record_decision(repo, draft, committing)
    _report(repo, saved, "record", as_json)


@decision_command.command("list")
@click.option("--search", metavar="TEXT", help="Show the records in force that match this text.")
@click.option(
    "-n",
    "--max-count",
    type=click.IntRange(min=1),
    default=5,
    show_default=True,
    metavar="N",
    help="The most that --search shows.",
)
@lang_option
@json_option
def list_decisions(search: str | None, max_count: int, as_json: bool) -> None:
    """List the decisions, or search them."""
    repo = Repo()
    decisions = _open_decisions(repo)
    has_unread = _tell_unread(repo, decisions)
    answers = decisions.search(search) if search is not None else None
    if answers and len(answers) > max_count:
        tell(
            tr(
                "Showing the best {shown} of {found} matches; -n shows more.",
                shown=max_count,
                found=len(answers),
            )
        )
        answers = answers[:max_count]
    if as_json and answers is None:
        print_json([views.decision_json(decisions, record) for record in decisions.records])
    elif as_json:
        print_json(
            [
                views.full_json(decisions, record)
                | {"found_through": [each.id for each in through]}
                for record, through in answers or []
            ]
        )
    else:
        if answers is not None:
            views.show_answers(answers)
        elif decisions.records or not has_unread:
            views.show_decisions(decisions, decisions.records)
        lines([decisions.tally.line()])


@decision_command.command()
@click.argument("wanted", metavar="ID")
@json_option
def show(wanted: str, as_json: bool) -> None:
    """Show a record, and what has replaced it."""
    decisions = _open_decisions(Repo())
    record = decisions.find(wanted)
    print_json(views.full_json(decisions, record)) if as_json else views.show_decision(
        decisions, record
    )


@decision_command.command()
@click.argument("wanted", metavar="[ID]", required=False)
@click.option("-p", "--patch", is_flag=True, help="Show what each record changed.")
@click.option("--mermaid", is_flag=True, help="Draw the graph, with later records too.")
@json_option
def log(wanted: str | None, patch: bool, mermaid: bool, as_json: bool) -> None:
    """Show a decision's lineage, newest first.

    `git log ork/decisions/ID` shows the same.
    """
    if mermaid and as_json:
        raise click.UsageError("--mermaid and --json would both print; choose one")
    repo = Repo()
    decisions = _open_decisions(repo)
    record = decisions.find(wanted) if wanted else None
    records = decisions.lineage(record) if record else decisions.records[::-1]
    if mermaid:
        lines([views.mermaid(decisions, decisions.family(record) if record else decisions.records)])
    elif as_json:
        print_json([views.decision_json(decisions, each) for each in records])
    elif not patch:
        views.show_lineage(decisions, records)
    elif record and (committed := DecisionSet.in_commit(repo, "HEAD")).at(record.path):
        ref = ref_of(committed, committed.find(record.path))
        sys.exit(repo.show("log", "--patch", "--diff-merges=separate", ref, "--"))
    else:
        raise OrkError(tr("--patch needs the id of a committed record"))


@decision_command.command()
@click.option("--fix", is_flag=True, help="Rebuild the table first.")
@click.option("--base", metavar="REV", help="Treat this revision as the main branch too.")
@lang_option
@json_option
def check(fix: bool, base: str | None, as_json: bool) -> None:
    """Check ids, links, statuses, table and history.

    Exits 1 for an error, and 0 for warnings. `git ork verify` includes this check.
    """
    repo = Repo()
    if fix and (path := fix_table(repo)):
        tell(tr("Rebuilt the table in {path}. Commit it.", path=path))
    decisions = _open_decisions(repo, quiet=True)
    if not decisions.records:
        _tell_unread(repo, decisions)
    findings = check_work_tree(repo, decisions, base)
    errors = sum(finding.is_error for finding in findings)
    if as_json:
        keys = ("rule", "message", "fix", "path", "line", "is_error")
        found = [{key: getattr(finding, key) for key in keys} for finding in findings]
        print_json({"ok": not errors, "findings": found})
    else:
        for finding in findings:
            tell(finding_lines(as_finding(finding), "error" if finding.is_error else "warning"))
        lines([views.verdict(errors, len(findings) - errors), decisions.tally.line()])
    sys.exit(1 if errors else 0)


@decision_command.command()
@click.argument("wanted", metavar="[ID]", required=False)
@click.option("-m", "--reason", required=True, metavar="REASON", help="Why. It goes in the record.")
@commit_options
@json_option
def amend(wanted: str | None, reason: str, committing: Committing, as_json: bool) -> None:
    """Record a typo fix that you made in a record.

    Without ID, it takes every record that was edited. A changed mind needs `supersede`.
    """
    if not reason.strip():
        raise OrkError(tr("the reason cannot be empty"), tr("give one with -m"))
    repo = open_repo()
    _report(repo, mending.amend(repo, wanted, reason, committing), "amend", as_json)


@decision_command.command()
@click.argument("wanted", metavar="[ID|FILE]", required=False)
@commit_options
@json_option
def renumber(wanted: str | None, committing: Committing, as_json: bool) -> None:
    """Mend an id that two records share.

    The one that reached the main branch first keeps it, unless you name that FILE.
    """
    repo = open_repo()
    _report(repo, mending.renumber(repo, wanted, committing), "renumber", as_json)
