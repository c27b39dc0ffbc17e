"""How pins changed along a branch."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from gitork.errors import FileError
from gitork.ledger.read import Ledger
from gitork.ledger.records import Kind
from gitork.repo.git import Repo
from gitork.repo.refs import ABSENT
from gitork.skills.layout import PIN, PIN_PATHSPEC, Skill, folder_of
from gitork.skills.pin import Pin, parse_pin

Pins = dict[str, tuple[Skill, Pin]]  # by name


@dataclass(frozen=True)
class PinChange:
    """The pins that one commit touched, before and after it."""

    commit: str
    before: Pins = field(default_factory=dict)
    after: Pins = field(default_factory=dict)


def pin_changes(repo: Repo, *revisions: str) -> list[PinChange]:
    """The commits that changed a pin, newest first. A merge is compared with its first parent."""
    commits = repo.run("rev-list", *revisions, "--", PIN_PATHSPEC)
    options = ("-r", "-z", "--root", "--no-renames", "--diff-merges=first-parent")
    words: Iterator[str] = iter(
        repo.fields("diff-tree", "--stdin", *options, "--", PIN_PATHSPEC, stdin=commits)
    )
    changes: list[PinChange] = []
    for word in words:
        if not word.startswith(":"):
            changes.append(PinChange(word))
            continue
        path = next(words)
        for pins, blob in zip(
            (changes[-1].before, changes[-1].after), word.split()[2:4], strict=True
        ):
            with suppress(FileError):
                if blob != ABSENT:
                    pin = parse_pin(repo.objects.blob(blob), path)
                    pins[pin.name] = (Skill(pin.name, folder_of(path, PIN) or ""), pin)
    return changes


def earlier_pins(repo: Repo, head: str, name: str) -> list[Pin]:
    """The pins of this name along a branch, newest first, back to where it was last sealed anew."""
    pins = []
    for change in pin_changes(repo, "--first-parent", head):
        if name in change.before:
            pins.append(change.before[name][1])
        elif name in change.after:
            break
    return pins


def deleted_pin(ledger: Ledger, head: str, name: str) -> Pin | None:
    """The last pin of this name on this branch, if it went without a retirement."""
    records = list(ledger.records(name))
    if not any(record.seal for record in records):
        return None
    retired = {
        earlier.id
        for record in records
        if record.kind == Kind.RETIRE
        for earlier in ledger.chain(record.id)
    }
    for change in pin_changes(ledger.repo, "--first-parent", head):
        if name in change.before:
            pin = change.before[name][1]
            return None if pin.record in retired else pin
    return None
