"""Reading the ledger. Its commits are the truth; the notes in their trees are only for display."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import TypeVar

from gitork.errors import NotFetched, OrkError
from gitork.ledger.index import Commits, Index, Listing, walk
from gitork.ledger.messages import SUGGESTION_TRAILER
from gitork.ledger.reasons import read_reason
from gitork.ledger.records import (
    SHORT_ID_LENGTH,
    Erasure,
    Outline,
    Record,
    Verdict,
    parse_record,
    record_id,
)
from gitork.ledger.sources import is_trusted
from gitork.ref_names import ERASURE_TRAILER, GUARD_REF, LEDGER_REF, TRACKING
from gitork.repo.git import Repo
from gitork.repo.refs import list_refs, resolve_all
from gitork.text import printable

RECORD_FILE = "record.json"

_SHORTEST_PREFIX = 6

Read = TypeVar("Read", Record, Outline)


class DamagedRecord(OrkError):
    """A record in the ledger cannot be read."""


class Ledger:
    """The ledger as it was at one moment, for reading. `LedgerBuilder` adds to it."""

    def __init__(self, repo: Repo, also: Iterable[str] = (), *, uncached: bool = False) -> None:
        """Opens this clone's ledger. `also` adds the records of other tips."""
        self.repo = repo
        self.tip, self.guard = resolve_all(repo, [LEDGER_REF, GUARD_REF])
        self.tips = list(dict.fromkeys(filter(None, [self.tip, self.guard, *also])))
        self._uncached = uncached
        self._records: dict[str, Record] = {}
        self._outlines: dict[Listing, Outline] = {}

    @classmethod
    def at(cls, repo: Repo, tips: Iterable[str]) -> "Ledger":
        """Opens the ledger that ends in these tips, such as a remote's."""
        ledger = cls(repo, uncached=True)
        ledger.tips = list(tips)
        return ledger

    @cached_property
    def commits(self) -> Commits:
        return walk(self.repo, self.tips)

    @cached_property
    def index(self) -> Index:
        return Index(self.commits) if self._uncached else Index.kept(self.repo, self.tips)

    def __contains__(self, identity: str) -> bool:
        return identity in self._records or self.index.find(identity) is not None

    def __getitem__(self, identity: str) -> Record:
        if record := self.get(identity):
            return record
        raise NotFetched(f"record {identity[:SHORT_ID_LENGTH]}")

    def get(self, identity: str | None) -> Record | None:
        if not identity:
            return None
        if identity in self._records:
            return self._records[identity]
        return self._record(listing) if (listing := self.index.find(identity)) else None

    def ids(self) -> set[str]:
        return {listing.id for listing in self.index}

    def skill_names(self) -> set[str]:
        return {listing.skill for listing in self.index}

    def records(self, skill: str | None = None) -> Iterator[Record]:
        """Every record, or one skill's, newest first."""
        return map(self._record, self.index if skill is None else self.index.of_skill(skill))

    def verdicts(self, skill: str) -> list[Verdict]:
        """The skill's verdicts, newest first."""
        return [record for record in self.records(skill) if isinstance(record, Verdict)]

    def in_effect(self) -> Iterator[Record]:
        """Every record that has ever taken effect, newest first. Most records are rejections."""
        return (self._record(each) for each in self.index if self.outline(each).version)

    def about_suggestions(self) -> list[Record]:
        """The records that name a suggestion, newest first."""
        return [record for record in self._with_trailer(SUGGESTION_TRAILER) if record.suggestion]

    @cached_property
    def erasures(self) -> list[Erasure]:
        return [each for each in self._with_trailer(ERASURE_TRAILER) if isinstance(each, Erasure)]

    @cached_property
    def erased(self) -> dict[str, Record]:
        """The contents that were erased, each with the record that made it a version."""
        versions = (self.get(each) for erasure in self.erasures for each in erasure.erases)
        return {record.content: record for record in versions if record and record.content}

    def identified_by(self, prefix: str) -> Record | None:
        if len(prefix) < _SHORTEST_PREFIX:
            return None
        matches = list(self.index.starting_with(prefix))
        if len(matches) > 1:
            raise OrkError(f"{len(matches)} records start with {prefix}", "give more of the id")
        return self._record(matches[0]) if matches else None

    def chain(self, identity: str | None) -> Iterator[Record]:
        """A record, the one that it replaced, and so on back."""
        while record := self.get(identity):
            yield record
            identity = record.replaces

    def _with_trailer(self, trailer: str) -> Iterator[Record]:
        """git picks these records out, so that no other is read."""
        found = walk(self.repo, self.tips, "--basic-regexp", f"--grep=^{trailer}: ")
        return map(self._record, filter(None, found.values()))

    def forget_records(self) -> None:
        """Frees those that were read. Any that is wanted again is read again."""
        self._records.clear()

    def outline(self, listing: Listing) -> Outline:
        if listing not in self._outlines:
            self._outlines[listing] = self._read(listing, Outline.model_validate_json)
        return self._outlines[listing]

    def _record(self, listing: Listing) -> Record:
        if listing.id not in self._records:
            record = self._read(listing, parse_record)
            if record.reason_id:
                reason = read_reason(self.repo.objects, record.reason_id)
                record = record.model_copy(update={"reason": printable(reason)})
            self._records[listing.id] = record
        return self._records[listing.id]

    def _read(self, listing: Listing, parse: Callable[[bytes], Read]) -> Read:
        data = self.repo.objects.file_at_top(listing.tree or listing.commit, RECORD_FILE)
        with suppress(ValueError):
            if record_id(data) == listing.id and (read := parse(data)).skill == listing.skill:
                return read
        name = listing.id[:SHORT_ID_LENGTH]
        raise DamagedRecord(f"record {name} was altered in ledger commit {listing.commit[:12]}")


def fetched_tips(repo: Repo) -> list[str]:
    """Trusted remotes' ledgers that `git fetch` has brought, and that may not be joined yet."""
    return [
        tip
        for ref, tip in list_refs(repo, f"{TRACKING}/**/notes/ork").items()
        if is_trusted(repo, ref.removeprefix(f"{TRACKING}/").removesuffix("/notes/ork"))
    ]
