"""Whether the pre-push hook has anything to do. Most pushes learn that without loading much."""

from contextlib import suppress
from enum import Enum, auto

from gitork.errors import OrkError
from gitork.ref_names import ERASURE_TRAILER, LEDGER_REFS, TAGS, TRACKING
from gitork.repo.git import Repo, pathspec
from gitork.repo.refs import known_commits, list_refs
from gitork.repo.remotes import is_team_remote, list_remote, push_targets
from gitork.skills.layout import JOURNAL, PIN_PATHSPEC
from gitork.sync.dry_run import is_dry_run
from gitork.sync.last_sync import LastSync, digest_of, own_refs
from gitork.sync.listing import Update, list_refs_and_branches, published_commits, work_being_sent


class Duty(Enum):
    """What the hook does for a push. Each of them checks that the push sends nothing private."""

    SYNC = auto()
    CHECK = auto()  # the remote is not one that this clone shares its records with
    CHECK_AND_WARN = auto()  # it may be a dry run, so no record is sent


def duty_for(repo: Repo, remote: str, updates: list[Update]) -> Duty | None:
    is_interrupted = (repo.state_dir / JOURNAL).exists()
    in_use = repo.text("for-each-ref", "--count=1", *LEDGER_REFS, TAGS, TRACKING)
    is_deleting = any(update.deletes_gitorks for update in updates)
    if not (in_use or is_interrupted or is_deleting) or (dry_run := is_dry_run()):
        return None
    needs_check = is_interrupted or any(update.is_gitorks for update in updates)
    if not _shares_records(repo, remote):
        return Duty.CHECK if needs_check or _has_erasures(repo) else None
    with suppress(OrkError):  # the full sync will meet it too, and knows what it may block
        targets = push_targets(repo, remote)
        if not needs_check and all(_is_settled(repo, target, updates) for target in targets):
            return None
    return Duty.CHECK_AND_WARN if dry_run is None else Duty.SYNC


def _shares_records(repo: Repo, remote: str) -> bool:
    """Pushing one branch to a mirror must not publish every branch's records there."""
    with suppress(OrkError):
        return is_team_remote(repo, remote) or bool(list_remote(repo, remote, *LEDGER_REFS))
    return False


def _has_erasures(repo: Repo) -> bool:
    tips = list_refs(repo, *LEDGER_REFS).values()
    return bool(tips and repo.text("rev-list", "-1", f"--grep=^{ERASURE_TRAILER}: ", *tips, "--"))


def _is_settled(repo: Repo, remote: str, updates: list[Update]) -> bool:
    """Whether all is as the last sync left it, but for commits that cannot concern gitork."""
    last = LastSync.read(repo, remote)
    if last.ours != digest_of(own_refs(repo)):
        return False
    refs, branches = list_refs_and_branches(repo, remote)
    if last.theirs != digest_of(refs):
        return False
    unsearched = (published_commits(repo, branches, updates), last.commits)
    # A commit that was searched may be new to the remote again, if its history was rewritten.
    arriving = (work_being_sent(repo, updates), list(branches.values()))
    return not any(_may_concern(repo, last, *commits) for commits in (unsearched, arriving))


def _may_concern(repo: Repo, last: LastSync, tips: list[str], beyond: list[str]) -> bool:
    if not tips:
        return False
    revisions = [*tips, "--not", *known_commits(repo, beyond), "--"]
    if last.heads and not set(last.heads).isdisjoint(repo.text("rev-list", *revisions).split()):
        return True
    paths = [PIN_PATHSPEC, *map(pathspec, last.paths)]
    return bool(repo.text("rev-list", "-1", "--full-history", *revisions, *paths))
