"""Bringing a clone's tags and kept versions in line with the ledger and a remote."""

from dataclasses import dataclass, field

from gitork.ledger.records import Record
from gitork.ref_names import KEPT_VERSIONS, TAGS
from gitork.repo.commits import Author
from gitork.repo.refs import ABSENT, Move, list_refs
from gitork.skills.versions import kept_ref, make_tag, make_version, tag_name
from gitork.sync.integrity import minted_by_number
from gitork.sync.publication import Publication
from gitork.text import some


@dataclass
class TagPlan:
    """Where the refs of versions should point, and the moves that get them there."""

    shared: dict[str, str] = field(default_factory=dict)  # ref -> target, as the remote may have it
    held: list[Record] = field(default_factory=list)  # versions here whose work is not published
    moves: list[Move] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


class TagPlanner:
    """Works out each version's commit, and which version each tag should name.

    Of versions that share a number, the one that reached the remote first keeps the tag.
    """

    def __init__(
        self, publication: Publication, author: Author | None, staying: set[str] | None
    ) -> None:
        """Without an `author` nothing is made.

        This clone's tags give way to the remote's, but for those of the records in `staying`.
        If that is None, they all stay.
        """
        self._staying = staying
        self._publication = publication
        self._ledger = publication.ledger
        self._claim = publication.claim
        self._remote = publication.versions
        self._local = list_refs(self._ledger.repo, TAGS, KEPT_VERSIONS)
        self._author = author
        self._plan = TagPlan()
        self._rebuilt: list[str] = []
        self._erased: list[str] = []

    def plan(self) -> TagPlan:
        for plain, records in minted_by_number(self._ledger).items():
            owner = self._owner(plain, records)
            for record in records:
                self._place(record, plain, is_owner=record.id == owner)
            is_unknown = owner and owner not in self._ledger
            if is_unknown and plain in self._remote and self._gives_way(plain):
                self._move(plain, self._remote[plain])
        if self._rebuilt:
            noun = "tag" if len(self._rebuilt) == 1 else "tags"
            self._plan.remarks.append(f"Rebuilt the {noun} {some(self._rebuilt, 3)}.")
        if self._erased:
            self._plan.remarks.append(f"The content of {some(self._erased)} was erased.")
        return self._plan

    def _owner(self, plain: str, records: list[Record]) -> str | None:
        """The id of the record that gets the plain tag.

        It may be a record that only another clone has, if its tag was pushed by hand.
        """
        ids = [record.id for record in records]
        # A version that may never be published must not keep its number from one that is.
        rivals = list(filter(self._is_shared, records)) or records
        unyielded = [record.id for record in rivals if _yielded(record) not in self._remote]
        theirs, ours = (self._claim(place.get(plain)) for place in (self._remote, self._local))
        claims = [(ours, ids), (theirs, ids)]
        if self._gives_way(plain):
            claims = [(theirs, ids), (ours, unyielded)]
        for claim, candidates in claims:
            if claim and (claim.id in candidates or claim.id not in self._ledger):
                return claim.id
        return next(iter(unyielded), None)

    def _gives_way(self, plain: str) -> bool:
        ours = self._claim(self._local.get(plain))
        return self._staying is not None and not (ours and ours.id in self._staying)

    def _place(self, record: Record, plain: str, *, is_owner: bool) -> None:
        if not (commit := self._commit(record, plain)):
            return
        ref = plain if is_owner else _yielded(record)
        targets = {kept_ref(record): commit}
        if tag := self._genuine(record, ref) or self._new_tag(record, ref, plain, commit):
            targets[ref] = tag
            if is_owner:
                self._move(_yielded(record), self._second_tag(record))
        for name, target in targets.items():
            self._move(name, target)
        if self._is_shared(record):
            self._plan.shared |= targets
        else:
            self._plan.held.append(record)

    def _second_tag(self, record: Record) -> str:
        """The winner's `+` tag stays only if the remote has it, since a fetch would bring it back.

        On a host without atomic pushes, a rival can send it before the plain tag arrives.
        """
        ref = _yielded(record)
        return (ref in self._remote and self._genuine(record, ref)) or ABSENT

    def _commit(self, record: Record, plain: str) -> str | None:
        """The version's commit: the remote's, else this clone's, else a new one if it can be."""
        refs = (kept_ref(record), plain, _yielded(record))
        is_erased = record.content in self._ledger.erased
        kept = self._local.get(kept_ref(record))
        if is_erased and kept and self._publication.reaches_erased(kept):
            self._erased.append(f"{record.skill} v{record.version}")
        if claim := self._claim(self._genuine(record, *refs)):
            return claim.commit
        if self._author and (self._is_shared(record) or self._is_named_here(record, *refs)):
            return make_version(self._ledger, self._author, record, is_erased=is_erased)
        return None

    def _new_tag(self, record: Record, ref: str, plain: str, commit: str) -> str | None:
        """An unpublished version gets no tag back, since `git push --tags` would send it."""
        was_tagged = ref in self._local or self._is_named_here(record, plain, _yielded(record))
        if not (self._author and (was_tagged or self._is_shared(record))):
            return None
        name = ref.removeprefix("refs/tags/")
        if ref != plain:
            self._plan.remarks.append(f"v{record.version} was taken first. It is now {name}.")
        elif record.content not in self._ledger.erased:
            self._rebuilt.append(name)
        return make_tag(self._ledger.repo, self._author, name, commit)

    def _is_shared(self, record: Record) -> bool:
        """Whether the remote may have its refs. Those of an erased version hold nothing."""
        return record.content in self._publication.contents or record.content in self._ledger.erased

    def _is_named_here(self, record: Record, *refs: str) -> bool:
        return any(self._names(record, self._local.get(ref)) for ref in refs)

    def _genuine(self, record: Record, *refs: str) -> str | None:
        """The first of these refs' targets that is this version, and brings nothing else along."""
        for ref in refs:
            for target in (self._remote.get(ref), self._local.get(ref)):
                if not target or not self._names(record, target):
                    continue
                stays_put = target == self._remote.get(ref) or not self._is_shared(record)
                if not self._publication.reaches_erased(target) and (
                    stays_put or self._publication.may_send(target)
                ):
                    return target
        return None

    def _names(self, record: Record, target: str | None) -> bool:
        claim = self._claim(target)
        return claim is not None and claim.id == record.id

    def _move(self, ref: str, target: str) -> None:
        if (old := self._local.get(ref, ABSENT)) != target:
            self._plan.moves.append(Move(ref, target, old))


def _yielded(record: Record) -> str:
    return f"refs/tags/{tag_name(record, yielded=True)}"
