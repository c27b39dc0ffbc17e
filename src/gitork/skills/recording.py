"""Entering records: their ids, their ledger commits, and the versions and drafts that they keep."""

from datetime import UTC, datetime

from gitork.ledger import messages
from gitork.ledger.records import Record
from gitork.ledger.write import LedgerBuilder
from gitork.ref_names import DRAFTS
from gitork.repo.commits import Author
from gitork.repo.objects import Tree
from gitork.repo.refs import Move
from gitork.skills.content import in_place
from gitork.skills.layout import Skill
from gitork.skills.state import Branch
from gitork.skills.versions import Versions, kept_ref, tag_name


class Recorder:
    """Builds the objects of new records. Nothing counts until `finish`'s moves go through."""

    def __init__(self, branch: Branch, author: Author) -> None:
        self._branch = branch
        self._repo = branch.repo
        self._author = author
        self._ledger = LedgerBuilder(branch.ledger, author)
        self._new: list[Record] = []
        self._moves: list[Move] = []
        self.tags: list[str] = []

    def add(self, record: Record, skill: Skill, draft: Tree | None) -> Record:
        """Gives a record its id, and keeps the draft that it tried."""
        record = record.stamped(
            created_at=datetime.now(UTC).isoformat(timespec="microseconds"),
            author=self._author.name,
            head=self._branch.head.commit,
            ledger_tip=self._ledger.tip,
        )
        self._new.append(record)
        if draft:
            tree, message = in_place(draft, skill), messages.commit_message(record)
            commit = self._author.commit(tree.id, [], message, sign=False)
            self._moves.append(Move(f"{DRAFTS}/{record.id}", commit))
        return record

    def add_note(self, work_commit: str, records: list[Record]) -> None:
        self._ledger.add_note(work_commit, "\n".join(map(messages.note, records)))

    def finish(self) -> list[Move]:
        """Appends the new records to the ledger, and gives every move that makes them count."""
        for record in self._new:
            if record.mints:  # only now, so that content which a hook refused is in no version
                self._mint(record)
        for record in self._new:
            self._ledger.append(record)
        return self._moves + self._ledger.moves()

    def _mint(self, record: Record) -> None:
        ledger, message = self._branch.ledger, messages.commit_message(record)
        parents = []
        if record.replaces:
            parents.append(Versions(ledger, record.skill).commit(ledger[record.replaces]))
        tree = in_place(
            self._repo.objects.tree(record.content or ""), Skill(record.skill, record.path)
        )
        commit = self._author.commit(tree.id, parents, message)
        tag = self._author.tag(tag_name(record), commit, message)
        self._moves += [Move(kept_ref(record), commit), Move(f"refs/tags/{tag_name(record)}", tag)]
        self.tags.append(tag_name(record))
        self._ledger.add_note(commit, messages.note(record))
