"""Looking through commits for the content of versions, and for the work that records stand for."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import groupby

from gitork.errors import FileError
from gitork.ledger.messages import named_records
from gitork.ledger.read import Ledger
from gitork.ledger.records import Kind, Record
from gitork.repo.git import Repo, pathspec
from gitork.repo.objects import Tree
from gitork.repo.refs import is_ancestor
from gitork.skills.content import content_in, content_of, has_text_of
from gitork.skills.layout import SNAPSHOTS, Skill
from gitork.skills.pin import Pin
from gitork.skills.pin_history import PinChange, pin_changes
from gitork.skills.seal import read_seal


def skill_of(record: Record) -> Skill:
    return Skill(record.skill, record.path)


class CommitSearch:
    """The commits that some revisions select, as `git rev-list` reads them."""

    def __init__(self, repo: Repo, revisions: Iterable[str]) -> None:
        self._repo = repo
        # Without it, git skips a side branch whose edits a merge did not keep.
        self._revisions = ["--full-history", *revisions]

    @cached_property
    def _pin_changes(self) -> list[PinChange]:
        return list(pin_changes(self._repo, *self._revisions))

    def _new_pins(self) -> Iterator[tuple[Skill, Pin]]:
        for change in self._pin_changes:
            yield from change.after.values()

    def holding_content(self, records: Iterable[Record]) -> list[Record]:
        """Those of the records whose content one of the commits holds, exactly.

        The tree of each content that is found is in the object store afterwards.
        """
        records = list(records)
        missing: dict[str, set[str | None]] = defaultdict(set)
        for record in records:
            missing[record.skill].add(record.content)
        recorded = set(map(skill_of, records))
        self._strike_found(missing, recorded)
        if any(missing.values()):  # a skill may have moved, and then its pin says where
            pinned = {skill for skill, _ in self._new_pins()}
            self._strike_found(missing, {s for s in pinned - recorded if missing[s.name]})
        return [record for record in records if record.content not in missing[record.skill]]

    def holding_text(self, records: Iterable[Record]) -> list[Record]:
        """The same, but the frontmatter may have another number, as the version's draft had."""
        records = list(records)
        found = {record.id: record for record in self.holding_content(records)}
        for commit, skill in self._changes(set(map(skill_of, records))):
            with suppress(FileError):
                content = content_in(self._repo.objects.tree(commit), skill)
                for record in (each for each in records if each.skill == skill.name):
                    if has_text_of(content, record):
                        found[record.id] = record
        return list(found.values())

    def holding_work(self, ledger: Ledger, records: Iterable[Record]) -> list[Record]:
        """Those of the records whose work commit is here, or what a squash or rebase made of it."""
        records = list(records)
        found = self._pinned(ledger, {each.skill for each in records if each.seal})
        unpinned = [record for record in records if not record.seal]
        changes = self._changes(set(map(skill_of, unpinned)))
        for commit, changed in groupby(changes, key=lambda change: change[0]):
            loaded = self._repo.objects.commit(commit)
            named = named_records(loaded.message) if loaded else []
            # A squash may drop the message.
            found.update(named or self._explaining(ledger, commit, [each for _, each in changed]))
        return [record for record in records if record.id in found]

    def _strike_found(self, missing: dict[str, set[str | None]], skills: set[Skill]) -> None:
        for commit, skill in self._changes(skills):
            if missing[skill.name]:
                with suppress(FileError):  # a damaged seal, which no version was made under
                    missing[skill.name] -= _contents(self._repo.objects.tree(commit), skill)

    def _pinned(self, ledger: Ledger, names: set[str]) -> set[str]:
        """The records that the commits' pins name, and those before them in their chains."""
        found, seen = set(), set()
        pins = [pin for _, pin in self._new_pins() if pin.name in names] if names else []
        for pin in pins:
            for record in ledger.chain(pin.record):
                if (record.id, pin.seal) in seen or not (record.seal or record.kind == Kind.RETIRE):
                    break
                seen.add((record.id, pin.seal))
                # A squash may have left out a seal that a later one replaced.
                if record.kind != Kind.SEAL or record.seal == pin.seal:
                    found.add(record.id)
        return found

    def _explaining(self, ledger: Ledger, commit: str, skills: list[Skill]) -> Iterator[str]:
        """For each skill without a pin, the one record that brought the commit's content.

        A rollback or a retirement brings none. A revert or another branch can make the same
        change, so only its name in a message shows that it was published.
        """
        for skill in skills:
            with suppress(FileError):
                content = content_in(self._repo.objects.tree(commit), skill).id
                makers = [
                    record
                    for record in ledger.records(skill.name)
                    if record.content == content and record.kind not in (Kind.ROLLBACK, Kind.RETIRE)
                ]
                if len(makers) == 1 and not makers[0].seal and self._came_after(commit, makers[0]):
                    yield makers[0].id

    def _came_after(self, commit: str, record: Record) -> bool:
        """Whether that is certain. The record's content may be in older commits too."""
        head = record.head or ""
        return self._repo.objects.has(head) and not is_ancestor(self._repo, commit, head)

    def _changes(self, skills: set[Skill]) -> Iterator[tuple[str, Skill]]:
        """Each commit that changes one of the skills, with that skill."""
        if not skills:
            return
        by_place = defaultdict(list)
        for skill in skills:
            for place in skill.places:
                by_place[place].append(skill)
        # git tries each pathspec on each path, so a thousand skills go by their few parents.
        limits = sorted({pathspec(posixpath.dirname(place) or place) for place in by_place})
        commits = self._repo.run("rev-list", *self._revisions, "--", *limits)
        options = ("-r", "-z", "--root", "--no-renames", "--diff-merges=first-parent")
        words = iter(
            self._repo.fields("diff-tree", "--stdin", *options, "--", *limits, stdin=commits)
        )
        commit, seen = "", set[Skill]()
        for word in words:
            if not word.startswith(":"):
                commit, seen = word, set()
                continue
            parts = next(words).split("/")
            for depth in range(len(parts) + 1):
                for skill in by_place.get("/".join(parts[:depth]), ()):
                    if skill not in seen:
                        seen.add(skill)
                        yield commit, skill


def _contents(tree: Tree, skill: Skill) -> set[str]:
    """The skill's content in a tree, and that of each snapshot, which may have been imported."""
    seal, snapshots = read_seal(tree, skill), tree.subtree(skill.file(SNAPSHOTS))
    return {content_in(tree, skill, seal).id} | {
        content_of(snapshots.subtree(name), skill, seal).id for name, _ in snapshots.children()
    }
