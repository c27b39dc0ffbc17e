"""Bringing a clone's tags and kept versions in line with the ledger and a remote."""

from dataclasses import dataclass, field

from gitork.ledger.index import Listing
from gitork.ledger.messages import commit_message
from gitork.ledger.read import Ledger
from gitork.ledger.records import Record
from gitork.ref_names import KEPT_VERSIONS, TAGS
from gitork.repo.commits import Author
from gitork.repo.refs import ABSENT, Move, list_refs
from gitork.skills.versions import claim_of, kept_ref, tag_name
from gitork.sync.integrity import minted_by_number


@dataclass
class TagPlan:
    """Where the refs of versions should point, and the moves that get them there."""

    wanted: dict[str, str] = field(default_factory=dict)  # ref -> target, for every version
    moves: list[Move] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


class TagPlanner:
    """Works out which version each tag should name.

    Of versions that share a number, the one that reached the remote first keeps the tag.
    """

    def __init__(
        self, ledger: Ledger, remote: dict[str, str], author: Author | None, *, defer: bool
    ) -> None:
        """Without an `author` no tag is made. Without `defer` this clone's own tags stay."""
        self._defer = defer
        self._ledger = ledger
        self._remote = remote
        self._local = list_refs(ledger.repo, TAGS, KEPT_VERSIONS)
        self._author = author
        self._claims: dict[str, Listing | None] = {}
        self._plan = TagPlan()

    def plan(self) -> TagPlan:
        for plain, records in minted_by_number(self._ledger).items():
            owner = self._owner(plain, records)
            for record in records:
                self._place(record, plain, is_owner=record.id == owner)
            if self._defer and owner and owner not in self._ledger and plain in self._remote:
                self._want(plain, self._remote[plain])
        return self._plan

    def _owner(self, plain: str, records: list[Record]) -> str | None:
        """The id of the record that gets the plain tag.

        It may be a record that only another clone has, if its tag was pushed by hand.
        """
        ids = [record.id for record in records]
        unyielded = [record.id for record in records if _yielded(record) not in self._remote]
        theirs, ours = (self._claim(place.get(plain)) for place in (self._remote, self._local))
        claims = [(theirs, ids), (ours, unyielded)] if self._defer else [(ours, ids), (theirs, ids)]
        for claim, candidates in claims:
            if claim and (claim.id in candidates or claim.id not in self._ledger):
                return claim.id
        return next(iter(unyielded), None)

    def _place(self, record: Record, plain: str, *, is_owner: bool) -> None:
        ref = plain if is_owner else _yielded(record)
        found = self._genuine(record, kept_ref(record), plain, _yielded(record))
        if not (claim := self._claim(found)):
            return  # its commit has not reached this clone
        self._want(kept_ref(record), claim.commit)
        name = ref.removeprefix("refs/tags/")
        tag = self._genuine(record, ref)
        if not tag and self._author:
            tag = self._author.tag(name, claim.commit, commit_message(record))
            verb = (
                "Rebuilt the tag" if is_owner else f"v{record.version} was taken first. It is now"
            )
            self._plan.remarks.append(f"{verb} {name}.")
        if tag:
            self._want(ref, tag)
            if is_owner and _yielded(record) in self._local:
                self._want(_yielded(record), ABSENT)

    def _genuine(self, record: Record, *refs: str) -> str | None:
        targets = (place.get(ref) for ref in refs for place in (self._remote, self._local))
        return next(
            (t for t in targets if (claim := self._claim(t)) and claim.id == record.id), None
        )

    def _claim(self, target: str | None) -> Listing | None:
        if target and target not in self._claims:
            self._claims[target] = claim_of(self._ledger, target)
        return self._claims[target] if target else None

    def _want(self, ref: str, target: str) -> None:
        if target != ABSENT:
            self._plan.wanted[ref] = target
        if (old := self._local.get(ref, ABSENT)) != target:
            self._plan.moves.append(Move(ref, target, old))


def _yielded(record: Record) -> str:
    return f"refs/tags/{tag_name(record, yielded=True)}"
