"""The agent's memory folder: finding it, scanning it, and editing one file in it."""

import difflib
import fcntl
import json
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from gitork.documents import Frontmatter
from gitork.errors import FileError, OrkError
from gitork.protocols.files import read_exact, read_text, replace_file
from gitork.protocols.learnings.lesson import Lesson, place_of, read_lesson
from gitork.repo.git import Repo
from gitork.tally import Tally

INDEX = "MEMORY.md"
_LONGEST_SLUG = 200


@dataclass(frozen=True)
class Scan:
    folder: Path
    scanned: int
    lessons: list[Lesson] = field(default_factory=list)
    out_of_scope: list[Path] = field(default_factory=list)
    unparsable: list[FileError] = field(default_factory=list)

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
    before: Lesson
    after: Lesson


def claude_memory_folder(repo: Repo | None) -> Path:
    """Where Claude Code keeps this project's memory. Linked work trees share the main one's."""
    home = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    project = Path.cwd()
    if repo:
        project = repo.common_dir.parent if repo.common_dir.name == ".git" else repo.root
    # Not the tracked settings.json: a clone must not choose where gitork writes.
    for settings in (project / ".claude/settings.local.json", home / "settings.json"):
        if settings.is_file() and (chosen := _chosen_folder(settings)):
            return Path(chosen).expanduser()
    # Claude Code replaces each UTF-16 unit, so an emoji makes two dashes.
    slug = re.sub(r"[^A-Za-z0-9]", lambda c: "--" if c[0] > "\uffff" else "-", str(project))
    if len(slug) > _LONGEST_SLUG:  # it cuts these short, and adds a hash
        found = list((home / "projects").glob(f"{slug[:_LONGEST_SLUG]}-*"))
        if len(found) != 1:
            raise OrkError("cannot tell which memory folder is this project's", "pass --memory-dir")
        slug = found[0].name
    return home / "projects" / slug / "memory"


def _chosen_folder(settings: Path) -> str | None:
    text = read_text(settings)
    if "autoMemoryDirectory" not in text:
        return None
    try:  # not through `formats`, which loads pydantic: an agent's hook comes this way
        values = json.loads(text)
    except json.JSONDecodeError as error:
        raise FileError(str(settings), error.lineno, "this is not JSON") from None
    chosen = values.get("autoMemoryDirectory") if isinstance(values, dict) else None
    return chosen if isinstance(chosen, str) else None


def scan(folder: Path) -> Scan:
    """Lessons come most urgent first. A folder that does not exist yet holds none."""
    paths: list[Path] = []
    if folder.exists():
        for parent, folders, names in os.walk(folder, onerror=_refuse):
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            paths += [Path(parent, name) for name in sorted(names) if _is_memory(name)]
    found = Scan(folder, len(paths))
    for path in paths:
        try:
            lesson = read_lesson(Frontmatter(read_exact(path), str(path)), path)
        except FileError as fault:
            found.unparsable.append(fault)
        else:
            found.lessons.append(lesson) if lesson else found.out_of_scope.append(path)
    found.lessons.sort(key=lambda each: (not each.is_due, not each.critical, -each.count))
    return found


def _refuse(error: OSError) -> None:
    raise error


def _is_memory(name: str) -> bool:
    return name.lower().endswith(".md") and name != INDEX and not name.startswith(".")


def find_memory(folder: Path, wanted: str) -> Path:
    """By path, by file name in the folder, or by the name in its frontmatter."""
    places = [folder / wanted, folder / f"{wanted}.md"]
    places.insert(0 if "/" in wanted else len(places), Path(wanted))
    if path := next(filter(Path.is_file, places), None):
        return path
    lessons = scan(folder).lessons
    named = [lesson.path for lesson in lessons if lesson.name == wanted]
    if len(named) > 1:
        files = ", ".join(path.name for path in named)
        raise OrkError(f"{len(named)} memories are named {wanted}: {files}", "give the file's name")
    if not named:
        near = difflib.get_close_matches(wanted, [lesson.path.name for lesson in lessons], 1)
        fix = f"did you mean {near[0]}?" if near else "`git ork learn list` shows the lessons"
        raise OrkError(f"there is no memory {wanted} in {folder}", fix)
    return named[0]


def load(path: Path) -> Lesson:
    return _required(Frontmatter(read_exact(path), str(path)), path)


def edit(path: Path, changes: Callable[[Lesson], Mapping[str, str]], *, dry: bool = False) -> Edit:
    """Reads, changes and writes while no other gitork command does."""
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
    fix = "if it is a lesson, give its frontmatter `type: feedback`"
    raise FileError(str(path), None, "only memories of type feedback are counted", fix)
