"""Keeping typed reasons, and sending each to the remotes that have its work.

A remote's reasons are notes on the ledger's commits. What is sent is always built on that remote's
own notes, so a reason never follows the ledger to a remote that lacks its work.
"""

from gitork.ledger.read import Ledger
from gitork.ledger.records import Record
from gitork.ledger.write import note_path
from gitork.ref_names import HELD_REASONS, REASONS_REF
from gitork.repo.commits import Author
from gitork.repo.objects import Entry
from gitork.repo.refs import ABSENT, Move, list_refs, resolve
from gitork.sync.publication import Publication

_NOTE_DEPTH = 1


class Reasons:
    """The reasons that this clone and one remote have, by the id of their record."""

    def __init__(self, ledger: Ledger, their_notes: str | None) -> None:
        self._ledger = ledger
        self._repo = ledger.repo
        self.their_notes = their_notes
        self.our_notes = resolve(self._repo, REASONS_REF)
        self._listings = {listing.commit: listing for listing in ledger.index}
        erased = (ledger.get(each) for erasure in ledger.erasures for each in erasure.erases)
        self._erased = {record.reason_id for record in erased if record and record.reason_id}
        self._held = {
            ref.rpartition("/")[2]: blob
            for ref, blob in list_refs(self._repo, HELD_REASONS).items()
        }
        self._theirs = self._noted(their_notes)
        ours = self._theirs if self.our_notes == their_notes else self._noted(self.our_notes)
        self._known = {
            record: blob
            for record, blob in (ours | self._held | self._theirs).items()
            if blob not in self._erased
        }

    def keep(self, notes: str | None) -> list[Move]:
        """The moves that make these notes this clone's, and hold every other reason by itself."""
        noted = self._theirs if notes == self.their_notes else self._noted(notes)
        wanted = {record: blob for record, blob in self._known.items() if record not in noted}
        moves = [
            Move(f"{HELD_REASONS}/{each}", wanted.get(each, ABSENT), self._held.get(each, ABSENT))
            for each in wanted.keys() | self._held.keys()
        ]
        moves.append(Move(REASONS_REF, notes or ABSENT, self.our_notes or ABSENT))
        return [move for move in moves if move.new != move.old]

    def due(self, publication: Publication) -> list[Record]:
        """The records whose reasons the remote lacks, though it has their work."""
        unsent = (self._ledger.get(each) for each in self._known.keys() - self._theirs.keys())
        return publication.with_published_work(
            [record for record in unsent if record and record.reason_id == self._known[record.id]]
        )

    def may_send(self, target: str, due: list[Record]) -> bool:
        """Whether a reason, or some notes and their history, would tell the remote nothing more."""
        allowed = {*self._theirs.values(), *(record.reason_id for record in due)} - self._erased
        reasons = {self._ledger.outline(each).reason_id for each in self._listings.values()}
        return self._objects_behind(target) & reasons <= allowed

    def needs_rewriting(self) -> bool:
        """Whether the remote's notes hold the reason of an erased version, or once did."""
        if not (self._erased and self.their_notes):
            return False
        return not self._erased.isdisjoint(self._objects_behind(self.their_notes))

    def notes_to_send(self, due: list[Record], author: Author) -> str | None:
        """The remote's notes with these reasons added, and erased ones gone without a trace."""
        rewriting = self.needs_rewriting()
        if not (due or rewriting):
            return None
        objects = self._repo.objects
        tree = objects.tree(self.their_notes) if self.their_notes else objects.tree()
        edits: dict[str, Entry | None] = {
            path: None for path, entry in tree.files().items() if entry.id in self._erased
        }
        for record in due:
            if listing := self._ledger.index.find(record.id):
                reason = objects.add_file(objects.blob(self._known[record.id]))
                edits[note_path(listing.commit, _NOTE_DEPTH)] = reason
        parents = [self.their_notes] if self.their_notes and not rewriting else []
        return author.commit(tree.edited(edits).id, parents, "Give reasons for published work\n")

    def _noted(self, notes: str | None) -> dict[str, str]:
        """A note counts only if it is the reason that its record names."""
        noted = {}
        for path, entry in self._repo.objects.tree(notes).files().items() if notes else ():
            listing = self._listings.get(path.replace("/", ""))
            if listing and self._ledger.outline(listing).reason_id == entry.id:
                noted[listing.id] = entry.id
        return noted

    def _objects_behind(self, target: str) -> set[str]:
        listed = self._repo.text("rev-list", "--objects", "--no-object-names", target, "--")
        return set(listed.split())
