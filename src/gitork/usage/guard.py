"""Keeping an agent's file tools away from holdouts."""

import os
from typing import Any

from gitork.skills.layout import EVALS, HOLDOUT, PIN, SEAL
from gitork.usage.checkout import peek

WRITING_TOOLS = ("Write", "Edit", "MultiEdit", "NotebookEdit")

_EXCLUSIONS = f"!{os.path.basename(HOLDOUT)} !**/{EVALS}/files/**"
_UNSEEN = (
    "{} belongs to a skill's holdout, which tests an edit only while whoever makes the edit has "
    "not seen it. Do not read or change it by any other means; the user edits it."
)
_NOT_BY_HAND = "{} is written only by `git ork seal`, `promote`, `release` and `rollback`."


def ruling(tool: str, arguments: dict[str, Any], cwd: str) -> dict[str, object] | None:
    """What to tell Claude Code about a call that is about to run, if anything."""
    if tool not in ("Read", "Grep", *WRITING_TOOLS):
        return None
    given = target(arguments) or arguments.get("path") or cwd
    place = os.path.join(cwd, os.path.expanduser(given))
    if is_held_out(place):
        return _denial(_UNSEEN.format(given))
    if tool in WRITING_TOOLS and _is_one_of(place, SEAL, PIN):
        return _denial(_NOT_BY_HAND.format(given))
    if tool == "Grep" and os.path.isdir(place):
        # Refusing would stop every search of the repository, so the search is narrowed.
        globs = f"{arguments.get('glob') or ''} {_EXCLUSIONS}".strip()
        return {"updatedInput": {**arguments, "glob": globs}}
    return None


def target(arguments: dict[str, Any]) -> str | None:
    return arguments.get("file_path") or arguments.get("notebook_path")


def is_held_out(place: str) -> bool:
    """Whether it is a holdout, or a file that the cases of a sealed one attach."""
    if _is_one_of(place, HOLDOUT):
        return True
    folder = place = os.path.realpath(place)
    while folder != (folder := os.path.dirname(folder)):
        seal, path = os.path.join(folder, SEAL), os.path.relpath(place, folder)
        if path in (peek(seal, "files") or ()) and path != peek(seal, "rubric_file"):
            return True
    return False


def _is_one_of(place: str, *files: str) -> bool:
    endings = tuple(f"/{file}" for file in files)
    spellings = (os.path.abspath(place), os.path.realpath(place))
    return any(spelling.lower().endswith(endings) for spelling in spellings)


def _denial(reason: str) -> dict[str, object]:
    return {"permissionDecision": "deny", "permissionDecisionReason": reason}
