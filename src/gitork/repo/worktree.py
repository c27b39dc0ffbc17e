"""The index and the work tree, through the git CLI so that filters and sparse checkouts hold."""

import os
import posixpath
import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from gitork.errors import FileError, OrkError
from gitork.repo.git import Repo, as_text, nul_separated, pathspec
from gitork.repo.objects import Edits, Entry, Tree
from gitork.repo.refs import ABSENT, resolve_all
from gitork.repo.settings import user_settings
from gitork.repo.whole_files import prepared_files, put_in_place
from gitork.size_limits import LOADED_BYTES, LOADED_FILES, MEGABYTE
from gitork.stray_files import is_stray
from gitork.text import shell_word
from gitork.translation import tr

_UNFINISHED = {"MERGE_HEAD": "merge", "CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert"}
_INDEX_WAIT_SECONDS = 3
# git compares every path with every pathspec, so past this many it is faster to list all.
_MOST_PATHSPECS = 50


def operation_in_progress(repo: Repo) -> str | None:
    """The git command that has stopped halfway, as at a conflict."""
    if any((repo.git_dir / name).exists() for name in ("rebase-merge", "rebase-apply")):
        return "rebase"
    heads = zip(_UNFINISHED.values(), resolve_all(repo, _UNFINISHED), strict=True)
    return next((name for name, found in heads if found), None)


def require_no_operation_in_progress(repo: Repo) -> None:
    if operation := operation_in_progress(repo):
        raise OrkError(
            tr("a {operation} is in progress", operation=operation),
            tr(
                "finish it with `git {operation} --continue`, or `git {operation} --abort`",
                operation=operation,
            ),
        )
    if unmerged := repo.fields("ls-files", "-z", "--unmerged"):
        path = unmerged[0].partition("\t")[2]
        raise OrkError(
            tr("{path} has an unresolved conflict", path=path),
            tr("resolve it and `git add` the file"),
        )


def staged_files(
    repo: Repo, paths: Iterable[str], env: Mapping[str, str] | None = None
) -> dict[str, Entry]:
    """The index's entries at or under these paths."""
    scope = _Scope(paths)
    files = {}
    for line in repo.fields("ls-files", "-z", "--stage", "--", *scope.pathspecs, env=env):
        details, _, path = line.partition("\t")
        if path in scope:
            mode, object_id, _ = details.split()
            files[path] = Entry(int(mode, 8), object_id)
    return files


def working_files(
    repo: Repo, paths: Iterable[str], *, even_ignored: bool = False
) -> dict[str, Entry]:
    """What `git add` would store for these paths, less untracked stray files.

    The real index is not touched.
    """
    scope = _Scope(paths)
    with _index_of_work_tree(repo, scope, even_ignored=even_ignored) as env:
        return staged_files(repo, scope.paths, env)


def snapshot(repo: Repo, base: Tree, paths: Iterable[str]) -> Tree:
    """`base`, with these files and folders as in the work tree, less untracked stray files."""
    scope = _Scope(paths)
    with _index_of_work_tree(repo, scope, even_ignored=False) as env:
        options = ("--cached", "-z", "--no-renames", "--ignore-submodules=none")
        changes = repo.fields("diff-index", *options, base.id, "--", *scope.pathspecs, env=env)
    return base.edited({path: entry for path, entry in _edits(changes).items() if path in scope})


def require_not_ignored(repo: Repo, missing: Iterable[str]) -> None:
    """For files that a snapshot lacks: one that is on disk all the same is ignored."""
    for path in missing:
        if (repo.root / path).exists():
            raise FileError(path, None, "is ignored by git", f"run `git add -f {shell_word(path)}`")


def changes_between(repo: Repo, old: Tree, new: Tree) -> dict[str, Entry | None]:
    """The edits that make one tree the other."""
    return _edits(repo.fields("diff-tree", "-r", "-z", "--no-renames", old.id, new.id))


def _edits(raw_diff: list[str]) -> dict[str, Entry | None]:
    edits = {}
    for details, path in zip(raw_diff[::2], raw_diff[1::2], strict=True):
        _, mode, _, object_id, _ = details.split()
        edits[path] = None if object_id == ABSENT else Entry(int(mode, 8), object_id)
    return edits


@contextmanager
def _index_of_work_tree(
    repo: Repo, scope: "_Scope", *, even_ignored: bool
) -> Iterator[dict[str, str]]:
    with tempfile.TemporaryDirectory() as scratch:
        env = {"GIT_INDEX_FILE": str(Path(scratch, "index"))}
        with suppress(FileNotFoundError):
            shutil.copy2(repo.index_file, env["GIT_INDEX_FILE"])
        changes = repo.fields("diff-files", "-z", "--name-status", "--", *scope.pathspecs, env=env)
        status = dict(zip(changes[1::2], changes[::2], strict=True))
        deleted = [path for path, letter in status.items() if letter == "D"]
        present = [path for path, letter in status.items() if letter != "D"]
        ignoring = [] if even_ignored else ["--exclude-standard"]
        for line in repo.fields("ls-files", "-zvco", *ignoring, "--", *scope.pathspecs):
            if line[0] == "?":
                if not is_stray(repo.root, line[2:]):
                    present.append(line[2:])
            # diff-files takes files marked assume-unchanged or skip-worktree on trust.
            elif line[0] in "hSs" and os.path.lexists(repo.root / line[2:]):
                deleted.append(line[2:])
                present.append(line[2:])
        for options, listed in ((["--force-remove"], deleted), (["--add", "--replace"], present)):
            if wanted := nul_separated(path for path in listed if path in scope):
                repo.run("update-index", *options, "-z", "--stdin", stdin=wanted, env=env)
        yield env


def untracked_files(repo: Repo, paths: Iterable[str], *, even_ignored: bool = False) -> list[str]:
    """The files at or under these paths that the index lacks."""
    if not (scope := _Scope(paths)).paths:
        return []
    ignoring = [] if even_ignored else ["--exclude-standard"]
    listed = repo.fields("ls-files", "-z", "--others", *ignoring, "--", *scope.pathspecs)
    return [path for path in listed if path in scope]


def first_obstacle(repo: Repo, path: str) -> str | None:
    """What writing a file here would replace: whatever has its name, or a file above it."""
    while path and not os.path.lexists(repo.root / path):
        path = posixpath.dirname(path)
        if (repo.root / path).is_dir() and not (repo.root / path).is_symlink():
            return None
    return path or None


def ignored_among(repo: Repo, paths: Iterable[str]) -> list[str]:
    """The paths that git ignores. A tracked file is never one."""
    listed = nul_separated(f"./{path}" for path in paths)  # so that none reads as pathspec magic
    found = as_text(repo.attempt("check-ignore", "-z", "--stdin", stdin=listed).stdout)
    return [path.removeprefix("./") for path in found.split("\0")[:-1]]


def read_checked_out(repo: Repo, files: Mapping[str, Entry]) -> dict[str, bytes]:
    """The bytes of blobs, with filters such as LFS undone. Line endings stay as stored."""
    _require_loadable({path: repo.objects.size(entry.id) for path, entry in files.items()})
    filtered = _filtered_among(repo, files)
    data = {
        path: repo.run("cat-file", "--filters", f"--path={path}", entry.id)
        if entry.is_file and path in filtered
        else repo.objects.blob(entry.id)
        for path, entry in files.items()
    }
    _require_loadable({path: len(each) for path, each in data.items()})  # LFS files have grown
    return data


def _filtered_among(repo: Repo, paths: Iterable[str]) -> set[str]:
    if not user_settings(repo).under("filter."):  # an attribute alone names no program
        return set()
    answers = repo.fields("check-attr", "-z", "--stdin", "filter", stdin=nul_separated(paths))
    filters = zip(answers[::3], answers[2::3], strict=True)
    return {path for path, name in filters if name not in ("unspecified", "unset")}


def _require_loadable(sizes: dict[str, int]) -> None:
    if len(sizes) > LOADED_FILES:
        folder = posixpath.commonpath(list(sizes)) or "."
        raise FileError(folder, None, f"has more than the limit of {LOADED_FILES:,} files")
    if sum(sizes.values()) > LOADED_BYTES:
        problem = f"takes the files of one run past the limit of {LOADED_BYTES // MEGABYTE} MB"
        raise FileError(max(sizes, key=sizes.__getitem__), None, problem)


def update_index(repo: Repo, edits: Edits, env: Mapping[str, str] | None = None) -> None:
    lines = [
        f"{entry.mode:o} {entry.id}\t{path}" if entry else f"0 {ABSENT}\t{path}"
        for path, entry in sorted(edits.items(), key=lambda edit: edit[1] is not None)
    ]
    if lines:
        _change_index(
            repo, "update-index", "-z", "--index-info", stdin=nul_separated(lines), env=env
        )


def write_unstaged(repo: Repo, files: Edits) -> None:
    """Writes these files to the work tree, and leaves the index as it is."""
    with tempfile.TemporaryDirectory() as scratch:
        env = {"GIT_INDEX_FILE": str(Path(scratch, "index"))}
        update_index(repo, files, env)
        written = [path for path, entry in files.items() if entry]
        with prepared_files(repo, written, env) as folder:
            put_in_place(repo, folder, written)


def check_out(repo: Repo, edits: Edits) -> None:
    """Makes these work tree files what the index already says they are.

    None is touched until there has been room to write them all.
    """
    written = {path: entry for path, entry in edits.items() if entry}
    update_index(repo, written)  # so that git forgets the sizes of the files that they replace
    with prepared_files(repo, list(written)) as folder:
        for path in edits.keys() - written.keys():
            if not (file := repo.root / path).is_dir() or file.is_symlink():
                file.unlink(missing_ok=True)
            remove_empty_folders(repo, path)
        put_in_place(repo, folder, list(written))
    repo.attempt("update-index", "-q", "--refresh", uninterruptible=True)
    if user_settings(repo).enabled("core.sparseCheckout"):
        repo.attempt("sparse-checkout", "reapply", uninterruptible=True)


def remove_empty_folders(repo: Repo, path: str) -> None:
    """Removes the folders above a deleted file, up to the first that is not empty."""
    with suppress(OSError):
        for folder in Path(path).parents[:-1]:
            (repo.root / folder).rmdir()


def _change_index(
    repo: Repo, *arguments: str, stdin: bytes, env: Mapping[str, str] | None = None
) -> None:
    # Editors hold index.lock for moments at a time, and git does not wait for it.
    deadline = time.monotonic() + _INDEX_WAIT_SECONDS
    while time.monotonic() < deadline:
        if repo.attempt(*arguments, stdin=stdin, env=env, uninterruptible=True).returncode == 0:
            return
        time.sleep(0.05)
    repo.run(*arguments, stdin=stdin, env=env, uninterruptible=True)


class _Scope:
    """Some files and folders, and the pathspecs that cover them."""

    def __init__(self, paths: Iterable[str]) -> None:
        self.paths = set(paths)
        few = 0 < len(self.paths) <= _MOST_PATHSPECS
        self.pathspecs = [pathspec(path) for path in self.paths] if few else ["."]

    def __contains__(self, path: str) -> bool:
        while path and path not in self.paths:
            path = path.rpartition("/")[0]
        return path in self.paths
