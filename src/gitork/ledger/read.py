"""Reading the ledger. Its commits are the truth; the notes in their trees are only for display."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from gitork.errors import OrkError
from gitork.ledger.messages import RECORD_TRAILER, SKILL_TRAILER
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

    @cached_property
    def listings(self) -> dict[str, Listing]:
        """By record id, newest first."""
        if not self.tips:
            return {}
        log = self.repo.text("rev-list", "--date-order", "--format=%B%x00", *self.tips, "--")
        found = {}
        for text in log.split("\0"):
            if trailers := _TRAILERS.search(text, max(text.rfind(f"\n{SKILL_TRAILER}"), 0)):
                found[trailers[2]] = Listing(text.split(maxsplit=2)[1], trailers[1], trailers[2])
        return found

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
            self._records[record_id] = self._load(record_id)
        return self._records[record_id]

    def skill_names(self) -> list[str]:
        return list(self._ids_by_skill)

    def records(self, skill: str | None = None) -> Iterator[Record]:
        """Newest first."""
        ids = self.listings if skill is None else self._ids_by_skill.get(skill, [])
        return (self[record_id] for record_id in ids)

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

    def _load(self, record_id: str) -> Record:
        name = f"record {record_id[:SHORT_ID_LENGTH]}"
        if record_id not in self:
            raise OrkError(f"{name} is not in this clone's ledger", "run `git ork sync`")
        listing = self.listings[record_id]
        damaged = DamagedRecord(f"{name} is not what ledger commit {listing.commit[:12]} holds")
        try:
            record = parse_record(self.repo.objects.tree(listing.commit).read(RECORD_FILE) or b"0")
        except ValueError:
            raise damaged from None
        if (record.id, record.skill) != (record_id, listing.skill):
            raise damaged
        return record


def fetched_tips(repo: Repo) -> list[str]:
    """Remotes' ledgers that `git fetch` has brought, and that may not be joined yet."""
    return list(list_refs(repo, f"{TRACKING}/**/notes/ork").values())
