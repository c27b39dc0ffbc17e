"""What the main branch has held, and which ids any branch has used."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from gitork.errors import FileError, OrkError
from gitork.protocols.decisions.decision_set import DecisionSet, read_record
from gitork.protocols.decisions.layout import OWN, could_be_a_note, format_id, id_of, record_folders
from gitork.protocols.decisions.record import DecisionRecord
from gitork.repo.git import Repo, as_text, pathspec
from gitork.repo.main_branch import MainBranch
from gitork.repo.refs import ABSENT, resolve_all
from gitork.repo.settings import shared_settings
from gitork.translation import tr

_LOG = ("log", "--root", "--no-renames", "--no-show-signature", "--diff-merges=first-parent", "-z")
_REBASE_SECONDS = 2
_DRAFT_SECONDS = 14 * 24 * 3600
_DRAFTED_ON = "Drafted-on"
_CHANGE = re.compile(r":\d+ \d+ \w+ (\w{40}) \w\0([^\0]*)|(\w{40})\0")


class Landed(NamedTuple):
    """A record as the main branch had it."""

    record: DecisionRecord
    commit: str
    certain: bool  # or it may be a draft, which a fast-forward brought into main's history


def main_refs(repo: Repo) -> list[str]:
    """The main branch on each remote, then here."""
    main = MainBranch.read(repo, shared_settings(repo).get("ork.mainbranch"))
    return list(filter(None, [*main.remote, main.local]))


def with_draft_mark(repo: Repo, message: str, branch: str) -> str:
    """The commit message, with a trailer that names the branch if that is not the main one.

    After a fast-forward, nothing else would show that the record was a draft.
    """
    name, mains = branch.removeprefix("refs/heads/"), main_refs(repo)
    if not mains or any(
        re.fullmatch(rf"refs/(heads|remotes/[^/]+)/{re.escape(name)}", ref) for ref in mains
    ):
        return message
    if not message.splitlines()[-1].startswith("Supersedes: "):
        message += "\n"  # a blank line sets the trailers apart
    return message + f"{_DRAFTED_ON}: {name}\n"


def landed_records(repo: Repo, tips: Sequence[str], base: str | None = None) -> list[Landed]:
    """The versions that later ones must continue, oldest first, as far as `tips` contain main."""
    if base and not resolve_all(repo, [f"{base}^{{commit}}"])[0]:
        raise OrkError(
            tr("there is no revision {revision}", revision=base),
            tr("fetch it, or name another base"),
        )
    if not tips:
        return []
    found: dict[DecisionRecord, Landed] = {}
    refs = [*main_refs(repo), *filter(None, [base])] or tips[:1]
    folders = map(pathspec, record_folders(repo))
    if not repo.text("rev-list", "--first-parent", "--max-count=1", *refs, "--", *folders):
        return []  # as in most repositories, which keep no decisions
    stood_at = {commit for ref in refs for commit in _positions(repo, ref)}
    for ref in refs:
        for landed in _landed_on(repo, _MainLine(repo, ref, tips, stood_at)):
            if landed.record not in found or landed.certain:
                found[landed.record] = landed
    return list(found.values())


def _positions(repo: Repo, ref: str) -> list[str]:
    """Where this clone has seen the branch."""
    reflog = as_text(repo.attempt("rev-list", "--walk-reflogs", ref, "--").stdout).split()
    return [*reflog, *filter(None, resolve_all(repo, [f"{ref}^{{commit}}"]))]


def _landed_on(repo: Repo, line: "_MainLine") -> Iterator[Landed]:
    for path, changes in _changes(repo, line.tip).items() if line.tip else ():
        accepted: list[Landed] = []
        added = changes[0][0]
        for (commit, blob), (ended_by, after) in zip(
            changes, [*changes[1:], ("", "")], strict=True
        ):
            if blob == ABSENT or line.rebased_together(commit, ended_by):
                continue
            is_draft = line.still_drafting(added, ended_by)
            if is_draft and after != ABSENT:  # a record that is gone is always worth a word
                continue
            with suppress(FileError):  # a version that cannot be read binds nobody
                record = read_record(path, repo.objects.blob(blob))
                # A rewrite does not become the truth by reaching the branch.
                bound = (each.record for each in accepted if each.certain)
                if record.is_settled and all(map(record.continues, bound)):
                    doubtful = is_draft or line.jumped(commit, ended_by)
                    accepted.append(Landed(record, commit, not doubtful))
        yield from accepted


class _Commit(NamedTuple):
    id: str
    written: int
    committed: int
    people: tuple[str, str]  # the author and the committer
    is_merge: bool


class _MainLine:
    """A branch's first-parent history, newest first, as far as `tips` contain it."""

    def __init__(self, repo: Repo, ref: str, tips: Sequence[str], stood_at: set[str]) -> None:
        walk = ("rev-list", "--first-parent", ref)
        ahead = int(repo.text(*walk, "--count", "--not", *tips, "--"))
        listing = repo.text(
            *walk, f"--skip={ahead}", "--format=%H%x00%at%x00%ct%x00%ae%x00%ce%x00%P", "--"
        )
        rows = (row.split("\0") for row in listing.split("\n")[1::2])
        self._repo = repo
        self._commits = [
            _Commit(
                commit, int(written or 0), int(committed or 0), (author, committer), " " in parents
            )
            for commit, written, committed, author, committer, parents in rows
        ]
        self.tip = self._commits[0].id if self._commits else None
        self._age = {commit.id: age for age, commit in enumerate(self._commits)}
        self._stood_at = {0} | {self._age[commit] for commit in stood_at if commit in self._age}

    def _saying(self, start: str) -> set[str]:
        """The commits that have a line which starts so."""
        words = ("rev-list", "--first-parent", "-E", f"--grep=^{start}", self._commits[0].id, "--")
        return set(self._repo.text(*words).split())

    @cached_property
    def _drafted(self) -> set[str]:
        return self._saying(f"{_DRAFTED_ON}: ")

    @cached_property
    def _decided_here(self) -> set[str]:
        return self._saying(f"Decide {OWN}-[0-9]*: ") - self._drafted

    def still_drafting(self, added: str, edit: str) -> bool:
        """Whether a record was added on a branch, and nothing shows that it left before `edit`."""
        if not edit or added not in self._drafted:
            return False
        ages = range(self._age[edit], self._age[added] + 1)
        first = self._commits[ages[-1]]
        # A squash or a rebase merge keeps the message, but changes the committer or the moment.
        if first.committed - first.written > _REBASE_SECONDS:
            return False
        alone = (first.people[0],) * 2
        return self._stood_at.isdisjoint(ages[1:]) and all(
            commit.people == alone
            and not commit.is_merge
            and commit.id not in self._decided_here
            and commit.written - first.written <= _DRAFT_SECONDS
            for commit in map(self._commits.__getitem__, ages)
        )

    def jumped(self, first: str, until: str) -> bool:
        """Whether the branch went, in this clone, from before `first` straight to `until`."""
        ages = range(self._age.get(until, -1) + 1, self._age[first] + 1)
        passed = max(self._stood_at) >= ages.stop and self._stood_at.isdisjoint(ages)
        return passed and first not in self._decided_here  # a pull jumps too

    def rebased_together(self, first: str, second: str) -> bool:
        """Whether one rebase merge brought both commits.

        It commits a branch's older commits anew, all in one moment.
        """
        if not second:
            return False
        commits = [self._commits[self._age[each]] for each in (first, second)]
        moments = [commit.committed for commit in commits]
        written = max(commit.written for commit in commits)
        return written < min(moments) and abs(moments[0] - moments[1]) <= _REBASE_SECONDS


def _changes(repo: Repo, tip: str) -> dict[str, list[tuple[str, str]]]:
    """By path, the commits that changed each of our records and its new blobs, oldest first."""
    folders = record_folders(repo)
    log = repo.text(
        *_LOG,
        "--first-parent",
        "--reverse",
        "--raw",
        "--no-abbrev",
        "--format=%H",
        tip,
        "--",
        *map(pathspec, folders),
    )
    changes, commit = defaultdict(list), ""
    for blob, path, new_commit in _CHANGE.findall(log):
        commit = new_commit or commit
        if path.rpartition("/")[0] in folders and (id_of(path) or "").startswith(OWN):
            changes[path].append((commit, blob))
    return changes


def next_id(repo: Repo, decisions: DecisionSet) -> str:
    return format_id(OWN, next_number(repo, decisions, OWN))


def next_number(repo: Repo, decisions: DecisionSet, prefix: str, folder: str | None = None) -> int:
    """A number past every one that the work tree, or any branch in its whole history, has had."""
    paths = repo.fields(
        *_LOG,
        "--full-history",
        "--name-only",
        "--format=",
        "--branches",
        "--remotes",
        *current_tips(repo),
        "--",
        *map(pathspec, [folder] if folder else record_folders(repo)),
    )
    names = {*decisions.files, *(path.strip("\n") for path in paths)}
    # A year at the start of a name is no number, unless that file is a record.
    counted = {path for path in names if not could_be_a_note(path) or decisions.at(path)}
    ids = (id_of(path) or "" for path in counted if folder in (None, path.rpartition("/")[0]))
    numbers = [int(found[1]) for each in ids if (found := re.fullmatch(rf"{prefix}-(\d+)", each))]
    return max(numbers, default=0) + 1


class FileChange(NamedTuple):
    """A file that a commit added (A) or deleted (D)."""

    kind: str
    path: str
    blob: str


def file_changes(repo: Repo) -> Iterator[tuple[str, tuple[str, str], list[FileChange]]]:
    """The commits that added or deleted files among the records, oldest first.

    Each comes with its author and the moment, as a commit has them.
    """
    log = repo.text(
        *_LOG,
        "--diff-merges=off",
        "--topo-order",
        "--reverse",
        "--raw",
        "--no-abbrev",
        "--diff-filter=AD",
        "--date=raw",
        "--format=%x01%H%x02%an <%ae>%x02%ad",
        "HEAD",
        "--",
        *map(pathspec, record_folders(repo)),
    )
    for entry in log.split("\1")[1:]:
        header, _, raw = entry.partition("\0")
        commit, author, moment = header.split("\2")
        changes = [
            FileChange(kind, path, new if kind == "A" else old)
            for old, new, kind, path in re.findall(r"(\w{40}) (\w{40}) (\w)\0([^\0]*)", raw)
        ]
        yield commit, (author, moment), changes


def current_tips(repo: Repo) -> list[str]:
    """The parents that a commit made now would have."""
    return list(filter(None, resolve_all(repo, ["HEAD", "MERGE_HEAD"])))
