"""Where Claude Code keeps a project's memory. An agent's hook asks, and cannot afford pathlib."""
# ruff: noqa: PTH110, PTH111, PTH112, PTH113, PTH118, PTH119, PTH120, PTH123, PTH208

import json
import os
import re

from gitork.errors import FileError, OrkError

INDEX = "MEMORY.md"

_SETTING = "autoMemoryDirectory"
_LONGEST_SLUG = 200


def memory_folder_at(root: str, common_dir: str) -> str:
    """The project's memory folder. Linked work trees share the main one's."""
    home = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
    project = os.path.dirname(common_dir) if os.path.basename(common_dir) == ".git" else root
    # Not the tracked settings.json: a clone must not choose where gitork writes.
    for settings in (f"{project}/.claude/settings.local.json", f"{home}/settings.json"):
        if os.path.isfile(settings) and (chosen := _chosen_folder(settings)):
            return os.path.expanduser(chosen)
    # Claude Code replaces each UTF-16 unit, so an emoji makes two dashes.
    slug = re.sub(r"[^A-Za-z0-9]", lambda c: "--" if c[0] > "\uffff" else "-", project)
    if len(slug) > _LONGEST_SLUG:
        slug = _shortened(slug, f"{home}/projects")
    return f"{home}/projects/{slug}/memory"


def memory_files(folder: str) -> list[str]:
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
        raise OrkError("cannot tell which memory folder is this project's", f"set {_SETTING}")
    return found[0] if found else start


def _chosen_folder(settings: str) -> str | None:
    with open(settings, encoding="utf-8-sig", errors="replace") as file:
        text = file.read()
    if _SETTING not in text:
        return None
    try:
        values = json.loads(text)
    except json.JSONDecodeError as error:
        raise FileError(settings, error.lineno, "this is not JSON") from None
    chosen = values.get(_SETTING) if isinstance(values, dict) else None
    return chosen if isinstance(chosen, str) else None
