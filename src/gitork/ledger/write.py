"""Building on the ledger. Nothing counts until `moves` go through in a ref transaction.

`git notes add` and libgit2's notes silently drop records when writers race, so neither is used.
"""

from gitork.ledger.messages import commit_message
from gitork.ledger.read import RECORD_FILE, Ledger
from gitork.ledger.records import Record
from gitork.ref_names import GUARD_REF, LEDGER_REF
from gitork.repo.commits import Author
from gitork.repo.objects import Entry, Tree
from gitork.repo.refs import ABSENT, Move, is_ancestor

_NOTE_DEPTH = 2  # one flat folder of notes grows a hundred times slower


class LedgerBuilder:
    """Makes the commits that add records, notes and other ledgers to this one."""

    def __init__(self, ledger: Ledger, author: Author) -> None:
        self._ledger = ledger
        self._author = author
        self._objects = ledger.repo.objects
        self._notes: dict[str, Entry] = {}
        self.tip: str | None = None
        for tip in ledger.tips:
            self.join(tip)

    def join(self, other: str) -> None:
        """Takes in another ledger. Both stay ancestors, so neither loses a record."""
        if self.tip is None or is_ancestor(self._ledger.repo, self.tip, other):
            self.tip = other
        elif not is_ancestor(self._ledger.repo, other, self.tip):
            notes = _union(self._tree(), self._objects.tree(other)).edited({RECORD_FILE: None})
            self.tip = self._author.commit(notes.id, [self.tip, other], "Join two ledgers\n")

    def add_note(self, commit: str, text: str) -> None:
        """Attaches a note to a commit. It goes into the ledger with the next record, or alone."""
        self._notes[note_path(commit, _NOTE_DEPTH)] = self._objects.add_file(text.encode())

    def has_note(self, commit: str) -> bool:
        # `git notes` picks its own depth of folders whenever it rewrites the tree.
        tree = self._tree()
        return any(tree.entry(note_path(commit, depth)) for depth in range(_NOTE_DEPTH + 1))

    def append(self, record: Record) -> None:
        stored = self._objects.add_file(record.to_bytes())
        self._commit(stored, commit_message(record, detailed=True))

    def moves(self) -> list[Move]:
        if self._notes:
            self._commit(None, "Attach notes to commits\n")
        refs = {LEDGER_REF: self._ledger.tip, GUARD_REF: self._ledger.guard}
        return [Move(ref, self.tip, old or ABSENT) for ref, old in refs.items() if self.tip]

    def _commit(self, record: Entry | None, message: str) -> None:
        tree = self._tree().edited({**self._notes, RECORD_FILE: record})
        self.tip = self._author.commit(tree.id, filter(None, [self.tip]), message)
        self._notes = {}

    def _tree(self) -> Tree:
        return self._objects.tree(self.tip) if self.tip else self._objects.tree()


def note_path(commit: str, depth: int) -> str:
    folders = [commit[start : start + 2] for start in range(0, 2 * depth, 2)]
    return "/".join([*folders, commit[2 * depth :]])


def _union(ours: Tree, theirs: Tree) -> Tree:
    additions = {}
    for name, entry in theirs.children():
        mine = ours.entry(name)
        if mine is None:
            additions[name] = entry
        elif mine != entry and mine.is_tree and entry.is_tree:
            additions[name] = _union(ours.subtree(name), theirs.subtree(name)).as_entry()
    return ours.edited(additions)
