"""Taking a remote's ledger, versions and reasons into this clone. No step can drop a record."""

from dataclasses import dataclass, field

from gitork.errors import OrkError
from gitork.findings import Finding
from gitork.ledger.index import count_new
from gitork.ledger.messages import subject
from gitork.ledger.read import Ledger
from gitork.ledger.sources import require_trusted, synced_tips
from gitork.ledger.write import LedgerBuilder
from gitork.ref_names import LEDGER_REF, REASONS_REF
from gitork.repo.commits import Author
from gitork.repo.git import Repo
from gitork.repo.refs import again_after_lost_races, move_refs, move_to
from gitork.repo.remotes import is_team_remote, main_remote, remote_names
from gitork.skills.journal import sole_writer
from gitork.sync.last_sync import LastSync
from gitork.sync.notes import NoteMender
from gitork.sync.publication import Publication
from gitork.sync.reasons import Reasons
from gitork.sync.remote import Remote
from gitork.sync.tags import TagPlan, TagPlanner
from gitork.tally import Tally
from gitork.text import shell_word


@dataclass
class Synced:
    """What one sync received, sent and found."""

    remote: str | None
    records: int = 0
    received: int = 0
    sent: int = 0
    notes_attached: int = 0
    held: list[str] = field(default_factory=list)  # versions whose work the remote lacks
    remarks: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    @property
    def tally(self) -> Tally:
        parts = {"received": self.received, "sent": self.sent}
        return Tally(self.records, parts, "records", "already shared" if self.remote else "local")


@dataclass(frozen=True)
class Joined:
    """This clone once it has all that a remote has."""

    ledger_tip: str | None
    publication: Publication
    tags: TagPlan
    reasons: Reasons


def pull(repo: Repo, remote: Remote) -> Synced:
    """Takes in what is sound, sends nothing, and needs no identity in a fresh clone."""
    require_trusted(repo, remote.name)
    require_no_outside_erasure(repo, remote, remote.name)
    synced = Synced(remote.name, findings=remote.rewound + remote.altered)
    join(repo, remote, synced, published=[], repair=False)
    return synced


def require_no_outside_erasure(repo: Repo, remote: Remote, name: str) -> None:
    """An erasure empties versions in every clone that it reaches, so no stranger may bring one."""
    if is_team_remote(repo, name):
        return
    ours = Ledger(repo)
    for erasure in Ledger.at(repo, remote.sound_tips).erasures:
        if erasure.id not in ours:
            way_in = "add the repository as a remote, and sync with that"
            if name in remote_names(repo):
                way_in = f"run `git ork sync --no-push {shell_word(name)}`"
            raise OrkError(
                f"that ledger holds an erasure ({subject(erasure)}); nothing was taken",
                f"if you agree with it, {way_in}",
            )


def join(
    repo: Repo, remote: Remote | None, synced: Synced, *, published: list[str], repair: bool = True
) -> Joined:
    """`published` are the commits from which a missing version may be made again."""
    author, tips = Author(repo), remote.sound_tips if remote else []
    theirs = remote.refs if remote else {}
    last = LastSync.read(repo, remote.name if remote else None) if published else LastSync()
    is_main = main_remote(repo) in (synced.remote, None)
    staying = _keeping_their_tags(repo, synced.remote)

    def plan_and_move() -> Joined:
        ledger, had = Ledger(repo, tips), Ledger(repo).tips
        builder = LedgerBuilder(ledger, author)
        publication = Publication(ledger, theirs, published, last)
        tags = TagPlanner(publication, author if repair else None, staying).plan()
        reasons = Reasons(ledger, theirs.get(REASONS_REF))
        notes = NoteMender(ledger) if repair else None
        attached = notes.attach(builder) if notes else 0
        moves = tags.moves + builder.moves()
        moves += reasons.keep(theirs.get(REASONS_REF) if remote and is_main else reasons.our_notes)
        if remote and not (remote.rewound or remote.altered) and LEDGER_REF in theirs:
            moves.append(move_to(repo, remote.synced_ref, theirs[LEDGER_REF]))
        move_refs(repo, moves, "sync")
        if notes:
            notes.remember()
        synced.records = len(ledger.ids())
        synced.received += count_new(repo, ledger.tips, beyond=had)
        synced.notes_attached += attached
        synced.remarks += tags.remarks
        return Joined(builder.tip, publication, tags, reasons)

    with sole_writer(repo) as completed:
        synced.remarks += completed
        return again_after_lost_races(plan_and_move)


def _keeping_their_tags(repo: Repo, remote: str | None) -> set[str] | None:
    """The records whose tags here outrank this remote's, or None if all do.

    Where a number is given twice, upstream wins, then origin, then this clone.
    """
    main = main_remote(repo)
    if not main or main == remote:
        return set()
    if remote and is_team_remote(repo, remote):
        return Ledger.at(repo, synced_tips(repo, main)).ids()
    return None
