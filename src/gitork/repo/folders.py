"""Folders anywhere on disk, read as if they lay at a place in the work tree."""

import posixpath
import tempfile
from pathlib import Path

from gitork.repo.git import Repo, nul_separated
from gitork.repo.objects import Tree
from gitork.repo.worktree import ignored_among, staged_files
from gitork.stray_files import is_stray


def snapshot_folder(repo: Repo, folder: Path, place: str) -> Tree:
    """The folder's tree. What is left out of it is never stored."""
    strays = set(strays_in_folder(repo, folder, place))
    wanted = nul_separated(path for path in _files(repo, folder, place) if path not in strays)
    with tempfile.TemporaryDirectory() as scratch:
        options, env = _as_work_tree(repo, folder, scratch)
        repo.run(*options, "update-index", "--add", "-z", "--stdin", stdin=wanted, env=env)
        return repo.objects.tree(repo.text(*options, "write-tree", env=env))


def strays_in_folder(repo: Repo, folder: Path, place: str) -> list[str]:
    """Its stray files, but for those that git tracks there or at `place`."""
    places = [place]
    if folder.is_relative_to(repo.root):
        places.append("/".join(folder.relative_to(repo.root).parts))
    tracked = staged_files(repo, places)
    return [
        path
        for path in _files(repo, folder, place)
        if is_stray(folder, path) and not any(posixpath.join(p, path) in tracked for p in places)
    ]


def _files(repo: Repo, folder: Path, place: str) -> list[str]:
    """The files that git ignores neither in the folder nor at `place`."""
    with tempfile.TemporaryDirectory() as scratch:
        options, env = _as_work_tree(repo, folder, scratch)
        listed = repo.fields(*options, "ls-files", "-z", "--others", "--exclude-standard", env=env)
    paths = [path.rstrip("/") for path in listed]  # a repository inside is listed as a folder
    ignored = set(ignored_among(repo, (posixpath.join(place, path) for path in paths)))
    return [path for path in paths if posixpath.join(place, path) not in ignored]


def _as_work_tree(repo: Repo, folder: Path, scratch: str) -> tuple[list[str], dict[str, str]]:
    """The options and variables that make git work in the folder, with an empty index."""
    options = ["-C", str(folder), "--work-tree=.", "-c", "core.sparseCheckout=false"]
    return options, {"GIT_DIR": str(repo.git_dir), "GIT_INDEX_FILE": str(Path(scratch, "index"))}
