"""The pre-push hook's work: check the push, then send the records that go with it."""

from gitork.errors import OrkError
from gitork.ledger.sources import require_trusted
from gitork.protocols.decisions.chain import rebuild_chain
from gitork.ref_names import RECORD_TRAILER, TAGS
from gitork.repo.git import Repo
from gitork.repo.refs import ABSENT, is_ancestor, known_commits, resolve_all
from gitork.repo.remotes import push_targets
from gitork.skills.pin_history import pin_changes
from gitork.sync.exchange import Sending, exchange, receive
from gitork.sync.joining import Synced
from gitork.sync.later_hooks import require_later_hooks_to_pass
from gitork.sync.listing import Update, work_being_sent
from gitork.sync.pre_push import Duty
from gitork.sync.push_check import require_nothing_private
from gitork.sync.remote import Remote, read_remote
from gitork.text import some


def sync_with_push(repo: Repo, name: str, updates: list[Update], duty: Duty) -> Synced:
    """Raises to stop a push that would leak, undo a teammate's refs, or lack a version's record."""
    if duty is Duty.SYNC:
        require_later_hooks_to_pass(repo, name, updates)
    synced, trouble = Synced(name), None
    for target in push_targets(repo, name):
        try:
            remote = read_remote(repo, target)
        except OrkError as error:
            require_nothing_private(repo, Remote(target), updates)
            trouble = error
            continue
        require_nothing_private(repo, remote, updates)
        if duty is not Duty.CHECK:
            _require_up_to_date(repo, name, remote, updates, synced)
        if duty is not Duty.SYNC:
            continue
        try:
            require_trusted(repo, name)
            rebuild_chain(repo)
            exchange(repo, remote, synced, Sending(skip_hooks=True, alongside=updates))
        except OrkError as error:
            trouble = error
    if duty is Duty.CHECK_AND_WARN:
        synced.remarks.append(
            "warning: this push may be a dry run, so no record was sent. "
            "After a real one, run `git ork sync`."
        )
    elif trouble and duty is Duty.SYNC:
        if _makes_a_version(repo, updates):
            trouble.message += " (`git push --no-verify` sends the branch without its records)"
            raise trouble
        synced.remarks.append(f"warning: the records were not synced: {trouble.message}")
        if trouble.fix:
            synced.remarks.append(f"  fix: {trouble.fix}")
    return synced


def _require_up_to_date(
    repo: Repo, name: str, remote: Remote, updates: list[Update], synced: Synced
) -> None:
    """`--force` could move a teammate's tag or drop their records, and `--prune` delete them.

    A hook is told of neither, so it catches up, and sees whether git would now push the same.
    If it cannot catch up, the push is stopped too.
    """
    if not (replacing := [each for each in updates if _replaces(repo, remote, each)]):
        return
    require_trusted(repo, name)
    sources = [each.ref if each.new == ABSENT else each.source for each in replacing]
    before = resolve_all(repo, sources)
    receive(repo, remote, synced)
    after = resolve_all(repo, sources)
    changes = zip(replacing, before, after, strict=True)
    if outdated := [each.ref for each, old, new in changes if old != new]:
        message = f"this push would replace what {remote.shown_name} has as {some(outdated, 3)}"
        raise OrkError(message, "push again, since this clone has now caught up with it")


def _replaces(repo: Repo, remote: Remote, update: Update) -> bool:
    """Whether it takes one of gitork's refs away from its target, and does not just add to it."""
    if update.old == ABSENT or update.ref not in remote.refs:
        return False
    if update.new == ABSENT or update.is_under(f"{TAGS}/"):
        return True
    return not is_ancestor(repo, update.old, update.new)


def _makes_a_version(repo: Repo, updates: list[Update]) -> bool:
    """Whether commits that no remote has yet change a pin, or name a record."""
    if not (sent := work_being_sent(repo, updates)):
        return False
    new = [*sent, "--not", "--remotes", *known_commits(repo, (each.old for each in updates))]
    naming = repo.text("rev-list", "-1", f"--grep={RECORD_TRAILER}: ", *new, "--")
    return bool(naming or pin_changes(repo, *new))
