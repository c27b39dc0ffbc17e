"""Lending places in the work tree to a commit's files, while hooks look at them.

Hooks read the work tree, and gitork commits files that are not there yet. The loan's folder has the
user's own files under `own/` and copies of what stands in for them under `lent/`, which is all that
the next command needs to end the loan of one that was killed.
"""

import filecmp
import os
import shutil
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from gitork.repo.git import Repo, nul_separated
from gitork.repo.objects import Edits
from gitork.repo.whole_files import move_whole
from gitork.repo.worktree import first_obstacle, remove_empty_folders, working_files


def lend(repo: Repo, files: Edits, env: Mapping[str, str]) -> None:
    """Makes these paths of the work tree what the index in `env` has, until `give_back`."""
    own, lent = repo.loan_dir / "own", repo.loan_dir / "lent"
    on_disk = working_files(repo, files, even_ignored=True)
    due = sorted(path for path, entry in files.items() if on_disk.get(path) != entry)
    written = [path for path in due if (entry := files[path]) and not entry.is_submodule]
    options = ("-z", "--stdin", f"--prefix={lent}/")
    repo.run("checkout-index", *options, stdin=nul_separated(written), env=env)
    for path in due:
        if obstacle := first_obstacle(repo, path):
            _move(repo.root / obstacle, own / obstacle)
    for path in written:
        # Copied first and then moved, so that no kill leaves half a file in the work tree.
        copy = shutil.copy(lent / path, repo.loan_dir / "next", follow_symlinks=False)
        _move(Path(copy), repo.root / path)


def give_back(repo: Repo, *, discard_edits: bool = False) -> list[str]:
    """Ends the loan. Returns what the user must be told.

    A file that was edited during the loan stays, and the user's earlier one is kept elsewhere.
    """
    own, lent = repo.loan_dir / "own", repo.loan_dir / "lent"
    stand_ins = _files_under(lent)
    for path in stand_ins:
        if discard_edits or _is_same(repo.root / path, lent / path):
            with suppress(FileNotFoundError, IsADirectoryError, NotADirectoryError):
                (repo.root / path).unlink()
            (lent / path).unlink()  # a kill from here on must not cost the file that comes back
    for path in stand_ins:
        if not os.path.lexists(own / path):
            remove_empty_folders(repo, path)
    for path in _files_under(own):
        if not first_obstacle(repo, path):
            _move(own / path, repo.root / path)
    remarks = []
    if displaced := _files_under(own):
        kept = Path(tempfile.mkdtemp(prefix="set-aside-", dir=repo.state_dir), "files")
        _move(own, kept)
        remarks = [
            f"{path} was changed while a commit hook had it. Your earlier file is {kept / path}"
            for path in displaced
        ]
    shutil.rmtree(repo.loan_dir)
    return remarks


def _files_under(folder: Path) -> list[str]:
    found = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return [path.relative_to(folder).as_posix() for path in found]


def _is_same(file: Path, copy: Path) -> bool:
    if file.is_symlink() or copy.is_symlink():
        return file.is_symlink() and copy.is_symlink() and file.readlink() == copy.readlink()
    return file.is_file() and filecmp.cmp(file, copy, shallow=False)


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir() and not source.is_symlink():
        shutil.move(source, target)
    else:
        move_whole(source, target)
