"""Putting a record's note on the commit that carries its pin after a squash or a rebase."""

from contextlib import suppress

from gitork.ledger.messages import note
from gitork.ledger.read import Ledger
from gitork.ledger.records import Record
from gitork.ledger.write import LedgerBuilder
from gitork.repo.refs import resolve_all
from gitork.skills.pin_history import PinChange, pin_changes


class NoteMender:
    """Finds the commits that carry a pin and lack its record's note.

    Remembers how far it has looked, in a file that is safe to delete.
    """

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._repo = ledger.repo
        self._memo = ledger.repo.state_dir / "cache" / "noted"
        self._tips = self._repo.text(
            "rev-list", "--no-walk", "--ignore-missing", "HEAD", "--remotes"
        ).split()
        self._is_complete = True

    def attach(self, builder: LedgerBuilder) -> int:
        if not (self._tips and self._ledger.tips):
            self._is_complete = False
            return 0
        examined = []
        with suppress(FileNotFoundError):
            examined = list(filter(None, resolve_all(self._repo, self._memo.read_text().split())))
        attached, cut = 0, self._repo.shallow_commits()  # there, every pin looks new
        self._is_complete = not cut
        for change in pin_changes(self._repo, "--no-merges", *self._tips, "--not", *examined):
            if change.commit in cut or builder.has_note(change.commit):
                continue
            if records := self._records(change):
                builder.add_note(change.commit, "\n".join(map(note, records)))
                attached += 1
        return attached

    def remember(self) -> None:
        if self._is_complete:
            self._memo.parent.mkdir(parents=True, exist_ok=True)
            self._memo.write_text("\n".join(self._tips))

    def _records(self, change: PinChange) -> list[Record]:
        records: list[Record] = []
        for name, (_, pin) in change.after.items():
            self._is_complete &= pin.record in self._ledger
            earlier = change.before[name][1].record if name in change.before else None
            had = {record.id for record in self._ledger.chain(earlier)}
            chain = self._ledger.chain(pin.record)
            records += [record for record in chain if record.seal and record.id not in had]
        return records
