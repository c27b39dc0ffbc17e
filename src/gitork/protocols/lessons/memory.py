"""The agent's memory folder: scanning it, and editing one file in it."""

import difflib
import fcntl
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from gitork.errors import FileError, OrkError
from gitork.files import read_exact, replace_file
from gitork.protocols.lessons.lesson import Lesson, place_of, read_lesson
from gitork.protocols.lessons.location import memory_files, memory_folders_at
from gitork.reading.frontmatter_values import Frontmatter
from gitork.repo.git import Repo
from gitork.tally import Tally
from gitork.translation import tr


@dataclass(frozen=True)
class Scan:
    """Every file of the memory folders: the lessons, the other files, and the unreadable ones."""

    folders: Sequence[Path]
    scanned: int
    lessons: list[Lesson] = field(default_factory=list)
    out_of_scope: list[Path] = field(default_factory=list)
    unparsable: list[FileError] = field(default_factory=list)

    def name_of(self, path: Path) -> str:
        """A file's path from its folder, or its whole path if that would find another file."""
        name = path.relative_to(next(each for each in self.folders if each in path.parents))
        meant = next((each / name for each in self.folders if (each / name).exists()), path)
        return str(name if meant == path else path)

    @property
    def tally(self) -> Tally:
        parts = {
            "eligible": len(self.lessons),
            "out of scope": len(self.out_of_scope),
            "unparsable": len(self.unparsable),
        }
        return Tally(self.scanned, parts, total_label="scanned")


@dataclass(frozen=True)
class Edit:
    """A lesson before and after a change."""

    before: Lesson
    after: Lesson


def memory_folders(repo: Repo | None, chosen: Path | None = None) -> list[Path]:
    """The folder that the user chose, or else Claude Code's and those in the repository."""
    if chosen:
        return [chosen]
    root, common_dir = (repo.root, repo.common_dir) if repo else (Path.cwd(), Path.cwd())
    return list(map(Path, memory_folders_at(str(root), str(common_dir))))


def scan(*folders: Path) -> Scan:
    """Reads memory folders. Their lessons come most urgent first.

    A lesson that two folders have, in files of one name, is a copy, and the first one counts.
    """
    memories: dict[tuple[str, str], Lesson | FileError | Path] = {}
    for folder in map(str, folders):
        for file in memory_files([folder]):
            memory = _read(Path(file))
            name = memory.name if isinstance(memory, Lesson) else ""
            memories.setdefault((file.removeprefix(folder), name), memory)
    found = Scan(folders, len(memories))
    for memory in memories.values():
        if isinstance(memory, Lesson):
            found.lessons.append(memory)
        elif isinstance(memory, FileError):
            found.unparsable.append(memory)
        else:
            found.out_of_scope.append(memory)
    found.lessons.sort(key=lambda each: (not each.is_due, not each.critical, -each.count))
    return found


def _read(path: Path) -> Lesson | FileError | Path:
    """The lesson in a file, what is wrong with the file, or its path if it is another memory."""
    try:
        return read_lesson(Frontmatter(read_exact(path), str(path)), path) or path
    except FileError as error:
        return error


def find_memory(folders: Sequence[Path], wanted: str) -> Path:
    """The file that a user means: by path, by file name, or by the name in its frontmatter."""
    places = [folder / name for folder in folders for name in (wanted, f"{wanted}.md")]
    places.insert(0 if "/" in wanted else len(places), Path(wanted))
    if path := next(filter(Path.is_file, places), None):
        return path
    lessons = scan(*folders).lessons
    named = [lesson.path for lesson in lessons if lesson.name == wanted]
    if len(named) > 1:
        files = ", ".join(path.name for path in named)
        raise OrkError(
            tr(
                "{number} memories are named {name}: {files}",
                number=len(named),
                name=wanted,
                files=files,
            ),
            tr("give the file's name"),
        )
    if not named:
        near = difflib.get_close_matches(wanted, [lesson.path.name for lesson in lessons], 1)
        fix = (
            tr("did you mean {name}?", name=near[0])
            if near
            else tr("`git ork learn list` shows the lessons")
        )
        searched = ", ".join(map(str, folders))
        raise OrkError(
            tr("there is no memory {name} in {folders}", name=wanted, folders=searched), fix
        )
    return named[0]


def load(path: Path) -> Lesson:
    return _required(Frontmatter(read_exact(path), str(path)), path)


def edit(path: Path, changes: Callable[[Lesson], Mapping[str, str]], *, dry: bool = False) -> Edit:
    """Changes values in a lesson's frontmatter, while no other gitork command does."""
    # The folder is what is locked: the file gets replaced, and a lock file would be litter.
    folder = os.open(path.resolve().parent, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        matter = original = Frontmatter(read_exact(path), str(path))
        before = _required(matter, path)
        for key, value in changes(before).items():
            matter = matter.with_value(place_of(matter, key), value)
        after = _required(matter, path)
        if not dry and matter.text != original.text:
            replace_file(path, matter.text)
        return Edit(before, after)
    finally:
        os.close(folder)


def _required(matter: Frontmatter, path: Path) -> Lesson:
    if lesson := read_lesson(matter, path):
        return lesson
    fix = tr("if it is a lesson, give its frontmatter `type: feedback`")
    raise FileError(str(path), None, tr("only memories of type feedback are counted"), fix)
