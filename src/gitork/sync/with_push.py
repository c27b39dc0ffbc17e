"""The pre-push hook's work: check the push, then send the records that go with it."""

from gitork.errors import OrkError
from gitork.protocols.decisions.chain import rebuild_chain
from gitork.ref_names import RECORD_TRAILER, TAGS
from gitork.repo.git import Repo
from gitork.repo.refs import ABSENT, known_commits, list_refs
from gitork.repo.remotes import push_targets
from gitork.skills.pin_history import pin_changes
from gitork.sync.exchange import Sending, exchange
from gitork.sync.joining import Synced
from gitork.sync.later_hooks import require_later_hooks_to_pass
from gitork.sync.listing import Update, work_being_sent
from gitork.sync.pre_push import Duty
from gitork.sync.push_check import require_nothing_private
from gitork.sync.remote import Remote, read_remote
from gitork.text import some


def sync_with_push(repo: Repo, name: str, updates: list[Update], duty: Duty) -> Synced:
    """Raises to stop the push: if it would leak, or would send a version without its record."""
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
        try:
            if duty is Duty.SYNC:
                rebuild_chain(repo)
                exchange(repo, remote, synced, Sending(skip_hooks=True, alongside=updates))
        except OrkError as error:
            trouble = error
    if stale := _moved_meanwhile(repo, updates):
        synced.remarks.append(f"git will refuse the old {some(stale, 3)}. Push again afterwards.")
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
    return synced


def _moved_meanwhile(repo: Repo, updates: list[Update]) -> list[str]:
    """The tags that git picked for its push before the sync gave them to the remote's versions."""
    picked = [each for each in updates if each.is_under(f"{TAGS}/") and each.old != ABSENT]
    tags = list_refs(repo, TAGS) if picked else {}
    return [each.ref for each in picked if tags.get(each.ref) == each.old != each.new]


def _makes_a_version(repo: Repo, updates: list[Update]) -> bool:
    """Whether commits that no remote has yet change a pin, or name a record."""
    if not (sent := work_being_sent(repo, updates)):
        return False
    new = [*sent, "--not", "--remotes", *known_commits(repo, (each.old for each in updates))]
    naming = repo.text("rev-list", "-1", f"--grep={RECORD_TRAILER}: ", *new, "--")
    return bool(naming or pin_changes(repo, *new))
