"""What the main branch has held, and which ids any branch has used."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from gitork.errors import FileError, OrkError
from gitork.protocols.decisions.layout import OWN, format_id, id_of, record_folders
from gitork.protocols.decisions.record import Decision
from gitork.protocols.decisions.shelf import Shelf, read_record
from gitork.repo.git import Repo, as_text, pathspec
from gitork.repo.refs import ABSENT, list_refs, resolve_all
from gitork.repo.settings import shared_settings

_LOG = ("log", "--root", "--no-renames", "--no-show-signature", "--diff-merges=first-parent", "-z")
_REBASE_SECONDS = 2
_CHANGE = re.compile(r":\d+ \d+ \w+ (\w{40}) \w\0([^\0]*)|(\w{40})\0")


class Landed(NamedTuple):
    """A record as the main branch had it."""

    record: Decision
    commit: str
    # A fast-forward brings a branch's drafts into main's history. Only the clone that made it
    # knows, from its reflog, that main never stood at them.
    certain: bool


def main_refs(repo: Repo) -> list[str]:
    """The main branch on each remote, then here."""
    settings = shared_settings(repo)
    origin = repo.attempt("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD").stdout
    default = as_text(origin).strip().removeprefix("refs/remotes/origin/")
    usual = [default, "main", "master", "trunk", settings.get("init.defaultbranch")]
    for name in filter(None, settings.all("ork.mainbranch")[-1:] or usual):
        if refs := list_refs(repo, f"refs/remotes/*/{name}", f"refs/heads/{name}"):
            return sorted((ref for ref in refs if ref.endswith(f"/{name}")), reverse=True)
    return []


def landed_records(repo: Repo, tips: Sequence[str], base: str | None = None) -> list[Landed]:
    """The versions that later ones must continue, oldest first, as far as `tips` contain main."""
    if base and not resolve_all(repo, [f"{base}^{{commit}}"])[0]:
        raise OrkError(f"there is no revision {base}", "fetch it, or name another base")
    if not tips:
        return []
    found: dict[Decision, Landed] = {}
    for ref in [*main_refs(repo), *filter(None, [base])] or tips[:1]:
        for landed in _landed_on(repo, ref, tips):
            if landed.record not in found or landed.certain:
                found[landed.record] = landed
    return list(found.values())


def _landed_on(repo: Repo, ref: str, tips: Sequence[str]) -> Iterator[Landed]:
    line = _MainLine(repo, ref, tips)
    for path, changes in _changes(repo, line.tip).items() if line.tip else ():
        accepted: list[Landed] = []
        for (commit, blob), (ended_by, _) in zip(changes, [*changes[1:], ("", "")], strict=True):
            if blob == ABSENT or line.rebased_together(commit, ended_by):
                continue
            with suppress(FileError):  # a version that cannot be read binds nobody
                record = read_record(path, repo.objects.blob(blob))
                # A rewrite does not become the truth by reaching the branch.
                bound = (each.record for each in accepted if each.certain)
                if record.is_settled and all(map(record.continues, bound)):
                    accepted.append(Landed(record, commit, not line.jumped(commit, ended_by)))
        yield from accepted


class _MainLine:
    """A branch's first-parent history, as far as `tips` contain it."""

    def __init__(self, repo: Repo, ref: str, tips: Sequence[str]) -> None:
        walk = ("rev-list", "--first-parent", ref)
        ahead = int(repo.text(*walk, "--count", "--not", *tips, "--"))
        words = repo.text(*walk, f"--skip={ahead}", "--format=%at %ct", "--").split()
        commits = words[1::4]
        self.tip = next(iter(commits), None)
        self._age = {commit: age for age, commit in enumerate(commits)}
        self._written, self._committed = words[2::4], words[3::4]
        reflog = as_text(repo.attempt("rev-list", "--walk-reflogs", ref, "--").stdout).split()
        self._stood_at = {0} | {self._age[commit] for commit in reflog if commit in self._age}

    def jumped(self, first: str, until: str) -> bool:
        """Whether the branch went, in this clone, from before `first` straight to `until`."""
        ages = range(self._age.get(until, -1) + 1, self._age[first] + 1)
        return max(self._stood_at) >= ages.stop and self._stood_at.isdisjoint(ages)

    def rebased_together(self, first: str, second: str) -> bool:
        """A rebase merge commits a branch's older commits anew, all in one moment."""
        if not second:
            return False
        ages = self._age[first], self._age[second]
        moments = [int(self._committed[age]) for age in ages]
        written = max(int(self._written[age]) for age in ages)
        return written < min(moments) and abs(moments[0] - moments[1]) <= _REBASE_SECONDS


def _changes(repo: Repo, tip: str) -> dict[str, list[tuple[str, str]]]:
    """By path, the commits that changed each of our records and its new blobs, oldest first."""
    folders = record_folders(repo.root)
    log = repo.text(
        *(*_LOG, "--first-parent", "--reverse", "--raw", "--no-abbrev", "--format=%H", tip),
        *("--", *map(pathspec, folders)),
    )
    changes, commit = defaultdict(list), ""
    for blob, path, new_commit in _CHANGE.findall(log):
        commit = new_commit or commit
        if path.rpartition("/")[0] in folders and (id_of(path) or "").startswith(OWN):
            changes[path].append((commit, blob))
    return changes


def next_id(repo: Repo, shelf: Shelf) -> str:
    """Past every id that the work tree, or any branch in its whole history, has had."""
    paths = repo.fields(
        *(*_LOG, "--full-history", "--name-only", "--format=", "--branches", "--remotes"),
        *current_tips(repo),
        *("--", *map(pathspec, record_folders(repo.root))),
    )
    ids = filter(None, map(id_of, {*shelf.files, *(path.strip("\n") for path in paths)}))
    numbers = [int(each.partition("-")[2]) for each in ids if each.startswith(OWN)]
    return format_id(OWN, max(numbers, default=0) + 1)


def current_tips(repo: Repo) -> list[str]:
    """The parents that a commit made now would have."""
    return list(filter(None, resolve_all(repo, ["HEAD", "MERGE_HEAD"])))
