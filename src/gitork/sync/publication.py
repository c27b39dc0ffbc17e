"""What may be sent to a remote: only what its branches have made public there already."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property

from gitork.errors import FileError
from gitork.ledger.index import listing_of
from gitork.ledger.read import Ledger
from gitork.ledger.records import Kind, Record
from gitork.ref_names import KEPT_VERSIONS, TAGS
from gitork.repo.refs import known_commits
from gitork.skills.commit_search import CommitSearch, skill_of
from gitork.skills.content import content_in
from gitork.skills.versions import claim_of
from gitork.sync.last_sync import LastSync

VERSION_PREFIXES = (f"{TAGS}/", f"{KEPT_VERSIONS}/")


class Publication:
    """Which versions and which work one remote has, or is being sent."""

    def __init__(
        self, ledger: Ledger, remote_refs: dict[str, str], commits: list[str], last: LastSync
    ) -> None:
        """`commits` are the tips of what is published there."""
        self.ledger = ledger
        self.versions = {r: t for r, t in remote_refs.items() if r.startswith(VERSION_PREFIXES)}
        self.claim = cache(lambda target: claim_of(ledger, target) if target else None)
        self._repo = ledger.repo
        self._commits = commits
        self._last = last
        searched = known_commits(self._repo, last.commits)
        self._recent = CommitSearch(self._repo, [*commits, "--not", *searched])
        self._whole = CommitSearch(self._repo, commits) if searched else None
        self._without_content: list[Record] = []
        self._without_work: list[Record] = []
        self._waiting_heads: set[str] = set()

    @cached_property
    def contents(self) -> set[str | None]:
        """The contents that the remote has, as versions or in commits, apart from erased ones."""
        claimed = {claim.id for claim in map(self.claim, self.versions.values()) if claim}
        minted = [
            record
            for record in self.ledger.in_effect()
            if record.mints and record.content not in self.ledger.erased
        ]
        there = {record.content for record in minted if record.id in claimed}
        others = [record for record in minted if record.content not in there]
        found, self._without_content = self._search(
            others, self._last.without_content, CommitSearch.holding_content
        )
        return there | {record.content for record in found}

    def may_send(self, version: str) -> bool:
        """Whether a version's commit or tag would bring the remote no content that is new to it."""
        return self._contents_behind(version) <= self.contents

    def reaches_erased(self, version: str) -> bool:
        erased = self.ledger.erased
        return bool(erased) and not self._contents_behind(version).isdisjoint(erased)

    def with_published_work(self, records: list[Record]) -> list[Record]:
        """Those of the records whose reasons may be sent."""
        records = [each for each in records if not each.content or each.content in self.contents]
        found = [record for record in records if record.kind == Kind.IMPORTED_VERSION]
        others = [record for record in records if record.kind != Kind.IMPORTED_VERSION]
        found += self._with_published_head([r for r in others if not self._has_work_commit(r)])
        settled = {record.id for record in found}
        published, self._without_work = self._search(
            [record for record in others if record.content and record.id not in settled],
            self._last.without_work,
            lambda commits, wanted: commits.holding_work(self.ledger, wanted),
        )
        return found + published

    def progress(self) -> LastSync:
        """What the next sync need not look for again, in the commits that this one has seen."""
        watched = [*self._without_content, *self._without_work, *self.ledger.erased.values()]
        return LastSync(
            # A shallow clone has not seen all that lies behind its commits.
            commits=[] if self._repo.shallow_commits() else self._commits,
            without_content=[record.id for record in self._without_content],
            without_work=[record.id for record in self._without_work],
            paths=sorted({place for record in watched for place in skill_of(record).places}),
            heads=sorted(self._waiting_heads),
        )

    def _search(
        self,
        records: list[Record],
        sought_before: list[str],
        find: Callable[[CommitSearch, list[Record]], list[Record]],
    ) -> tuple[list[Record], list[Record]]:
        """The records that are found in the published commits, and the rest."""
        found: set[str] = set()
        if self._commits:
            found.update(record.id for record in find(self._recent, records))
        if self._commits and self._whole:
            settled = found.union(sought_before)
            new = [record for record in records if record.id not in settled]
            found.update(record.id for record in find(self._whole, new))
        return (
            [record for record in records if record.id in found],
            [record for record in records if record.id not in found],
        )

    def _with_published_head(self, records: list[Record]) -> list[Record]:
        """A record that made no commit goes with the commit that it was made on."""
        heads = set(known_commits(self._repo, (record.head or "" for record in records)))
        if heads:
            unpublished = self._repo.text("rev-list", *heads, "--not", *self._commits, "--")
            self._waiting_heads = heads.intersection(unpublished.split())
        return [record for record in records if record.head in heads - self._waiting_heads]

    def _has_work_commit(self, record: Record) -> bool:
        """Whether it changed files. Otherwise it is about no content, or content that was there."""
        objects = self._repo.objects
        if not record.content:
            return False
        if not record.seal and record.kind != Kind.RETIRE and objects.has(record.head or ""):
            with suppress(FileError):
                before = content_in(objects.tree(record.head or ""), skill_of(record))
                return before.id != record.content
        return True

    def _contents_behind(self, version: str) -> set[str]:
        """The contents of a version's commit and of its ancestors, which 0.1.0 gave it.

        A commit that no known record made counts as "", which is never published.
        """
        objects, contents = self._repo.objects, set()
        pending, seen = [version], set[str]()
        while pending:
            if not (commit := objects.commit(pending.pop())) or commit.id in seen:
                continue
            seen.add(commit.id)
            pending += commit.parents
            if objects.tree(commit.id):  # that of an erased version is empty
                listing = listing_of(commit.id, commit.message)
                record = self.ledger.get(listing.id) if listing else None
                contents.add((record and record.content) or "")
        return contents
