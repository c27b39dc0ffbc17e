"""A skill and a task as plain messages, for models that have no files to read."""

import os
import posixpath

from gitork.backends.protocol import CallFailed, Export, Failure, File, Task
from gitork.backends.quoting import is_text, quoted, quoted_file, require_room_for, text_of
from gitork.reading.json import digest

_FILES_HEADING = "The files that come with these instructions:"


def skill_message(export: Export) -> str:
    """SKILL.md, then every other file, so that an edit to any text in the skill is graded."""
    require_room_for(export.files)
    main = entry_file(export)
    text = text_of(main)
    if text is None:
        raise CallFailed(Failure.NOT_LOADED, f"{export.entry} is not UTF-8 text")
    others = [
        quoted_file(file, posixpath.relpath(f"/{file.path}", f"/{export.folder}"))
        for file in sorted(export.files, key=lambda file: file.path)
        if file is not main
    ]
    return "\n\n".join([text, _FILES_HEADING, *others]) if others else text


def task_message(task: Task) -> str:
    require_room_for(task.files)
    for file in task.files:
        if not is_text(file):
            problem = f"{file.path} is not a UTF-8 text file, and this runner can send only text"
            raise CallFailed(Failure.BAD_REQUEST, problem)
    sections = [task.prompt, *(quoted_file(file, file.path) for file in task.files)]
    if task.repository:
        sections.append(quoted("git-repository", task.repository.summary))
    return "\n\n".join(sections)


def entry_file(export: Export) -> File:
    unvisited = {file.path: file for file in export.files}
    path = export.entry_path
    while file := unvisited.pop(path, None):
        if file.kind != "symlink":
            return file
        path = posixpath.normpath(posixpath.join(posixpath.dirname(path), os.fsdecode(file.data)))
    raise CallFailed(Failure.NOT_LOADED, f"the skill has no {export.entry}")


# Messages with every part, so that any change of wording expires the cache.
_SPECIMEN = (File("skill/SKILL.md", b"skill"), File("skill/file", b"text"))
FINGERPRINT = digest(
    [skill_message(Export("skill", "skill", _SPECIMEN)), task_message(Task("prompt", _SPECIMEN))]
)
