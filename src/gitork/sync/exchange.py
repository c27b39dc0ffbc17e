"""Exchanging the ledger, versions and tags with a remote. No step can drop a record."""

import random
import time
from dataclasses import dataclass, field

from gitork.errors import OrkError
from gitork.findings import Finding
from gitork.ledger.index import count_new
from gitork.ledger.read import Ledger
from gitork.ledger.write import LedgerBuilder
from gitork.protocols.decisions.chain import rebuild_chain
from gitork.ref_names import KEPT_VERSIONS, LEDGER_REF, LEDGER_REFS, MENDED, TAGS
from gitork.repo.commits import Author
from gitork.repo.git import GitError, Repo
from gitork.repo.refs import Move, again_after_lost_races, list_refs, move_refs, resolve
from gitork.repo.remotes import default_remote, main_remote, push, push_large_files, push_target
from gitork.skills.journal import sole_writer
from gitork.skills.versions import claim_of
from gitork.sync.integrity import moved_tag, moved_tags
from gitork.sync.notes import NoteMender
from gitork.sync.remote import Remote, read_remote
from gitork.sync.tags import TagPlanner
from gitork.tally import Tally
from gitork.text import some

_MOST_PUSHES = 30


class UnsoundRemote(OrkError):
    """A remote's ledger was rewound or altered, so nothing was exchanged with it."""

    exit_code = 1


@dataclass
class Synced:
    """What one sync received, sent and found."""

    remote: str | None
    records: int = 0
    received: int = 0
    sent: int = 0
    notes_attached: int = 0
    remarks: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    @property
    def tally(self) -> Tally:
        parts = {"received": self.received, "sent": self.sent}
        return Tally(self.records, parts, "records", "already shared" if self.remote else "local")


@dataclass(frozen=True)
class _Joined:
    ledger: Ledger
    wanted: dict[str, str]  # the refs as they should be everywhere


@dataclass(frozen=True)
class Sending:
    """How a sync is to push."""

    mend: bool = False
    skip_hooks: bool = False
    leave: frozenset[str] = frozenset()  # refs that another push is about to send


def sync(repo: Repo, name: str | None, sending: Sending | None) -> Synced:
    """Joins a remote's ledger with ours, and pushes what the remote lacks.

    Without a remote it still mends this clone, and without `sending` it only receives.
    """
    synced = Synced(name or default_remote(repo))
    rebuild_chain(repo)
    if not synced.remote:
        _join(repo, None, synced)
        return synced
    remote = read_remote(repo, push_target(repo, synced.remote) if sending else synced.remote)
    stalls = 0
    for race in range(_MOST_PUSHES):
        if not (sending and sending.mend):
            _require_sound(remote)
        joined = _join(repo, remote, synced)
        try:
            if sending:
                _send(repo, remote, joined, synced, sending)
        except GitError:
            time.sleep(random.uniform(0, 0.1 * min(race + 1, 10)))
            before, remote = remote, read_remote(repo, remote.name)
            stalls = stalls + 1 if remote.refs == before.refs else 0
            if stalls == 2:  # nobody else is pushing, so it is a refusal
                raise
        else:
            return synced
    raise OrkError("others keep pushing the ledger first", "try again")


def pull(repo: Repo, remote: Remote) -> Synced:
    """Takes in what is sound, sends nothing, and needs no identity in a fresh clone."""
    synced = Synced(remote.name, findings=remote.rewound + remote.altered)
    _join(repo, remote, synced, repair=False)
    return synced


def _require_sound(remote: Remote) -> None:
    if findings := remote.rewound + remote.altered:
        raise UnsoundRemote(f"{findings[0].message}; nothing was exchanged", findings[0].fix)


def _join(repo: Repo, remote: Remote | None, synced: Synced, *, repair: bool = True) -> _Joined:
    author, tips = Author(repo), remote.sound_tips if remote else []
    is_main = main_remote(repo) in (synced.remote, None)

    def plan_and_move() -> _Joined:
        ledger, had = Ledger(repo, tips), Ledger(repo).tips
        builder = LedgerBuilder(ledger, author)
        theirs = remote.refs if remote else {}
        tags = TagPlanner(ledger, theirs, author if repair else None, defer=is_main).plan()
        notes = NoteMender(ledger) if repair else None
        attached = notes.attach(builder) if notes else 0
        move_refs(repo, tags.moves + builder.moves() + _seen(repo, remote), "sync")
        if notes:
            notes.remember()
        synced.records = len(ledger.ids())
        synced.received += count_new(repo, ledger.tips, beyond=had)
        synced.notes_attached += attached
        synced.remarks += tags.remarks
        ledger_refs = dict.fromkeys(LEDGER_REFS, builder.tip) if builder.tip else {}
        return _Joined(ledger, tags.wanted | ledger_refs)

    with sole_writer(repo) as completed:
        synced.remarks += completed
        return again_after_lost_races(plan_and_move)


def _seen(repo: Repo, remote: Remote | None) -> list[Move]:
    if not remote or remote.rewound or remote.altered or LEDGER_REF not in remote.refs:
        return []
    return [_move_to(repo, remote.synced_ref, remote.refs[LEDGER_REF])]


def _move_to(repo: Repo, ref: str, target: str) -> Move:
    old = resolve(repo, ref)
    return Move(ref, target, old) if old else Move(ref, target)


def _send(repo: Repo, remote: Remote, joined: _Joined, synced: Synced, sending: Sending) -> None:
    due = {
        ref: target
        for ref, target in joined.wanted.items()
        if remote.refs.get(ref) != target and ref not in sending.leave
    }
    options = ["--no-verify"] if sending.skip_hooks else []
    # Versions never change, so these were tampered with, or a fork gave the number to another.
    disputed = {ref for ref in due if ref in remote.refs and ref not in LEDGER_REFS}
    moved = moved_tags(
        joined.ledger, {ref: claim_of(joined.ledger, remote.refs[ref]) for ref in disputed}
    )
    if sending.mend:
        if not joined.ledger.tips:
            _require_sound(remote)
        forced = [*moved, *(disputed & remote.under(KEPT_VERSIONS).keys())]
        forced += LEDGER_REFS if remote.altered else ()
        _overwrite(repo, remote, {ref: due[ref] for ref in forced if ref in due}, synced, options)
    else:
        synced.findings = [
            moved_tag(ref, "on the remote", "run `git ork sync --mend`") for ref in moved
        ]
    if due.keys() - disputed:
        # Patterns keep the command line short however many versions there are.
        held_back = list_refs(repo, TAGS, KEPT_VERSIONS).keys() - joined.wanted.keys()
        held_back |= disputed | (joined.wanted.keys() & sending.leave)
        refspecs = [f"{prefix}/*:{prefix}/*" for prefix in (TAGS, KEPT_VERSIONS)]
        refspecs += [f"{ref}:{ref}" for ref in LEDGER_REFS if ref not in sending.leave]
        if sending.skip_hooks:
            push_large_files(repo, remote.name, [due[ref] for ref in due if KEPT_VERSIONS in ref])
        push(repo, remote.name, [*refspecs, *(f"^{ref}" for ref in sorted(held_back))], *options)
    if tip := due.get(LEDGER_REF):
        synced.sent = count_new(repo, [tip], beyond=remote.sound_tips[:1])
        with sole_writer(repo):
            move_refs(repo, [_move_to(repo, remote.synced_ref, tip)], "sync")


def _overwrite(
    repo: Repo, remote: Remote, targets: dict[str, str], synced: Synced, options: list[str]
) -> None:
    if not targets:
        return
    evidence = {remote.refs[ref] for ref in targets if ref in remote.refs}
    with sole_writer(repo):
        move_refs(repo, [_move_to(repo, f"{MENDED}/{old[:12]}", old) for old in evidence], "mend")
    leases = [f"--force-with-lease={ref}:{remote.refs.get(ref, '')}" for ref in targets]
    push(
        repo, remote.name, [f"{target}:{ref}" for ref, target in targets.items()], *leases, *options
    )
    synced.remarks.append(f"Mended {some(sorted(targets))}. What was there is under {MENDED}/.")
