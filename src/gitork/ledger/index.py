"""Finding records by id or by skill without walking a long ledger for every command.

The older part may lie in a file, which is safe to delete. It is only ever replaced whole, so a
reader needs no lock.
"""

import os
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from gitork.errors import NotFetched
from gitork.ledger.messages import SKILL_TRAILER
from gitork.ref_names import RECORD_TRAILER
from gitork.repo.git import Repo
from gitork.repo.refs import is_ancestor
from gitork.text import printable

_MOST_WALKED = 500  # commits; past this, the file is written again
_TRAILERS = re.compile(rf"\n{SKILL_TRAILER}: (.+)\n{RECORD_TRAILER}: ([0-9a-f]{{64}})\n*\Z")
_SCHEMA = """
PRAGMA journal_mode = OFF;
CREATE TABLE tip (id TEXT);
CREATE TABLE listings (commit_id TEXT, skill TEXT, id TEXT UNIQUE, tree TEXT);
CREATE INDEX by_skill ON listings (skill);
"""


class Listing(NamedTuple):
    """What a ledger commit says of its record, which is enough to find it."""

    commit: str
    skill: str
    id: str
    tree: str = ""  # where it is known, reading the record takes one look-up less


Commits = dict[str, Listing | None]  # newest first; joins and changes of notes have no record


def listing_of(commit: str, message: str, tree: str = "") -> Listing | None:
    """The listing in a commit's message, if it has one.

    Only the last two lines are read, which text from a user can never be.
    """
    trailers = _TRAILERS.search(message, max(message.rfind(f"\n{SKILL_TRAILER}"), 0))
    return Listing(commit, trailers[1], trailers[2], tree) if trailers else None


def walk(repo: Repo, tips: list[str], *options: str) -> Commits:
    if not tips:
        return {}
    log = repo.kept_text("rev-list", "--date-order", "--format=%T%n%B%x00", *tips, *options, "--")
    commits = {}
    for text in log.split("\0")[:-1]:
        _, commit, tree, *_ = text[:90].split()
        commits[commit] = listing_of(commit, text, tree)
    if not repo.shallow_commits().isdisjoint(commits):
        what = "the older part of the ledger, which a shallow fetch cut off,"
        raise NotFetched(what, "run `git ork sync`")
    return commits


def count_new(repo: Repo, tips: list[str], *, beyond: Iterable[str]) -> int:
    """How many records these tips have that the others lack."""
    commits = walk(repo, tips, *(f"^{tip}" for tip in beyond))
    return len({listing.id for listing in commits.values() if listing})


class Index:
    """The ledger's listings, by id and by skill. Everything that it gives comes newest first."""

    def __init__(self, recent: Commits, older: sqlite3.Connection | None = None) -> None:
        self._older = older
        self._recent = {listing.id: listing for listing in recent.values() if listing}
        self._by_skill = defaultdict(list)
        for listing in self._recent.values():
            self._by_skill[listing.skill].append(listing)

    @classmethod
    def kept(cls, repo: Repo, tips: list[str]) -> "Index":
        path = repo.state_dir / "cache" / "ledger-v1.sqlite"
        with suppress(sqlite3.Error):  # there is none, or it is damaged
            older = sqlite3.connect(
                f"{path.as_uri()}?mode=ro&immutable=1", uri=True, check_same_thread=False
            )
            ((covered,),) = older.execute("SELECT id FROM tip")
            if any(is_ancestor(repo, covered, tip) for tip in tips):
                recent = walk(repo, tips, f"^{covered}") if tips != [covered] else {}
                if len(recent) <= _MOST_WALKED:
                    return cls(recent, older)
            older.close()
        commits = walk(repo, tips)
        index = cls(commits)
        if len(commits) > _MOST_WALKED and len(tips) == 1:
            with suppress(OSError, sqlite3.Error):  # a read-only clone does without
                _write(path, tips[0], index)
        return index

    def __iter__(self) -> Iterator[Listing]:
        return self._then_older(self._recent.values(), "1")

    def find(self, record_id: str) -> Listing | None:
        return self._recent.get(record_id) or next(self._then_older((), "id = ?", record_id), None)

    def of_skill(self, name: str) -> Iterator[Listing]:
        return self._then_older(self._by_skill.get(name, ()), "skill = ?", name)

    def starting_with(self, prefix: str) -> Iterator[Listing]:
        recent = [each for each in self._recent.values() if each.id.startswith(prefix)]
        return self._then_older(recent, "id BETWEEN ?1 AND ?1 || 'g'", prefix)

    def _then_older(self, recent: Iterable[Listing], where: str, *values: str) -> Iterator[Listing]:
        yield from recent
        if self._older:
            query = f"SELECT * FROM listings WHERE {where} ORDER BY rowid"
            for row in self._older.execute(query, list(map(printable, values))):
                if row[2] not in self._recent:
                    yield Listing(*row)


def _write(path: Path, tip: str, listings: Iterable[Listing]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(f".{os.getpid()}")
    try:
        with closing(sqlite3.connect(draft)) as database, database:
            database.executescript(_SCHEMA)
            database.execute("INSERT INTO tip VALUES (?)", [tip])
            database.executemany("INSERT INTO listings VALUES (?, ?, ?, ?)", listings)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
