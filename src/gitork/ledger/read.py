"""Reading the ledger. Its commits are the truth; the notes in their trees are only for display."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from gitork.errors import FileError, NotFetched, OrkError
from gitork.ledger.messages import RECORD_TRAILER, SKILL_TRAILER, SUGGESTION_TRAILER
from gitork.ledger.records import SHORT_ID_LENGTH, Record, parse_record
from gitork.repo.git import Repo
from gitork.repo.refs import list_refs, resolve_all

LEDGER_REF = "refs/notes/ork"
# Moves with every append. `git notes` and forced fetches can overwrite the ref above, never this.
GUARD_REF = "refs/ork/ledger"
TRACKING = "refs/ork/remotes"
RECORD_FILE = "record.json"

_SHORTEST_PREFIX = 6
_TRAILERS = re.compile(rf"\n{SKILL_TRAILER}: (.+)\n{RECORD_TRAILER}: ([0-9a-f]{{64}})\n*\Z")


class Listing(NamedTuple):
    """What a ledger commit says of its record, which is enough to find it."""

    commit: str
    skill: str
    id: str


class DamagedRecord(OrkError):
    pass


class Ledger:
    def __init__(self, repo: Repo, also: Iterable[str] = ()) -> None:
        """The ledger as it is now. `also` adds the records of other tips, for reading."""
        self.repo = repo
        self.tip, self.guard = resolve_all(repo, [LEDGER_REF, GUARD_REF])
        self.tips = list(dict.fromkeys(filter(None, [self.tip, self.guard, *also])))
        self._records: dict[str, Record] = {}

    @classmethod
    def at(cls, repo: Repo, tips: Iterable[str]) -> "Ledger":
        """Another ledger than this clone's, for reading."""
        ledger = cls(repo)
        ledger.tips = list(tips)
        return ledger

    @cached_property
    def commits(self) -> dict[str, Listing | None]:
        """Newest first. Joins, and commits that only change notes, have no record."""
        if not self.tips:
            return {}
        log = self.repo.text("rev-list", "--date-order", "--format=%B%x00", *self.tips, "--")
        commits = {}
        for text in log.split("\0")[:-1]:
            commit = text.split(maxsplit=2)[1]
            commits[commit] = listing_of(commit, text)
        if not self.repo.shallow_commits().isdisjoint(commits):
            raise NotFetched(
                "the older part of the ledger, which a shallow fetch cut off,", "run `git ork sync`"
            )
        return commits

    @cached_property
    def listings(self) -> dict[str, Listing]:
        """By record id, newest first."""
        return {listing.id: listing for listing in self.commits.values() if listing}

    @cached_property
    def _ids_by_skill(self) -> dict[str, list[str]]:
        ids = defaultdict(list)
        for listing in self.listings.values():
            ids[listing.skill].append(listing.id)
        return dict(ids)

    def __contains__(self, record_id: str) -> bool:
        return record_id in self.listings

    def __getitem__(self, record_id: str) -> Record:
        if record_id not in self._records:
            if record_id not in self:
                raise NotFetched(f"record {record_id[:SHORT_ID_LENGTH]}")
            self._records[record_id] = self.load(self.listings[record_id])
        return self._records[record_id]

    def get(self, record_id: str | None) -> Record | None:
        return self[record_id] if record_id and record_id in self else None

    def skill_names(self) -> list[str]:
        return list(self._ids_by_skill)

    def records(self, skill: str | None = None) -> Iterator[Record]:
        """Newest first."""
        ids = self.listings if skill is None else self._ids_by_skill.get(skill, [])
        return (self[record_id] for record_id in ids)

    def about_suggestions(self) -> list[Record]:
        """Newest first. git picks them out, so that no other record is read."""
        if not self.tips:
            return []
        search = ("--basic-regexp", f"--grep=^{SUGGESTION_TRAILER}: ", "--format=%B%x00")
        log = self.repo.text("rev-list", "--date-order", *search, *self.tips, "--")
        found = (listing_of(text.split(maxsplit=2)[1], text) for text in log.split("\0")[:-1])
        return [record for record in map(self.load, filter(None, found)) if record.suggestion]

    def identified_by(self, prefix: str) -> Record | None:
        if len(prefix) < _SHORTEST_PREFIX:
            return None
        matches = [record_id for record_id in self.listings if record_id.startswith(prefix)]
        if len(matches) > 1:
            raise OrkError(f"{len(matches)} records start with {prefix}", "give more of the id")
        return self[matches[0]] if matches else None

    def chain(self, record_id: str | None) -> Iterator[Record]:
        """A record, the one that it replaced, and so on back."""
        while record_id and record_id in self:
            yield self[record_id]
            record_id = self[record_id].replaces

    def load(self, listing: Listing) -> Record:
        with suppress(ValueError, FileError):
            record = parse_record(self.repo.objects.tree(listing.commit).read(RECORD_FILE) or b"0")
            if (record.id, record.skill) == (listing.id, listing.skill):
                return record
        name = listing.id[:SHORT_ID_LENGTH]
        raise DamagedRecord(f"record {name} was altered in ledger commit {listing.commit[:12]}")


def listing_of(commit: str, message: str) -> Listing | None:
    """Reads the last two lines only, which text from a user can never be."""
    trailers = _TRAILERS.search(message, max(message.rfind(f"\n{SKILL_TRAILER}"), 0))
    return Listing(commit, trailers[1], trailers[2]) if trailers else None


def fetched_tips(repo: Repo) -> list[str]:
    """Remotes' ledgers that `git fetch` has brought, and that may not be joined yet."""
    return list(list_refs(repo, f"{TRACKING}/**/notes/ork").values())
