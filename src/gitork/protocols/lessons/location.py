"""Where a project's memory is kept. An agent's hook asks, and cannot afford pathlib."""
# ruff: noqa: PTH110, PTH111, PTH112, PTH113, PTH118, PTH119, PTH120, PTH123, PTH208

import json
import os
import re
from contextlib import suppress

from gitork.errors import FileError, OrkError
from gitork.translation import tr

INDEX = "MEMORY.md"

_SETTING = "autoMemoryDirectory"
_NAMES = ("memory", ".memory", "memories")
_LONGEST_SLUG = 200


def memory_folders_at(root: str, common_dir: str) -> list[str]:
    """Claude Code's folder for the project, then those that the repository itself keeps."""
    folders = [memory_folder_at(root, common_dir)]
    for folder in _in_repository(root):
        if os.path.realpath(folder) not in map(os.path.realpath, folders):
            folders.append(folder)
    return folders


def _in_repository(root: str) -> list[str]:
    """Folders named `memory` at the top or one level down, and one that the team's settings name.

    A clone must not choose where gitork writes, so none may lead out of the work tree.
    """
    with os.scandir(root) as entries:
        tops = sorted(each.path for each in entries if each.is_dir() and each.name != ".git")
    places = [f"{root}/{name}" for name in _NAMES] + [f"{top}/memory" for top in tops]
    shared = f"{root}/.claude/settings.json"
    with suppress(FileError):  # it is Claude Code's to complain of
        if os.path.isfile(shared) and (chosen := _chosen_folder(shared)):
            places.insert(0, os.path.normpath(os.path.join(root, os.path.expanduser(chosen))))
    inside = os.path.join(os.path.realpath(root), "")
    return [
        place
        for place in places
        if os.path.isdir(place) and os.path.realpath(place).startswith(inside) and _is_used(place)
    ]


def _is_used(folder: str) -> bool:
    """Whether it holds memories. A package of source code may be named `memory` too."""
    with suppress(OSError):
        names = os.listdir(folder)
        if INDEX in names:
            return True
        for name in filter(_is_memory, names):
            with suppress(OSError), open(f"{folder}/{name}", "rb") as file:
                if re.search(rb"(?im)^\s*type: *[\"']?feedback", file.read(2048)):
                    return True
    return False


def memory_folder_at(root: str, common_dir: str) -> str:
    """Claude Code's memory folder. Linked work trees share the main one's."""
    home = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
    project = os.path.dirname(common_dir) if os.path.basename(common_dir) == ".git" else root
    # Not the tracked settings.json: a clone must not choose where gitork writes.
    for settings in (f"{project}/.claude/settings.local.json", f"{home}/settings.json"):
        if os.path.isfile(settings) and (chosen := _chosen_folder(settings)):
            return os.path.join(project, os.path.expanduser(chosen))
    # Claude Code replaces each UTF-16 unit, so an emoji makes two dashes.
    slug = re.sub(r"[^A-Za-z0-9]", lambda c: "--" if c[0] > "\uffff" else "-", project)
    if len(slug) > _LONGEST_SLUG:
        slug = _shortened(slug, f"{home}/projects")
    return f"{home}/projects/{slug}/memory"


def memory_files(folders: list[str]) -> list[str]:
    return list(dict.fromkeys(path for folder in folders for path in _files_in(folder)))


def _files_in(folder: str) -> list[str]:
    """The files of a memory folder, in a fixed order. One that does not exist holds none."""
    files: list[str] = []
    if os.path.exists(folder):
        for parent, folders, names in os.walk(folder, onerror=_refuse):
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            start = os.path.join(parent, "")
            files += [start + name for name in sorted(names) if _is_memory(name)]
    return files


def _refuse(error: OSError) -> None:
    raise error


def _is_memory(name: str) -> bool:
    return name.lower().endswith(".md") and name != INDEX and not name.startswith(".")


def _shortened(slug: str, projects: str) -> str:
    """The folder of a project with a long name, which Claude Code cuts and ends with a hash."""
    start = f"{slug[:_LONGEST_SLUG]}-"
    names = os.listdir(projects) if os.path.isdir(projects) else []
    found = [name for name in names if name.startswith(start)]
    if len(found) > 1:
        raise OrkError(
            tr("cannot tell which memory folder is this project's"),
            tr("set {setting}", setting=_SETTING),
        )
    return found[0] if found else start


def _chosen_folder(settings: str) -> str | None:
    with open(settings, encoding="utf-8-sig", errors="replace") as file:
        text = file.read()
    if _SETTING not in text:
        return None
    try:
        values = json.loads(text)
    except json.JSONDecodeError as error:
        raise FileError(settings, error.lineno, tr("this is not JSON")) from None
    chosen = values.get(_SETTING) if isinstance(values, dict) else None
    return chosen if isinstance(chosen, str) else None
