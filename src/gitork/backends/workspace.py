"""What a run did to its working folder."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from gitork.backends.disarming import disarmed
from gitork.backends.protocol import CallFailed, Failure, File, Reply, Submission, Task
from gitork.reading.json import digest

SIZE_LIMIT = 16 * 2**20
_NOT_KEPT = (".venv", "__pycache__", "node_modules")  # installed or built, and often huge

FINGERPRINT = digest([SIZE_LIMIT, _NOT_KEPT])


def with_changes(reply: Reply, task: Task, folder: Path) -> Reply:
    given = {file.path: file for file in task.workspace}
    written, size = [], 0
    try:
        if folder.is_symlink():
            raise OSError("its folder has become a symlink")
        for place in _places(folder):
            path = place.relative_to(folder).as_posix()
            before = given.pop(path, None)
            size += place.lstat().st_size - (len(before.data) if before else 0)
            if size > SIZE_LIMIT:
                problem = f"the run wrote more than {SIZE_LIMIT // 2**20} MiB of files"
                raise CallFailed(Failure.TRUNCATED, problem, spend=reply.spend)
            path.encode()  # a name that is not text could not be cached
            if (file := _read(place, path)) != before:
                written.append(file)
    except (OSError, UnicodeEncodeError) as error:
        problem = f"cannot read the files that the run left: {error}"
        raise CallFailed(Failure.UNREADABLE, problem, spend=reply.spend) from None
    deleted = sorted(path for path in given if not os.path.lexists(folder / path) or _kept(path))
    written.sort(key=lambda file: file.path)
    return replace(reply, written=tuple(written), deleted=tuple(deleted))


def files_left(task: Task, run: Reply | Submission) -> list[File]:
    """The workspace exactly as the run left it. A judge's has no `.git`."""
    given = task.files if isinstance(run, Submission) else task.workspace
    files, deleted = {file.path: file for file in (*given, *run.written)}, set(run.deleted)
    return [file for path, file in files.items() if path not in deleted]


def files_after(task: Task, run: Reply | Submission) -> list[File]:
    """For a copy of the workspace in which a program will run."""
    return disarmed(files_left(task, run))


def is_gits_own(path: str) -> bool:
    return ".git" in path.split("/")


def files_in(folder: Path) -> list[File]:
    return [_read(place, place.relative_to(folder).as_posix()) for place in _places(folder)]


def _kept(path: str) -> bool:
    return not any(part in _NOT_KEPT for part in path.split("/"))


def _places(root: Path) -> Iterator[Path]:
    """Plain files, and the symlinks that would lead to the same place in a copy of the folder."""
    pending = [root]
    while pending:
        for place in pending.pop().iterdir():
            if not _kept(place.name):
                continue
            if place.is_symlink():
                inside = Path(os.path.realpath(place)).is_relative_to(root)
                if inside and not place.readlink().is_absolute():
                    yield place
            elif place.is_dir():
                pending.append(place)
            elif place.is_file():
                yield place


def _read(place: Path, path: str) -> File:
    if place.is_symlink():
        return File(path, os.fsencode(place.readlink()), "symlink")
    return File(path, place.read_bytes(), "executable" if place.stat().st_mode & 0o100 else "plain")
