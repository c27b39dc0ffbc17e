"""What a check found."""

from typing import NamedTuple

from gitork.errors import FileError, OrkError, SealBroken
from gitork.translation import Language, chosen_language


class Finding(NamedTuple):
    """One thing that a check found wrong, where it is, and what mends it."""

    check: str  # "seal" is the one that exits 3
    message: str
    fix: str | None = None
    skill: str | None = None
    path: str | None = None
    line: int | None = None

    @property
    def language(self) -> Language:
        """The language that `verify` words it in."""
        return chosen_language() if self.check == "decision" else "en"

    @classmethod
    def of(cls, check: str, error: OrkError, skill: str | None = None) -> "Finding":
        if isinstance(error, FileError):
            return cls(check, error.message, error.fix, skill, error.path, error.line)
        return cls(check, error.message, error.fix, skill)


def exit_code(findings: list[Finding]) -> int:
    if any(finding.check == "seal" for finding in findings):
        return SealBroken.exit_code
    return 1 if findings else 0
