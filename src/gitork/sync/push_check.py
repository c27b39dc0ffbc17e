"""Refusing a `git push` that would itself send unpublished or erased content.

A hook cannot take a ref out of a push, as of `--tags` or `--mirror`. It can only stop the push.
"""

from gitork.errors import OrkError
from gitork.ledger.read import Ledger
from gitork.ledger.records import Record
from gitork.ref_names import HELD_REASONS, LOCAL, REASONS_REF, SYNCED, TAGS
from gitork.repo.git import Repo
from gitork.repo.refs import known_commits
from gitork.repo.remotes import fetch
from gitork.skills.commit_search import CommitSearch
from gitork.sync.last_sync import LastSync
from gitork.sync.listing import Update, published_commits, work_being_sent
from gitork.sync.publication import VERSION_PREFIXES, Publication
from gitork.sync.reasons import Reasons
from gitork.sync.remote import Remote
from gitork.text import shell_word, some


def require_nothing_private(repo: Repo, remote: Remote, updates: list[Update]) -> None:
    ledger = Ledger(repo, remote.sound_tips)
    _require_no_erased_work(ledger, remote, updates)
    if not (private := _private_refs(ledger, remote, updates)):
        return
    message = f"this push would publish unpublished or erased work: {some(private, 3)}"
    if not all(ref.startswith(f"{TAGS}/") for ref in private):
        raise OrkError(message, "push branches, as with `git push --all`; their records go along")
    names = " ".join(shell_word(ref.removeprefix("refs/tags/")) for ref in private)
    fix = f"run `git tag -d {names}` and push again; a version gets its tag back once published"
    raise OrkError(message, fix)


def _private_refs(ledger: Ledger, remote: Remote, updates: list[Update]) -> list[str]:
    if not (ours := [update for update in updates if update.is_gitorks]):
        return []
    commits = published_commits(ledger.repo, remote.branches, updates)
    publication = Publication(ledger, remote.refs, commits, LastSync())
    reasons = Reasons(ledger, remote.refs.get(REASONS_REF))
    due = reasons.due(publication)

    def may_go(update: Update) -> bool:
        if update.is_under(*VERSION_PREFIXES):  # which may also be a tag of the user's own
            return not publication.claim(update.new) or publication.may_send(update.new)
        if update.is_under(HELD_REASONS):
            return reasons.may_send(update.new, due)
        if update.source.endswith(REASONS_REF.removeprefix("refs")):  # a tracking ref too
            return reasons.may_send(update.new, due)
        return update.is_under(SYNCED) or not update.is_under(LOCAL)

    return [update.source for update in ours if not may_go(update)]


def _require_no_erased_work(ledger: Ledger, remote: Remote, updates: list[Update]) -> None:
    repo = ledger.repo
    if not (ledger.erased and (sent := work_being_sent(repo, updates))):
        return
    theirs = {*remote.branches.values(), *(update.old for update in updates)}

    def brought() -> list[Record]:
        arriving = CommitSearch(repo, [*sent, "--not", *known_commits(repo, theirs)])
        return arriving.holding_text(ledger.erased.values())

    if brought():  # unless the remote has those commits anyway, behind a tip that is new to us
        fetch(repo, remote.name, [t for t in remote.branches.values() if not repo.objects.has(t)])
        if erased := brought():
            raise OrkError(
                f"this push would bring back the content of {erased[0].skill} "
                f"v{erased[0].version}, which was erased",
                "run `git fetch`, start again from the remote's branch, and cherry-pick only "
                "commits that lack that content",
            )
