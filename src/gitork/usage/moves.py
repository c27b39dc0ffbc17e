"""Changes to a file that are nobody's correction: git's own, and a move to another path."""

import os
from functools import cache
from itertools import pairwise

from gitork.usage.checkout import stamp_of
from gitork.usage.store import Store

_MOST_MOVES = 200
_REFLOG_FILES = ("logs/HEAD", "reftable/tables.list")
_RESET = "reset: "
_STASH = f"{_RESET}moving to HEAD"
_OWN_COMMITS = ("commit:", "commit (amend):", "commit (initial):")


def head_mark(store: Store) -> str:
    """A place in HEAD's reflog. Empty before the first commit."""
    return next(iter(_reflog(store)), "")


class Moves:
    """What git, or a move, has done to some paths.

    It serves for one look at them. A switch changes many at once, so git is asked once for all.
    """

    def __init__(self, store: Store, paths: list[str]) -> None:
        self._checkout = store.checkout
        self._pathspecs = [f":(literal){path}" for path in paths]
        self._fields = cache(store.checkout.fields)
        self._reflog = cache(lambda: _reflog(store))

    def replaced_by_git(self, path: str, mark: str) -> bool:
        """Whether a switch, pull, rebase, reset or stash since `mark` has replaced the file."""
        entries = self._reflog()
        if mark in entries:
            entries = entries[: entries.index(mark) + 1]
        elif mark:
            return True
        moves = [
            (earlier[:40], later[:40], action)
            for earlier, later in pairwise(reversed(entries))
            if not (action := later.split(" ", 2)[2]).startswith(_OWN_COMMITS)
        ]
        if any(action.startswith(_RESET) for _, _, action in moves):
            if self._is_uncommitted(path):  # so they were soft or mixed, or a stash came back
                moves = [move for move in moves if not move[2].startswith(_RESET)]
            elif any(action == _STASH for _, _, action in moves):
                return True
        blobs = [pair for old, new, _ in moves if (pair := self._blobs(old, new, path))]
        # Going away and coming back leaves the file as it was.
        return bool(blobs) and blobs[0][0] != blobs[-1][1]

    def new_path(self, path: str, stamp: str, mark: str) -> str | None:
        """Where a file that is gone was moved to: it keeps its stamp, or its inode and name."""
        untracked = self._fields("ls-files", "-z", "--others", "--exclude-standard")
        added = self._fields(
            "diff",
            "--cached",
            "-z",
            "--name-only",
            "--no-renames",
            "--diff-filter=A",
            *mark.split()[:1],
        )
        name, inode = os.path.basename(path), stamp.partition(":")[0]
        for candidate in untracked + added if stamp else ():
            found = stamp_of(self._checkout.file(candidate))
            if found == stamp or (os.path.basename(candidate), found.partition(":")[0]) == (
                name,
                inode,
            ):
                return candidate
        return None

    def _blobs(self, old: str, new: str, path: str) -> list[str]:
        """The file's ids in two commits, if they differ."""
        changes = self._fields("diff-tree", "-r", "-z", old, new, "--", *self._pathspecs)
        return changes[changes.index(path) - 1].split()[2:4] if path in changes else []

    def _is_uncommitted(self, path: str) -> bool:
        options = ("--porcelain", "-z", "--untracked-files=all", "--ignored", "--no-renames")
        return any(
            line[3:] == path for line in self._fields("status", *options, "--", *self._pathspecs)
        )


def _reflog(store: Store) -> list[str]:
    """HEAD's reflog, newest first. git is asked only when HEAD may have moved."""
    checkout = store.checkout
    key = f"reflog {checkout.git_dir!a}"
    basis = " ".join(stamp_of(os.path.join(checkout.git_dir, name)) for name in _REFLOG_FILES)
    entries: list[str] | None = store.recall(key, basis)
    if entries is None:
        options = (f"-{_MOST_MOVES}", "--no-show-signature", "--date=unix", "--format=%H %gd %gs")
        listing = checkout.git("log", "--walk-reflogs", *options, "HEAD", "--")
        entries = listing.encode("ascii", "replace").decode().split("\n")[:-1]
        store.memorize(key, basis, entries)
    return entries
