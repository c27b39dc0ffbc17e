"""`sync`: joining a remote's ledger with ours, and sending it what it lacks and may have."""

import random
import time
from dataclasses import dataclass, field, replace

from gitork.errors import OrkError
from gitork.findings import Finding
from gitork.ledger.index import count_new
from gitork.ledger.sources import require_trusted
from gitork.protocols.decisions.chain import rebuild_chain
from gitork.ref_names import KEPT_VERSIONS, LEDGER_REF, LEDGER_REFS, MENDED, REASONS_REF
from gitork.repo.commits import Author
from gitork.repo.git import GitError, Repo
from gitork.repo.refs import ABSENT, move_refs, move_to
from gitork.repo.remotes import default_remote, main_remote, push_targets, remote_names
from gitork.skills.journal import sole_writer
from gitork.skills.lost_records import fork_hint
from gitork.sync.delivery import Parcel, deliver
from gitork.sync.integrity import moved_tag, moved_tags
from gitork.sync.joining import Joined, Synced, join, require_no_outside_erasure
from gitork.sync.last_sync import digest_of, own_refs
from gitork.sync.listing import Update, published_commits
from gitork.sync.reasons import Reasons
from gitork.sync.remote import Remote, read_remote
from gitork.text import count, some

_MOST_PUSHES = 30


class UnsoundRemote(OrkError):
    """A remote's ledger was rewound or altered, so nothing was exchanged with it."""

    exit_code = 1


@dataclass(frozen=True)
class Sending:
    """How a sync is to push."""

    mend: bool = False
    skip_hooks: bool = False
    takes_erasures: bool = False  # from any remote, and not only from the team's own
    alongside: list[Update] = field(default_factory=list)  # what a `git push` is about to send


def sync(repo: Repo, name: str | None, sending: Sending | None) -> Synced:
    """Without a remote it still mends this clone, and without `sending` it only receives."""
    synced = Synced(name or default_remote(repo))
    if synced.remote and not name:
        require_trusted(repo, synced.remote)
    is_chosen = name in remote_names(repo)  # the user has added this remote, and names it now
    rebuild_chain(repo)
    if not synced.remote:
        branches = repo.text("rev-list", "--no-walk", "--ignore-missing", "HEAD", "--branches")
        join(repo, None, synced, published=branches.split()).publication.progress().save(repo, None)
    elif sending:
        sending = replace(sending, takes_erasures=is_chosen)
        for target in push_targets(repo, synced.remote):
            exchange(repo, read_remote(repo, target), synced, sending)
    else:
        receive(repo, read_remote(repo, synced.remote), synced, takes_erasures=is_chosen)
    if synced.remote and not synced.records and (hint := fork_hint(repo)):
        synced.remarks.append(f"Skills are sealed here, but the remote has no ledger. {hint}")
    return synced


def receive(repo: Repo, remote: Remote, synced: Synced, *, takes_erasures: bool = False) -> None:
    """Joins, and sends nothing."""
    _require_sound(remote)
    if not takes_erasures:
        require_no_outside_erasure(repo, remote, synced.remote or remote.name)
    joined = join(repo, remote, synced, published=published_commits(repo, remote.branches, []))
    joined.publication.progress().save(repo, remote.name)


def exchange(repo: Repo, remote: Remote, synced: Synced, sending: Sending) -> None:
    """Joins and pushes, and does both again whenever someone else has pushed first."""
    stalls = 0
    for race in range(_MOST_PUSHES):
        if not sending.mend:
            _require_sound(remote)
        if not sending.takes_erasures:
            require_no_outside_erasure(repo, remote, synced.remote or remote.name)
        published = published_commits(repo, remote.branches, sending.alongside)
        joined = join(repo, remote, synced, published=published)
        parcel, findings = _pack(repo, remote, joined, sending)
        try:
            refusal = deliver(repo, remote.name, parcel)
        except GitError:
            time.sleep(random.uniform(0, 0.1 * min(race + 1, 10)))
            before, remote = remote, read_remote(repo, remote.name)
            stalls = stalls + 1 if remote.refs == before.refs else 0
            if stalls == 2:  # nobody else is pushing, so it is a refusal
                raise
            continue
        if LEDGER_REF in parcel.targets:
            tip = parcel.targets[LEDGER_REF]
            synced.sent += count_new(repo, [tip], beyond=remote.sound_tips[:1])
        before, remote = remote, _after(repo, remote, parcel, refusal)
        missed = parcel.missing_from(remote.refs)
        if all(remote.refs.get(ref) == before.refs.get(ref) for ref in missed):
            synced.findings += findings
            synced.held = [f"{record.skill} v{record.version}" for record in joined.tags.held]
            _account(synced, remote, parcel, refusal, mend=sending.mend)
            _remember(repo, remote, joined, synced, sending)
            return
    raise OrkError("others keep pushing the ledger first", "try again")


def _require_sound(remote: Remote) -> None:
    if findings := remote.rewound + remote.altered:
        raise UnsoundRemote(f"{findings[0].message}; nothing was exchanged", findings[0].fix)


def _pack(
    repo: Repo, remote: Remote, joined: Joined, sending: Sending
) -> tuple[Parcel, list[Finding]]:
    """What to push, and the tags that only `--mend` would put right."""
    publication, theirs = joined.publication, remote.refs
    if sending.mend and not joined.ledger_tip:
        _require_sound(remote)
    wanted = dict(joined.tags.shared)
    if joined.ledger_tip:
        wanted |= dict.fromkeys(LEDGER_REFS, joined.ledger_tip)
    if notes := joined.reasons.notes_to_send(joined.reasons.due(publication), Author(repo)):
        wanted[REASONS_REF] = notes
    erased = {r for r, target in publication.versions.items() if publication.reaches_erased(target)}
    wanted = dict.fromkeys(erased, ABSENT) | wanted
    if joined.reasons.needs_rewriting():
        erased.add(REASONS_REF)
    due = {ref: target for ref, target in wanted.items() if theirs.get(ref) != target}
    # Versions never change, so these were tampered with, or a fork gave the number to another.
    disputed = (due.keys() & publication.versions.keys()) - erased
    claims = {ref: publication.claim(target) for ref, target in publication.versions.items()}
    moved = [ref for ref in moved_tags(publication.ledger, claims) if ref not in erased]
    mended: set[str] = set()
    if sending.mend:
        due = dict.fromkeys(moved, ABSENT) | due  # the true one may not be published there
        mended = {*moved, *(ref for ref in disputed if ref.startswith(KEPT_VERSIONS))}
        mended |= due.keys() & LEDGER_REFS if remote.altered else set()
        _keep_evidence(repo, {theirs[ref] for ref in mended if ref in theirs})
    left = (disputed - mended) | _left_to_the_push(sending.alongside)
    targets = {ref: target for ref, target in due.items() if ref not in left}
    overwrites = {ref: theirs.get(ref, "") for ref in (erased | mended) & targets.keys()}
    findings = [
        moved_tag(publication.ledger, ref, theirs[ref], on_remote=True)
        for ref in moved
        if ref not in mended
    ]
    return Parcel(targets, overwrites, sending.skip_hooks, bool(sending.alongside)), findings


def _left_to_the_push(updates: list[Update]) -> set[str]:
    """The refs that `git push` sends itself. The ledger's second ref must never get ahead."""
    refs = {update.ref for update in updates}
    return refs | set(LEDGER_REFS) if LEDGER_REF in refs else refs


def _keep_evidence(repo: Repo, targets: set[str]) -> None:
    with sole_writer(repo):
        move_refs(repo, [move_to(repo, f"{MENDED}/{old[:12]}", old) for old in targets], "mend")


def _after(repo: Repo, remote: Remote, parcel: Parcel, refusal: GitError | None) -> Remote:
    """The remote once the parcel is delivered. After a refusal, only it can say what it took."""
    if refusal:
        return read_remote(repo, remote.name)
    refs = {ref: new for ref, new in (remote.refs | parcel.targets).items() if new != ABSENT}
    return replace(remote, refs=refs)


def _account(
    synced: Synced, remote: Remote, parcel: Parcel, refusal: GitError | None, *, mend: bool
) -> None:
    """Says what was overwritten, and what was refused."""
    missed, name = parcel.missing_from(remote.refs), remote.shown_name
    replaced = sorted(parcel.overwrites.keys() - set(missed))
    if replaced and mend:
        synced.remarks.append(f"Mended {some(replaced)}. What was there is under {MENDED}/.")
    elif replaced:
        synced.remarks.append(f"Took what was erased out of {count(len(replaced), 'ref')}.")
    if not (missed and refusal):
        return
    if stuck := [ref for ref in missed if ref in parcel.overwrites]:
        message = f"{name} would not replace {some(stuck, 4)}: {refusal.message}"
        fix = "have its rule against moving these refs lifted, and run this again"
        synced.findings.append(Finding("tag", message, fix))
    else:
        synced.remarks.append(
            f"warning: {name} has the records, which is enough, but lacks {some(missed, 2)}: "
            f"{refusal.message}"
        )


def _remember(repo: Repo, remote: Remote, joined: Joined, synced: Synced, sending: Sending) -> None:
    """Notes what the remote has now, and whether the next push can skip the sync."""
    progress = joined.publication.progress()
    with sole_writer(repo):
        moves = []
        if joined.ledger_tip and remote.refs.get(LEDGER_REF) == joined.ledger_tip:
            moves.append(move_to(repo, remote.synced_ref, joined.ledger_tip))
        notes = remote.refs.get(REASONS_REF)
        if main_remote(repo) in (synced.remote, None) and notes != joined.reasons.their_notes:
            moves += Reasons(joined.publication.ledger, notes).keep(notes)
        move_refs(repo, moves, "sync")
        ours = own_refs(repo)
    is_whole = not (synced.findings or any(update.is_gitorks for update in sending.alongside))
    if is_whole and ours.get(LEDGER_REF) == joined.ledger_tip == remote.refs.get(LEDGER_REF):
        progress.ours, progress.theirs = digest_of(ours), digest_of(remote.refs)
    progress.save(repo, remote.name)
