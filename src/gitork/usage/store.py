"""The usage store: one SQLite file in the git directory, which all work trees share.

Its schema is a released format. A change to it raises FORMAT and migrates older files.
"""

import _sqlite3 as sqlite3  # the sqlite3 package loads datetime, which makes a hook 6% slower
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from gitork.errors import OrkError
from gitork.skills.layout import USAGE
from gitork.usage.checkout import Checkout

FORMAT = 1
DAY = 24 * 60 * 60

_WAIT_SECONDS = 8  # under the hooks' timeout, so that a loss is logged
_SCHEMA = (
    # A state of a skill's files that was used. Its totals let a report skip the uses.
    """CREATE TABLE contents (
        id INTEGER PRIMARY KEY, skill TEXT NOT NULL, path TEXT NOT NULL, version TEXT,
        uses INT NOT NULL DEFAULT 0, successes INT NOT NULL DEFAULT 0,
        failures INT NOT NULL DEFAULT 0, reviewed INT NOT NULL DEFAULT 0,
        edits INT NOT NULL DEFAULT 0, revision INT NOT NULL DEFAULT 0, files TEXT NOT NULL)""",
    "CREATE INDEX contents_of_skill ON contents (skill)",
    # `outcome` is 1, 0 or unknown. `kept` and `edits` are unknown until the output is reviewed.
    """CREATE TABLE uses (
        id INTEGER PRIMARY KEY, skill TEXT NOT NULL, content INT NOT NULL, at REAL NOT NULL,
        outcome INT, feedback INT, note TEXT, kept REAL, edits INT)""",
    "CREATE INDEX uses_of_skill ON uses (skill)",
    "CREATE INDEX outcomes_of_skill ON uses (skill, id) WHERE outcome IS NOT NULL",
    # Uses whose turn has not ended, so that what the agent writes is still their first output.
    """CREATE TABLE turns (
        use INTEGER PRIMARY KEY, at REAL NOT NULL, session TEXT NOT NULL, prompt TEXT NOT NULL,
        agent TEXT NOT NULL, call TEXT NOT NULL, loaded INT NOT NULL)""",
    """CREATE TABLE outputs (
        id INTEGER PRIMARY KEY, use INT NOT NULL, at REAL NOT NULL, path TEXT NOT NULL,
        words INT NOT NULL, lost INT NOT NULL DEFAULT 0, corrections TEXT)""",
    "CREATE INDEX outputs_of_use ON outputs (use)",
    "CREATE INDEX outputs_by_age ON outputs (at)",
    """CREATE TABLE snapshots (
        output INTEGER PRIMARY KEY, at REAL NOT NULL, root TEXT NOT NULL, path TEXT NOT NULL,
        head TEXT NOT NULL, stamp TEXT NOT NULL, away INT NOT NULL DEFAULT 0,
        before TEXT NOT NULL, written TEXT NOT NULL, UNIQUE (root, path))""",
    "CREATE INDEX snapshots_by_age ON snapshots (at)",
    # Totals that another tool had gathered. `patterns` maps a name to the uses that showed it.
    """CREATE TABLE imported (
        skill TEXT PRIMARY KEY, at REAL NOT NULL, uses INT NOT NULL, successes INT NOT NULL,
        failures INT NOT NULL, reviewed INT NOT NULL, edits REAL NOT NULL,
        patterns TEXT NOT NULL)""",
    # The last two tables are caches, except that `memos` also keeps the drafts of `evolve`.
    """CREATE TABLE versions (
        skill TEXT NOT NULL, label TEXT NOT NULL, previous TEXT, tree TEXT NOT NULL,
        files TEXT NOT NULL, PRIMARY KEY (skill, label))""",
    "CREATE TABLE memos (key TEXT PRIMARY KEY, basis TEXT NOT NULL, value TEXT NOT NULL)",
)
_TOTALS = """UPDATE contents SET revision = revision + 1, uses = uses {sign} 1,
    successes = successes {sign} ({row}.outcome IS 1),
    failures = failures {sign} ({row}.outcome IS 0),
    reviewed = reviewed {sign} ({row}.edits IS NOT NULL),
    edits = edits {sign} coalesce({row}.edits, 0) WHERE id = {row}.content;"""


class Store(NamedTuple):
    """An open usage store, with the work tree that it was opened from."""

    checkout: Checkout
    db: sqlite3.Connection

    def run(self, statement: str, *values: object) -> int:
        """Runs a statement. Returns the id of the row that it inserted, if it did."""
        return self.db.execute(statement, values).lastrowid or 0

    def rows(self, query: str, *values: object) -> list[Any]:
        return self.db.execute(query, values).fetchall()

    def value(self, query: str, *values: object) -> Any:
        row = self.db.execute(query, values).fetchone()
        return row[0] if row else None

    def recall(self, key: str, basis: str) -> Any:
        """What was worked out before, if what it was worked out from is still the same."""
        found = self.value("SELECT value FROM memos WHERE key = ? AND basis = ?", key, basis)
        return None if found is None else json.loads(found)

    def memorize(self, key: str, basis: str, value: object) -> None:
        self.run("REPLACE INTO memos VALUES (?, ?, ?)", key, basis, json.dumps(value))

    def forget(self, key: str) -> None:
        self.run("DELETE FROM memos WHERE key = ?", key)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """One transaction, which waits for other writers. Inside another it adds nothing."""
        if self.db.in_transaction:
            yield
            return
        self.db.execute("BEGIN IMMEDIATE")
        with self.db:
            yield


def has_store(checkout: Checkout) -> bool:
    return os.path.exists(checkout.state_file(USAGE))


@contextmanager
def open_store(checkout: Checkout, *, create: bool = True) -> Iterator[Store]:
    """Opens the store. Without `create`, one that does not exist reads as an empty one."""
    place = checkout.state_file(USAGE)
    if not has_store(checkout):
        if create:
            os.makedirs(os.path.dirname(place), exist_ok=True)
            os.close(os.open(place, os.O_CREAT | os.O_RDONLY, 0o600))  # it holds people's code
        else:
            place = ":memory:"
    try:
        db = sqlite3.connect(place, timeout=_WAIT_SECONDS, isolation_level=None)
        if not create and has_store(checkout) and not os.access(place, os.W_OK):
            db = _copy_in_memory(db)  # even a report writes, to bring the figures up to date
        try:
            store = Store(checkout, db)
            db.executescript("PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON")
            _require_schema(store, place)
            yield store
        finally:
            db.close()
    except sqlite3.OperationalError as error:
        raise OrkError(f"cannot use {place}: {error}") from None
    except sqlite3.DatabaseError as error:
        fix = "move it away; usage is then collected afresh, and no version or record is lost"
        raise OrkError(f"{place} is damaged: {error}", fix) from None


def _copy_in_memory(stored: sqlite3.Connection) -> sqlite3.Connection:
    copy = sqlite3.connect(":memory:", isolation_level=None)
    stored.backup(copy)
    stored.close()
    return copy


def _require_schema(store: Store, place: str) -> None:
    found = store.value("PRAGMA user_version")
    if found > FORMAT:
        raise OrkError(f"{place} has the unknown format {found}", "upgrade gitork")
    if found:
        return
    added, removed = _TOTALS.format(sign="+", row="new"), _TOTALS.format(sign="-", row="old")
    triggers = {"insert": added, "update": removed + added, "delete": removed}
    with store.writing():
        if not store.value("PRAGMA user_version"):  # another hook may have been first
            for statement in _SCHEMA:
                store.run(statement)
            for event, body in triggers.items():
                store.run(f"CREATE TRIGGER on_{event} AFTER {event} ON uses BEGIN {body} END")
            store.run(f"PRAGMA user_version = {FORMAT}")
