"""Writing work tree files so that a kill or a full disk leaves each one either old or new."""

import errno
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from gitork.repo.git import Repo, nul_separated

_PARTIAL = ".ork-partial~"  # named as litter, so that one which a kill leaves is never content


@contextmanager
def prepared_files(
    repo: Repo, paths: list[str], env: Mapping[str, str] | None = None
) -> Iterator[Path]:
    """A folder with these files of the index as a checkout would write them, for `put_in_place`.

    git itself writes over a file directly. The caller must be the sole writer.
    """
    home = repo.git_dir / "ork-checkout"
    shutil.rmtree(home, ignore_errors=True)  # a killed command's, whose git may still write there
    home.mkdir(exist_ok=True)
    try:
        folder = Path(tempfile.mkdtemp(dir=home))
        options = ("-z", "--stdin", f"--prefix={folder}/")
        repo.run("checkout-index", *options, stdin=nul_separated(paths), env=env)
        yield folder
    finally:
        shutil.rmtree(home, ignore_errors=True)


def put_in_place(repo: Repo, folder: Path, paths: list[str]) -> None:
    """Moves prepared files to the work tree. As in git, they replace whatever is in their way."""
    for path in paths:
        source, target = folder / path, repo.root / path
        for parent in (repo.root / each for each in reversed(Path(path).parents[:-1])):
            if not _is_folder(parent):
                parent.unlink(missing_ok=True)
                parent.mkdir()
        if _is_folder(source):  # a submodule, which git leaves to `git submodule`
            target.mkdir(exist_ok=True)
            continue
        if _is_folder(target):
            shutil.rmtree(target)
        move_whole(source, target)


def move_whole(source: Path, target: Path) -> None:
    """Moves a file or a link. The target never holds a part of it, even on another file system."""
    try:
        source.replace(target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        partial = target.with_name(_PARTIAL)
        try:
            partial.unlink(missing_ok=True)
            shutil.copy2(source, partial, follow_symlinks=False)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
        source.unlink()


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()
