"""All the records of one state of the repository, and how they link."""

import os
import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import NamedTuple

from gitork.errors import FileError, OrkError
from gitork.files import exact_text
from gitork.protocols.decisions.index import listings
from gitork.protocols.decisions.layout import (
    FOREIGN,
    HOME,
    INDEX,
    OWN,
    could_be_a_note,
    format_id,
    id_of,
    is_decision_file,
    is_index,
    record_folders,
)
from gitork.protocols.decisions.links import Link
from gitork.protocols.decisions.record import DecisionRecord
from gitork.protocols.decisions.status import ACTIVE, DEPRECATED, SUPERSEDED
from gitork.protocols.search import ranked
from gitork.repo.git import Repo, as_text
from gitork.repo.objects import Entry, Tree
from gitork.repo.refs import resolve
from gitork.repo.worktree import staged_files
from gitork.tally import Tally
from gitork.translation import tr

# Low, since a wrong "never decided" costs more than a glance at an unrelated record.
_LEAST_RELEVANCE = 0.15


class Supersession(NamedTuple):
    """A link from a record to the one that replaces it, in whole or in part."""

    old: DecisionRecord
    new: DecisionRecord
    partial: bool


class Answer(NamedTuple):
    """A record that a search leads to, and the earlier ones through which it did."""

    record: DecisionRecord
    through: list[DecisionRecord]


@lru_cache(maxsize=8192)  # the work tree, the index and HEAD mostly hold the same records
def read_record(path: str, data: bytes, listed_as: str = "") -> DecisionRecord:
    return DecisionRecord(path, exact_text(data, path), listed_as)


class DecisionSet:
    """The decision records of a commit, the index or the work tree."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self.files = dict(files)
        self.records: list[DecisionRecord] = []
        self.unreadable: list[FileError] = []
        self.by_id: dict[str, list[DecisionRecord]] = {}
        for path in sorted(filter(id_of, files)):
            try:
                record = read_record(path, files[path])
            except FileError as error:
                self.unreadable += [] if could_be_a_note(path) else [error]
                continue
            if not record.title and (listed_as := self._listed_as(record)):
                record = read_record(path, files[path], listed_as)
            if not could_be_a_note(path) or record.reads_as_a_decision:
                self.records.append(record)
        self.records.sort(key=lambda record: record.position)
        for record in self.records:
            self.by_id.setdefault(record.id, []).append(record)

    def _listed_as(self, record: DecisionRecord) -> str:
        keys = ((record.folder, name) for name in (record.file_name, record.id))
        return next((self._summaries[key] for key in keys if key in self._summaries), "")

    @cached_property
    def _summaries(self) -> dict[tuple[str, str], str]:
        """What the team's tables say, by folder and by a record's file name or id."""
        return {
            (posixpath.dirname(path), line.file_name or line.id): line.summary
            for path in filter(is_index, self.files)
            for line in listings(self.files[path].decode(errors="replace"))
            if line.summary
        }

    @classmethod
    def in_work_tree(cls, repo: Repo) -> "DecisionSet":
        folders, files = record_folders(repo), {}
        for folder in (each for each in folders if _is_folder(repo, each, folders)):
            for file in (repo.root / folder).iterdir():
                path = f"{folder}/{as_text(os.fsencode(file.name))}"
                if is_decision_file(path, folders) and file.is_file() and not file.is_symlink():
                    files[path] = file.read_bytes()
        return cls(files)

    @classmethod
    def in_index(cls, repo: Repo) -> "DecisionSet":
        return cls._of_entries(repo, staged_files(repo, record_folders(repo)))

    @classmethod
    def in_commit(cls, repo: Repo, revision: str | None) -> "DecisionSet":
        tree = tree_of(repo, revision)
        entries = {
            f"{folder}/{name}": entry
            for folder in record_folders(repo)
            for name, entry in tree.subtree(folder).children()
        }
        return cls._of_entries(repo, entries)

    @classmethod
    def _of_entries(cls, repo: Repo, entries: Mapping[str, Entry]) -> "DecisionSet":
        folders = record_folders(repo)
        wanted = (
            p for p, entry in entries.items() if entry.is_file and is_decision_file(p, folders)
        )
        return cls({path: repo.objects.blob(entries[path].id) for path in wanted})

    def edited(self, edits: Mapping[str, bytes | None]) -> "DecisionSet":
        files = {**self.files, **edits}
        return DecisionSet({path: data for path, data in files.items() if data is not None})

    @cached_property
    def home(self) -> str:
        """Where new records and the table go."""
        folders = [posixpath.dirname(record.path) for record in self.records if record.is_own]
        return HOME if HOME in folders or not folders else folders[0]

    @property
    def index_path(self) -> str:
        return f"{self.home}/{INDEX}"

    def at(self, path: str) -> DecisionRecord | None:
        return next(
            (each for each in self.by_id.get(id_of(path) or "", []) if each.path == path), None
        )

    def matching(self, wanted: str) -> list[DecisionRecord]:
        """The records that an id, a number, a date or a file's name could mean."""
        path = unicodedata.normalize("NFKC", wanted)
        name = posixpath.basename(path)
        if number := re.fullmatch(r"(?i)(?:(DEC|ADR)[-_ ]?)?(\d{1,6})(?:\+(\d+))?", name):
            ids = [
                format_id(each, number[2])
                for each in ([number[1]] if number[1] else [OWN, FOREIGN])
            ]
            found = next(filter(None, map(self.by_id.get, ids)), [])
            found = found[int(number[3]) - 1 : int(number[3])] if number[3] else found
        elif day := re.fullmatch(r"(?i)(?:ADR-)?(\d{4})-?(\d\d)-?(\d\d)", name):
            dated = (each for each in self.records if each.number is None)
            found = [each for each in dated if re.search("-?".join(day.groups()), each.id)]
        else:
            named = self._by_file_name.get(name) or self._by_file_name.get(f"{name}.md", [])
            found = [each for each in named if each.path == wanted] or named
            found = found or [
                each
                for each in self.records
                if wanted in (self.name_of(each), self.as_argument(each))
            ]
        if not found:
            raise OrkError(
                tr("there is no decision {wanted}", wanted=wanted),
                tr("`git ork decision list` shows them"),
            )
        return found

    @cached_property
    def _by_file_name(self) -> dict[str, list[DecisionRecord]]:
        records = defaultdict(list)
        for record in self.records:
            records[unicodedata.normalize("NFKC", record.file_name)].append(record)
        return records

    def name_of(self, record: DecisionRecord) -> str:
        """Its id, with `+2` if it is the second that has it."""
        return self.as_argument(record) if self.by_id[record.id].index(record) else record.id

    def as_argument(self, *records: DecisionRecord) -> str:
        """What a command takes for just these records: `+1` too, if another has the same id."""
        names = []
        for record in records:
            twins = self.by_id[record.id]
            names.append(f"{record.id}+{twins.index(record) + 1}" if twins[1:] else record.id)
        return ",".join(names)

    def find(self, wanted: str) -> DecisionRecord:
        first, *others = self.matching(wanted)
        if others:
            paths = ", ".join(record.path for record in (first, *others))
            raise OrkError(
                tr("{wanted} is more than one record: {paths}", wanted=wanted, paths=paths),
                tr("give the file's name"),
            )
        return first

    def heirs_of(self, earlier: DecisionRecord) -> list[DecisionRecord]:
        """What an earlier version of a record has become, if it was not rewritten or deleted."""
        candidates = self.by_id.get(earlier.id, []) + self._amended_as.get(earlier.id, [])
        return [record for record in candidates if record.continues(earlier)]

    @cached_property
    def _amended_as(self) -> dict[str, list[DecisionRecord]]:
        records = defaultdict(list)
        for record in self.records:
            for amendment in record.amendments:
                records[amendment.id].append(record)
        return records

    def target(self, link: Link, source: DecisionRecord) -> DecisionRecord | None:
        """The record that a link in `source` leads to: by its file's name, else by its id."""
        written = unicodedata.normalize("NFKC", link.path or "")
        path = posixpath.normpath(posixpath.join(source.folder, written)).lstrip("/")
        stem = posixpath.basename(written).removesuffix(".md")
        records = self._by_file_name.get(f"{stem}.md") or self.by_id.get(link.id, [])

        def likeness(record: DecisionRecord) -> tuple[bool, ...]:
            says_so = any(
                each.id == source.id and each.backward != link.backward for each in record.links
            )
            return (
                record.path == path,
                bool(stem) and record.file_name.startswith(stem),
                record.path != source.path,
                record.folder == source.folder,
                says_so,
                (record.status == SUPERSEDED) != link.backward and not record.is_own,
            )

        return max(records, key=likeness) if len(records) > 1 else next(iter(records), None)

    def name_in(self, link: Link, source: DecisionRecord) -> str:
        """What `find` can find the link's record by, or name in its error."""
        return target.path if (target := self.target(link, source)) else link.id

    def stated_by(self, record: DecisionRecord) -> list[Supersession]:
        """The supersessions that this record's own text states."""
        steps = []
        for link in record.links:
            # Our own records link in one direction, since the old one may not change.
            if (other := self.target(link, record)) and not (link.backward and record.is_own):
                old, new = (record, other) if link.backward else (other, record)
                steps.append(Supersession(old, new, link.partial))
        return steps

    @cached_property
    def supersessions(self) -> list[Supersession]:
        found: dict[tuple[str, str], Supersession] = {}
        for old, new, partial in (step for each in self.records for step in self.stated_by(each)):
            known = found.get((old.path, new.path))
            found[old.path, new.path] = Supersession(
                old, new, partial or bool(known and known.partial)
            )
        return list(found.values())

    @cached_property
    def _steps(self) -> dict[str, list[Supersession]]:
        steps = defaultdict(list)
        for step in self.supersessions:
            for path in {step.old.path, step.new.path}:
                steps[path].append(step)
        return steps

    def steps_of(self, record: DecisionRecord) -> list[Supersession]:
        return self._steps[record.path]

    def predecessors(self, record: DecisionRecord) -> list[DecisionRecord]:
        return [step.old for step in self.steps_of(record) if step.new.path == record.path]

    def successors(self, record: DecisionRecord) -> list[DecisionRecord]:
        """The records that end its force: no proposal does, and no partial supersession."""
        steps = (step for step in self.steps_of(record) if step.old.path == record.path)
        # An ADR that says it is superseded is so, whatever has become of its successor.
        is_ended = record.status == SUPERSEDED and not record.is_own
        return [
            step.new
            for step in steps
            if not step.partial
            and (step.new.is_settled or step.new.status == DEPRECATED or is_ended)
        ]

    def is_partly_superseded(self, record: DecisionRecord) -> bool:
        steps = (step for step in self.steps_of(record) if step.old.path == record.path)
        is_linked = any(step.partial and step.new.is_settled for step in steps)
        return record.status == ACTIVE and (is_linked or record.says_partly_superseded)

    def lineage(self, record: DecisionRecord) -> list[DecisionRecord]:
        """The record, then all that it supersedes, nearest first."""
        return self._reach(record, forward=False)

    def in_force(self, record: DecisionRecord) -> list[DecisionRecord]:
        return [each for each in self._reach(record, forward=True) if not self.successors(each)]

    def family(self, record: DecisionRecord) -> list[DecisionRecord]:
        newest = self.in_force(record) or [record]
        paths = {each.path for head in newest for each in self.lineage(head)}
        return [each for each in self.records if each.path in paths]

    def circular(self) -> list[DecisionRecord]:
        """The records that supersede themselves, directly or not."""
        # Every circle has a link that points to a later record, and few other links do.
        suspects = [step for step in self.supersessions if step.old.path >= step.new.path]
        behind = {each.path: each for step in suspects for each in self.lineage(step.old)}
        return [
            record
            for record in behind.values()
            if any(record in self.lineage(old) for old in self.predecessors(record))
        ]

    def _reach(self, record: DecisionRecord, *, forward: bool) -> list[DecisionRecord]:
        reached, seen = [record], {record.path}
        for current in reached:
            for other in self.successors(current) if forward else self.predecessors(current):
                if other.path not in seen:
                    seen.add(other.path)
                    reached.append(other)
        return reached

    def search(self, text: str) -> list[Answer]:
        """The records that answer a query. A hit on a superseded one leads to the one in force."""

        def texts(record: DecisionRecord) -> tuple[str, str]:
            body = re.sub(r"(?m)^##? .*", "", record.text)
            return record.summary, f"{record.id}\n{body}"

        answers: dict[str, Answer] = {}
        for hit, _ in ranked(text, self.records, texts, _LEAST_RELEVANCE):
            for current in self.in_force(hit) or [hit]:
                answer = answers.setdefault(current.path, Answer(current, []))
                if hit.path != current.path:
                    answer.through.append(hit)
        return list(answers.values())

    @property
    def tally(self) -> Tally:
        statuses = [record.status for record in self.records]
        parts = {"active": statuses.count(ACTIVE), "superseded": statuses.count(SUPERSEDED)}
        rest = {"other": len(statuses) - sum(parts.values()), "unparsable": len(self.unreadable)}
        named = filter(id_of, self.files)
        total = sum(1 for path in named if not could_be_a_note(path) or self.at(path))
        return Tally(total, parts | {label: number for label, number in rest.items() if number})


def _is_folder(repo: Repo, folder: str, folders: list[str]) -> bool:
    """Whether it exists, and is not another of them through a link or in another letter case."""
    path = repo.root / folder
    if not path.is_dir() or (path.name.isascii() and path not in path.parent.iterdir()):
        return False
    real = path.resolve()
    return real == path or not any(real == repo.root / other for other in folders)


def tree_of(repo: Repo, revision: str | None) -> Tree:
    """A revision's tree, or an empty one before the first commit."""
    commit = resolve(repo, revision) if revision else None
    return repo.objects.tree(commit) if commit else repo.objects.tree()
