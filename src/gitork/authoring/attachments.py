"""Finding the files that imported cases attach, and bringing them into the skill."""

import posixpath
import shutil
from collections.abc import Iterable
from pathlib import Path

from gitork.authoring.sources.references import beside
from gitork.cases.case import Case
from gitork.errors import FileError
from gitork.skills.layout import EVALS, Skill

_HOME = f"{EVALS}/files"


class Attachments:
    def __init__(self, root: Path, skill: Skill) -> None:
        self._root, self._skill = root.resolve(), skill
        self._sources: dict[str, Path] = {}  # by the path in the skill that each will get

    def inside(self, relative: str) -> Path:
        """Where one of the skill's files is. No symlink may lead a read or a write elsewhere."""
        file = self._root / self._skill.file(relative)
        if file.resolve() != file:
            raise FileError(self._skill.file(relative), None, "is reached through a symlink")
        return file

    def find(self, path: str, source: Path) -> str:
        """The path in the skill of a file that a case from `source` names."""
        # skill-creator's paths start above the evals/ folder that its cases are in.
        found = beside(source, path.removeprefix(f"{EVALS}/"))
        if not found.is_file():
            found = beside(source, path)
        own = self.inside(path)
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
