"""Finding the files that imported cases attach, and bringing them into the skill."""

import posixpath
import shutil
from collections.abc import Iterable
from pathlib import Path

from gitork.authoring.candidate import Candidate
from gitork.authoring.sources.references import Reach
from gitork.cases.case import Case
from gitork.errors import FileError
from gitork.skills.layout import EVALS, Skill

_HOME = f"{EVALS}/files"


class Attachments:
    """The files that the cases of one import start with, and where in the skill each will be."""

    def __init__(self, root: Path, skill: Skill, reach: Reach) -> None:
        self._root, self._skill, self._reach = root.resolve(), skill, reach
        self._sources: dict[str, Path] = {}  # by the path in the skill that each will get

    def inside(self, relative: str) -> Path:
        """Where one of the skill's files is. No symlink may lead a read or a write elsewhere."""
        file = self._root / self._skill.file(relative)
        if file.resolve() != file:
            raise FileError(self._skill.file(relative), None, "is reached through a symlink")
        return file

    def find(self, path: str, candidate: Candidate) -> list[str]:
        """The paths in the skill of a file that a case names, or of the files in a folder."""
        source = candidate.file
        folder = self._beside(path, source)
        if not folder.exists():
            folder = self.inside(path)
        if not folder.is_dir():
            return [self._find_file(path, source)]
        paths = []
        for file in folder.rglob("*"):
            is_folder = file.is_dir() and not file.is_symlink()
            if is_folder or self._reach.is_untracked_litter(folder, file):
                continue
            if self._reach.is_ignored(source, file):
                candidate.lose(f"the files in {path} that git ignores")
            else:
                paths.append(self._find_file(f"{path}/{file.relative_to(folder)}", source))
        if not paths:
            raise FileError(path, None, f"its folder {path} has no files")
        return sorted(paths)

    def _beside(self, path: str, source: Path) -> Path:
        """skill-creator's paths start above the evals/ folder that its cases are in."""
        found = source.parent / path.removeprefix(f"{EVALS}/")
        return found if found.exists() else source.parent / path

    def _find_file(self, path: str, source: Path) -> str:
        found, own = self._beside(path, source), self.inside(path)
        if found.exists() and found.resolve() != own:
            try:
                self._reach.find(source, str(found.relative_to(source.parent)))
            except FileError as error:
                raise FileError(path, None, f"its file {path} {error.problem}") from None
        if own.is_file() and (not found.is_file() or own.read_bytes() == found.read_bytes()):
            return path
        if not found.is_file():
            raise FileError(path, None, f"its file {path} was not found")
        evals = self.inside(EVALS)
        if found.resolve().is_relative_to(evals):
            return posixpath.join(EVALS, found.resolve().relative_to(evals).as_posix())
        target = posixpath.join(_HOME, path.removeprefix(f"{EVALS}/").removeprefix("files/"))
        there = self.inside(target)
        rival = there if there.exists() else self._sources.setdefault(target, found)
        if rival.read_bytes() != found.read_bytes():
            raise FileError(path, None, f"its file would replace {self._skill.file(target)}")
        return target

    def copies_for(self, cases: Iterable[Case]) -> list[str]:
        return sorted({path for case in cases for path in case.files} & self._sources.keys())

    def copy(self, paths: Iterable[str]) -> None:
        for path in paths:
            self.inside(path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(self._sources[path], self.inside(path))
