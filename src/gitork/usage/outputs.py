"""Remembering what an agent wrote under a skill, and finding what happened to it since.

Corrections are always the whole difference between the first output and the file as it is now.
So looking twice counts nothing twice, and an edit that is undone stops counting.
"""

import json
import os
import time
from collections.abc import Collection
from typing import NamedTuple

from gitork.stray_files import may_hold_secrets
from gitork.usage.checkout import stamp_of
from gitork.usage.corrections import authored, changes_to_output, own_words
from gitork.usage.guard import is_held_out
from gitork.usage.moves import Moves, head_mark
from gitork.usage.store import DAY, Store

KEPT_FOR_SUCCESS = 0.7
SNAPSHOT_DAYS = 3
CORRECTION_DAYS = 90
LARGEST_FILE = 512 * 1024

_LEFT_ALONE_DAYS = 1  # after which output counts as kept, though nobody was seen moving on
_MOST_FOLLOWED = 200
_MOST_EXPIRED_AT_ONCE = 500
_UNREADABLE = "\ufffd"


class _Followed(NamedTuple):
    """An output whose file is still watched for corrections."""

    output: int
    use: int
    path: str
    head: str
    stamp: str
    at: float
    away: bool  # what is on disk is not the output, as after a branch switch
    awaits_review: bool

    @property
    def until(self) -> float:
        return self.at + SNAPSHOT_DAYS * DAY


def reason_not_to_follow(store: Store, place: str) -> str | None:
    path = store.checkout.relative(place)
    if path is None:
        return "it is outside the work tree"
    if is_held_out(place):
        return "it belongs to a holdout"
    if may_hold_secrets(store.checkout.root, path):
        return "it may hold secrets"
    if not path.replace("\u3000", " ").isprintable():  # Japanese names often have a wide space
        return "its name is not printable"
    if not os.path.isfile(place) or _text(place) is None:
        return f"it is not a text file of up to {LARGEST_FILE // 1024} KiB"
    return None


def is_all_output(store: Store, path: str) -> bool:
    """Whether a skill wrote the whole file, so that writing it again replaces nobody's work."""
    query = "SELECT before = '' FROM snapshots WHERE root = ? AND path = ?"
    return bool(store.value(query, store.checkout.root, path))


def remember(store: Store, use: int, path: str, before: str) -> None:
    """Takes the file as this use's output. `before` is the part that is not the agent's."""
    checkout = store.checkout
    earlier = store.rows(
        """SELECT output, head, before FROM snapshots JOIN outputs ON id = output
        WHERE use = ? AND root = ? AND snapshots.path = ?""",
        use,
        checkout.root,
        path,
    )
    if earlier:
        output, head, before = earlier[0]
        store.run("DELETE FROM outputs WHERE id = ?", output)
        store.run("DELETE FROM snapshots WHERE output = ?", output)
        _add_up(store, use)
    else:
        head, before = head_mark(store), authored(path, before)
    stamp, written, now = stamp_of(checkout.file(path)), _text(checkout.file(path)), time.time()
    if written:
        output = store.run(
            "INSERT INTO outputs (use, at, path, words) VALUES (?, ?, ?, ?)",
            use,
            now,
            path,
            own_words(before, written),
        )
        store.run(  # an earlier use's snapshot of this file makes way
            "REPLACE INTO snapshots VALUES (?, ?, ?, ?, ?, ?, 0, ?, ?)",
            output,
            now,
            checkout.root,
            path,
            head,
            stamp,
            before,
            written,
        )


def remember_again(store: Store, use: int) -> None:
    """Takes a use's files as its output once more, at the end of its turn.

    What the agent's shell commands did to them is first output too.
    """
    for path, stamp, before, corrections in store.rows(
        """SELECT snapshots.path, stamp, before, corrections
        FROM outputs JOIN snapshots ON id = output WHERE use = ? AND root = ?""",
        use,
        store.checkout.root,
    ):
        if corrections or stamp != stamp_of(store.checkout.file(path)):
            remember(store, use, path, before)


def look_for_corrections(store: Store, *, reviewed: bool, but: Collection[str] = ()) -> None:
    """Compares the followed files with what the agent wrote.

    `reviewed` says that a person has moved on, so that output left alone counts as kept.
    """
    root, now = store.checkout.root, time.time()
    rows = store.rows(
        """SELECT output, outputs.use, snapshots.path, head, stamp, snapshots.at, away,
            corrections IS NULL AND outputs.use NOT IN (SELECT use FROM turns)
        FROM snapshots CROSS JOIN outputs ON id = output
        WHERE +root = ? ORDER BY snapshots.at DESC LIMIT ?""",
        root,
        _MOST_FOLLOWED,
    )
    files = [
        file
        for file in map(_Followed._make, rows)
        if file.path not in but and (now < file.until or _last_changed(root, file) < file.until)
    ]
    changed = {file for file in files if stamp_of(f"{root}/{file.path}") != file.stamp}
    moves = Moves(store, [file.path for file in changed])
    for file in files:
        is_here = _compare(store, file, moves) if file in changed else not file.away
        seen = reviewed or file.at < now - _LEFT_ALONE_DAYS * DAY
        if accepted := is_here and seen and file.awaits_review:
            accept = "UPDATE outputs SET corrections = coalesce(corrections, '[]') WHERE id = ?"
            store.run(accept, file.output)
        if accepted or file in changed:
            _add_up(store, file.use)
    _expire(store)


def _last_changed(root: str, file: _Followed) -> float:
    """When the file was last changed.

    An edit that was made in time counts, however late the next look comes.
    """
    try:
        return os.path.getmtime(f"{root}/{file.path}")
    except OSError:
        return file.until


def _compare(store: Store, followed: _Followed, moves: Moves) -> bool:
    """Notes the file's corrections. False if the file on disk says nothing about them."""
    checkout, path = store.checkout, followed.path
    away = moves.replaced_by_git(path, followed.head)
    if not (away or os.path.exists(checkout.file(path))):
        path = moves.new_path(path, followed.stamp, followed.head) or path
    place = checkout.file(path)
    stamp = stamp_of(place)
    now = None if away or (stamp and reason_not_to_follow(store, place)) else _text(place)
    texts = store.rows("SELECT before, written FROM snapshots WHERE output = ?", followed.output)
    if now and any(_UNREADABLE in now and _UNREADABLE not in written for _, written in texts):
        now = None  # saved in another encoding
    # Once the output is seen in place, what git did before that no longer matters.
    head = head_mark(store) if now else followed.head
    store.run(
        "UPDATE OR REPLACE snapshots SET path = ?, stamp = ?, away = ?, head = ? WHERE output = ?",
        path,
        stamp,
        now is None,
        head,
        followed.output,
    )
    if now is None:
        return False
    for before, written in texts:
        corrections, lost = changes_to_output(before, written, now)
        store.run(
            "UPDATE outputs SET lost = ?, corrections = ? WHERE id = ? AND (? OR corrections > '')",
            lost,
            json.dumps(corrections),
            followed.output,
            bool(corrections),
        )
    return True


def _add_up(store: Store, use: int) -> None:
    outputs = store.rows("SELECT words, lost, corrections FROM outputs WHERE use = ?", use)
    seen = [json.loads(corrections) for _, _, corrections in outputs if corrections]
    words, lost = sum(row[0] for row in outputs), sum(row[1] for row in outputs)
    kept = round(1 - lost / words, 6) if seen and words else None
    inferred = None if kept is None else kept >= KEPT_FOR_SUCCESS
    store.run(
        "UPDATE uses SET kept = ?, edits = ?, outcome = coalesce(feedback, ?) WHERE id = ?",
        kept,
        sum(map(len, seen)) if seen else None,
        inferred,
        use,
    )


def _expire(store: Store) -> None:
    now = time.time()
    old = "SELECT rowid FROM {} WHERE at < ? LIMIT ?"
    store.run(
        f"DELETE FROM snapshots WHERE output IN ({old.format('snapshots')})",
        now - SNAPSHOT_DAYS * DAY,
        _MOST_EXPIRED_AT_ONCE,
    )
    limits = (now - CORRECTION_DAYS * DAY, _MOST_EXPIRED_AT_ONCE)
    for (output,) in store.rows(old.format("outputs"), *limits):
        use = store.value("SELECT use FROM outputs WHERE id = ?", output)
        store.run("DELETE FROM outputs WHERE id = ?", output)
        # What was worked out from its corrections may quote them.
        skill = store.value("SELECT skill FROM uses WHERE id = ?", use)
        store.forget(findings_key(skill))


def findings_key(skill: str) -> str:
    return f"findings {skill}"


def _text(place: str) -> str | None:
    """A file's text: empty if it is gone, and None if it is binary or too large."""
    try:
        with open(place, "rb") as file:
            data = file.read(LARGEST_FILE + 1)
    except (FileNotFoundError, NotADirectoryError):
        return ""
    if len(data) > LARGEST_FILE or b"\0" in data:
        return None
    return authored(place, data.decode("utf-8-sig", "replace"))
