"""Finding the files that imported cases attach, and bringing them into the skill."""

import posixpath
from collections.abc import Iterable
from pathlib import Path

from gitork.authoring.candidate import Candidate
from gitork.authoring.sources.references import Reach
from gitork.cases.case import Case
from gitork.cases.placements import Entry, Placement
from gitork.errors import FileError
from gitork.files import replace_file
from gitork.skills.layout import EVALS, Skill

_HOME = f"{EVALS}/files"


class Attachments:
    """The files that the cases of one import start with, and where in the skill each will be."""

    def __init__(self, root: Path, skill: Skill, reach: Reach) -> None:
        self._root, self._skill, self._reach = root.resolve(), skill, reach
        self._sources: dict[str, Path] = {}  # by the path in the skill that each will get
        self._folders: dict[str, list[str]] = {}  # by their paths there, with their files'

    def inside(self, relative: str) -> Path:
        """Where one of the skill's files is. No symlink may lead a read or a write elsewhere."""
        file = self._root / self._skill.file(relative)
        if file.resolve() != file:
            raise FileError(self._skill.file(relative), None, "is reached through a symlink")
        return file

    def entry_for(self, entry: Entry, candidate: Candidate) -> object:
        """An entry of a case's `files` as it is to be written, once they are in the skill."""
        if isinstance(entry, Placement):
            written = entry.model_dump(by_alias=True, exclude_defaults=True)
            if entry.source and (path := self._find(entry.source, candidate)) != entry.source:
                written |= {"from": path, "to": entry.to or entry.source}
            return written
        path = self._find(entry, candidate)
        # A prompt names a folder as its source did, so the run gets it there.
        return {"from": path, "to": entry} if path != entry and path in self._folders else path

    def one_by_one(self, case: Case) -> Case:
        """The same case with its folders' files listed, which is another way to write it."""
        paths = (path for source in case.sources for path in self._folders.get(source, [source]))
        return case.model_copy(update={"files": tuple(paths)})

    def _find(self, path: str, candidate: Candidate) -> str:
        """The path in the skill of a file or a folder that a case names."""
        source = candidate.file
        folder = self._beside(path, source)
        if not folder.exists():
            folder = self.inside(path)
        if not folder.is_dir():
            return self._find_file(path, source)
        paths, homes = [], set()
        for file in folder.rglob("*"):
            is_folder = file.is_dir() and not file.is_symlink()
            if is_folder or self._reach.is_untracked_litter(folder, file):
                continue
            if self._reach.is_ignored(source, file):
                candidate.lose(f"the files in {path} that git ignores")
            else:
                below = f"/{file.relative_to(folder)}"
                paths.append(self._find_file(path + below, source))
                homes.add(paths[-1].removesuffix(below))
        if not paths:
            raise FileError(path, None, f"its folder {path} has no files")
        home = min(homes)
        if len(homes) > 1 or not self._can_hold_just(home, paths, folder):
            raise FileError(path, None, f"its folder would be mixed with {self._skill.file(home)}")
        self._folders[home] = sorted(paths)
        return home

    def _can_hold_just(self, home: str, paths: list[str], original: Path) -> bool:
        """A case gets all that is in a folder, so another folder of that name must be the same."""
        there = self.inside(home)
        if there == original.resolve():
            return True
        present = {
            f"{home}/{file.relative_to(there)}"
            for file in there.rglob("*")
            if file.is_file() and not self._reach.is_untracked_litter(there, file)
        }
        return all(
            others in (set(), set(paths)) for others in (present, set(self._folders.get(home, ())))
        )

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
        paths = {path for case in cases for path in self.one_by_one(case).sources}
        return sorted(paths & self._sources.keys())

    def copy(self, paths: Iterable[str]) -> None:
        for path in paths:
            replace_file(self.inside(path), self._sources[path].read_bytes())
