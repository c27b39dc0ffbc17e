"""Where a lesson can go, and how strongly each place enforces it."""

import re
from enum import StrEnum
from pathlib import Path


class DestinationKind(StrEnum):
    """The kinds of place that a lesson can go to, weakest first."""

    MEMORY = "memory"
    RULE = "rule"
    PROCEDURE = "procedure"
    SKILL = "skill"
    HOOK = "hook"
    SCRIPT = "script"
    PERMISSION = "permission"

    def stronger(self) -> list["DestinationKind"]:
        return list(DestinationKind)[list(DestinationKind).index(self) + 1 :]


# The first that matches.
_BY_PATH = {
    DestinationKind.PERMISSION: r"(^|/)(settings(\.local)?\.json|codeowners)$|\.rules$",
    DestinationKind.SKILL: r"^skill/.+/v\d|(^|/)skill\.md$|(^|/)(skills|agents)/[^.]*(\.md)?$",
    DestinationKind.MEMORY: r"(^|/)memory/[^/]*\.md$",
    DestinationKind.PROCEDURE: r"(procedure|protocol|checklist|template|runbook|手順).*\.(md|txt)$",
    DestinationKind.RULE: r"\.(md|mdc|txt|rst)$",
    DestinationKind.HOOK: (
        r"(?<![a-z])((git)?hooks?|husky|tests?|spec|validat\w+|lint\w*|pre-commit)(?![a-z])"
    ),
    DestinationKind.SCRIPT: r"(^|/)(scripts?|bin|workflows)/|makefile$|\.(sh|py|js|mjs|ts|rb|ps1)$",
}

# What a file has before anyone writes in it: a first line for the shell, empty JSON, or a TODO.
_BLANK = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:#!.*)?"
    rb"(?:[\s{}\[\]]|\xe3\x80\x80|<!--(?s:.*?)-->|(?:(?:#|//) ?)?(?:TODO|TBD)(?::.*)?)*+"
)
_ENOUGH = 65536  # bytes


def has_content(path: Path) -> bool:
    """Whether the file, or any file in the folder, holds something."""
    if path.is_dir():
        return any(has_content(each) for each in path.rglob("*") if each.is_file())
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return not _BLANK.fullmatch(file.read(_ENOUGH))


def kind_of(destination: str) -> DestinationKind | None:
    if not destination:
        return None
    return next(
        (kind for kind, rule in _BY_PATH.items() if re.search(rule, destination, re.I)), None
    )
