"""Keeping an agent's file tools away from holdouts."""

import os
from typing import Any

from gitork.skills.layout import EVALS, HOLDOUT, MOCKS, PIN, SEAL
from gitork.usage.checkout import peek

WRITING_TOOLS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
HELD_FILES = (HOLDOUT, MOCKS)

_EXCLUSIONS = f"!{os.path.basename(HOLDOUT)} !{os.path.basename(MOCKS)} !**/{EVALS}/files/**"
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
    if reason := reason_to_refuse(place, given, is_written=tool in WRITING_TOOLS):
        return denial(reason)
    if tool == "Grep" and os.path.isdir(place):
        # Refusing would stop every search of the repository, so the search is narrowed.
        globs = f"{arguments.get('glob') or ''} {_EXCLUSIONS}".strip()
        return {"updatedInput": {**arguments, "glob": globs}}
    return None


def reason_to_refuse(place: str, shown: str, *, is_written: bool) -> str | None:
    if is_held_out(place):
        return _UNSEEN.format(shown)
    return _NOT_BY_HAND.format(shown) if is_written and _is_one_of(place, SEAL, PIN) else None


def target(arguments: dict[str, Any]) -> str | None:
    return arguments.get("file_path") or arguments.get("notebook_path")


def is_held_out(place: str) -> bool:
    """Whether it is a holdout, or a file that the cases of a sealed one attach."""
    if _is_one_of(place, *HELD_FILES):
        return True
    folder = place = os.path.realpath(place)
    while folder != (folder := os.path.dirname(folder)):
        if os.path.relpath(place, folder) in attached_by(os.path.join(folder, SEAL)):
            return True
    return False


def attached_by(seal: str) -> set[str]:
    """The files that the cases of a seal attach, by their paths in the skill."""
    files = set(peek(seal, "files") or ())
    return files and files - {peek(seal, "rubric_file")}


def _is_one_of(place: str, *files: str) -> bool:
    endings = tuple(f"/{file}" for file in files)
    spellings = (os.path.abspath(place), os.path.realpath(place))
    return any(spelling.lower().endswith(endings) for spelling in spellings)


def denial(reason: str) -> dict[str, object]:
    return {"permissionDecision": "deny", "permissionDecisionReason": reason}
