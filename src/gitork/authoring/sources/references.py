"""The files that a source points to, and which of them an import may read."""

import os
import re
from functools import cached_property
from pathlib import Path

from gitork.errors import FileError
from gitork.files import read_text
from gitork.repo.git import Repo
from gitork.stray_files import is_litter, may_hold_secrets

_NO_PATH = re.compile(r"[\0\ud800-\udfff]|[^/]{256}")
_WILDCARD = re.compile(r"[*?[]")
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_MOST_PATTERNS = 100


class Reach:
    """What an import may read for a source. A stranger's file must not pull in a secret.

    That is whatever git tracks, if the source is in this repository too, and the files in the
    source's own folder, unless they are hidden, ignored or look like a secret. Symlinks count as
    their targets.
    """

    def __init__(self, repo: Repo | None = None) -> None:
        self._repo = repo

    def find(self, source: Path, relative: str) -> Path:
        _require_a_path(relative)
        file = source.parent / relative
        real, folder = _real(file), _real(source.parent)
        if self._in_repository(folder) and real in self._tracked:
            return file
        if not real.is_relative_to(folder):
            problem = f"lies outside the folder of {source.name}"
            if self._in_repository(folder) and self._in_repository(real):
                problem += ", and git does not track it"
            raise FileError(relative, None, problem)
        inside = real.relative_to(folder)
        if may_hold_secrets(folder, inside.as_posix()):
            raise FileError(relative, None, "may hold a secret, and git does not track it")
        is_hidden = "/".join(inside.parts).startswith(".") or ".git" in inside.parts
        if is_hidden or self.is_ignored(source, file):
            problem = "is hidden or ignored, and git does not track it, so it may hold a secret"
            raise FileError(relative, None, problem)
        return file

    def read(self, source: Path, relative: str) -> str:
        file = self.find(source, relative)
        if not file.is_file():
            raise FileError(relative, None, "is a folder" if file.is_dir() else "was not found")
        return read_text(file)

    def matches(self, source: Path, pattern: str) -> list[str]:
        """The files that a glob names, as paths from the source. A plain path stands for itself."""
        _require_a_path(pattern)
        if not (_WILDCARD.search(pattern) or _BRACES.search(pattern)):
            return [pattern]
        if os.path.lexists(source.parent / pattern):
            return [pattern]
        found = {path for each in _without_braces(pattern) for path in self._glob(source, each)}
        if not found:
            raise FileError(pattern, None, "matches no file")
        return sorted(found)

    def is_ignored(self, source: Path, file: Path) -> bool:
        """By a rule that spares the source, since the user chose to have that read."""
        real, spared = _real(file), _real(source).parents
        return any(each in self._ignored for each in (real, *real.parents) if each not in spared)

    def is_untracked_litter(self, folder: Path, file: Path) -> bool:
        return is_litter(file.relative_to(folder).as_posix()) and _real(file) not in self._tracked

    def _glob(self, source: Path, pattern: str) -> list[str]:
        parts = Path(pattern).parts
        fixed = next((at for at, part in enumerate(parts) if _WILDCARD.search(part)), len(parts))
        start, rest = Path(*parts[:fixed]), parts[fixed:]
        top, folder = source.parent / start, _real(source.parent)
        if not rest:
            return [pattern] if top.is_file() else []
        is_near = _real(top).is_relative_to(folder) or (
            self._in_repository(folder) and self._in_repository(_real(top))
        )
        if not is_near or ".." in rest:
            raise FileError(pattern, None, f"lies outside the folder of {source.name}")
        steps = [part if part == "**" else re.sub(r"\*+", "*", part) for part in rest]
        if steps[-1] == "**":
            steps.append("*")
        files = (file.relative_to(top) for file in top.glob("/".join(steps)) if file.is_file())
        # As in a shell, a wildcard passes over hidden names.
        return [str(start / file) for file in files if "/." not in f"/{file}"]

    def _in_repository(self, real: Path) -> bool:
        return self._repo is not None and real.is_relative_to(_real(self._repo.root))

    @cached_property
    def _tracked(self) -> set[Path]:
        return self._listed()

    @cached_property
    def _ignored(self) -> set[Path]:
        return self._listed("--others", "--ignored", "--exclude-standard", "--directory")

    def _listed(self, *options: str) -> set[Path]:
        if not self._repo:
            return set()
        root = _real(self._repo.root)
        return {root / path for path in self._repo.fields("ls-files", "-z", *options)}


def _require_a_path(path: str) -> None:
    if _NO_PATH.search(path):
        raise FileError(path[:60], None, "cannot be a file's name")


def _real(path: Path) -> Path:
    """Unlike `Path.resolve`, this does not raise on a loop of symlinks."""
    return Path(os.path.realpath(path))


def _without_braces(pattern: str) -> list[str]:
    """`*.{yml,yaml}` is `*.yml` and `*.yaml`."""
    waiting, done = [pattern], []
    while waiting:
        each = waiting.pop()
        if found := _BRACES.search(each):
            before, after = each[: found.start()], each[found.end() :]
            waiting += [before + choice + after for choice in found[1].split(",")]
        else:
            done.append(each)
        if len(waiting) + len(done) > _MOST_PATTERNS:
            raise FileError(pattern, None, f"stands for more than {_MOST_PATTERNS} patterns")
    return done
