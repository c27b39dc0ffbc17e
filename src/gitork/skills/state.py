"""Where a skill stands on this branch: its content in HEAD, and the record in effect."""

from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from gitork.errors import NotFetched, OrkError, SealBroken
from gitork.ledger.read import Ledger
from gitork.ledger.records import SHORT_ID_LENGTH, Kind, Record
from gitork.repo.git import Repo
from gitork.repo.objects import Tree
from gitork.repo.refs import Head, read_head
from gitork.repo.worktree import snapshot
from gitork.skills.content import content_in
from gitork.skills.layout import PIN, Skill
from gitork.skills.lost_records import missing_record_fix
from gitork.skills.pin import Pin, read_pin
from gitork.skills.seal import Seal, read_seal
from gitork.skills.versions import Versions


@dataclass(frozen=True)
class Branch:
    """HEAD and the ledger at one moment."""

    repo: Repo
    head: Head
    tree: Tree
    ledger: Ledger

    @classmethod
    def read(cls, repo: Repo) -> "Branch":
        head = read_head(repo)
        return cls(repo, head, repo.objects.tree(head.commit), Ledger(repo))


@dataclass
class SkillState:
    """One skill as a branch has it: its pin, its seal, its content and the record in effect."""

    branch: Branch
    skill: Skill

    @property
    def repo(self) -> Repo:
        return self.branch.repo

    @property
    def ledger(self) -> Ledger:
        return self.branch.ledger

    @cached_property
    def pin(self) -> Pin | None:
        return read_pin(self.branch.tree, self.skill)

    @cached_property
    def seal(self) -> Seal | None:
        return read_seal(self.branch.tree, self.skill)

    @cached_property
    def committed(self) -> Tree:
        return self.content_in(self.branch.tree)

    @cached_property
    def versions(self) -> Versions:
        return Versions(self.ledger, self.skill.name)

    @cached_property
    def current(self) -> Record | None:
        """The record that a pin names. Without a pin, the one that best explains HEAD."""
        return self._vouching(self.pin) if self.pin else self._latest_unsealed()

    @cached_property
    def lineage(self) -> list[Record]:
        """The current record, the one that it replaced, and so on back."""
        return list(self.ledger.chain(self.current.id if self.current else None))

    def content_in(self, tree: Tree) -> Tree:
        """The skill's content in a tree, under HEAD's seal.

        An edited seal therefore cannot change what counts as content.
        """
        return content_in(tree, self.skill, self.seal or Seal())

    def working(self) -> Tree:
        """The content in the work tree right now."""
        return self.content_in(snapshot(self.repo, self.branch.tree, self.skill.places))

    def require_in_place(self) -> None:
        """Checks that the work tree and HEAD agree on where the skill is."""
        repo, skill = self.repo, self.skill
        if not self.pin and (repo.root / skill.file(PIN)).exists():
            raise OrkError(
                f"{skill.file(PIN)} is not committed",
                "commit the seal or the move first; from a copy of a skill, delete that file",
            )

    def _vouching(self, pin: Pin) -> Record:
        if not (record := self.ledger.get(pin.record)):
            what = f"record {pin.record[:SHORT_ID_LENGTH]}, which {pin.name}'s pin names,"
            raise NotFetched(what, missing_record_fix(self.ledger, pin.name))
        if not pin.is_vouched_by(record):
            raise SealBroken(
                f"{self.skill.file(PIN)} is not the pin that record {record.short_id} wrote",
                f"find the edit with `git log -p -- {self.skill.file(PIN)}` and revert it",
            )
        return record

    def _latest_unsealed(self) -> Record | None:
        candidates = []
        for record in self.ledger.records(self.skill.name):
            if record.version and not record.seal:
                candidates.append(record)
            if record.kind == Kind.RETIRE:
                break
        matching = [record for record in candidates if record.content == self.committed.id]
        # The others may be teammates' work that was never published.
        here = (record for record in candidates if self.repo.objects.has(record.content or ""))
        return next(chain(matching, here, candidates), None)
