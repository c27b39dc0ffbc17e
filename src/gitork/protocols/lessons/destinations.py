"""Where a lesson can go, and how strongly each place enforces it."""

import re
from enum import StrEnum


class Kind(StrEnum):
    """Weakest first."""

    MEMORY = "memory"
    RULE = "rule"
    PROCEDURE = "procedure"
    SKILL = "skill"
    HOOK = "hook"
    SCRIPT = "script"
    PERMISSION = "permission"

    def stronger(self) -> list["Kind"]:
        return list(Kind)[list(Kind).index(self) + 1 :]


# The first that matches.
_BY_PATH = {
    Kind.PERMISSION: r"(^|/)(settings(\.local)?\.json|codeowners)$|\.rules$",
    Kind.SKILL: r"^skill/.+/v\d|(^|/)skill\.md$|(^|/)(skills|agents)/[^.]*(\.md)?$",
    Kind.MEMORY: r"(^|/)memory/[^/]*\.md$",
    Kind.PROCEDURE: r"(procedure|protocol|checklist|template|runbook|手順).*\.(md|txt)$",
    Kind.RULE: r"\.(md|mdc|txt|rst)$",
    Kind.HOOK: r"(?<![a-z])((git)?hooks?|husky|tests?|spec|validat\w+|lint\w*|pre-commit)(?![a-z])",
    Kind.SCRIPT: r"(^|/)(scripts?|bin|workflows)/|makefile$|\.(sh|py|js|mjs|ts|rb|ps1)$",
}


def kind_of(destination: str) -> Kind | None:
    if not destination:
        return None
    return next(
        (kind for kind, rule in _BY_PATH.items() if re.search(rule, destination, re.I)), None
    )
