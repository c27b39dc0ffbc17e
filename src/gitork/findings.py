"""What a check found."""

from typing import NamedTuple

from gitork.errors import FileError, OrkError, SealBroken


class Finding(NamedTuple):
    """One thing that a check found wrong, where it is, and what mends it."""

    check: str  # "seal" is the one that exits 3
    message: str
    fix: str | None = None
    skill: str | None = None
    path: str | None = None
    line: int | None = None

    @classmethod
    def of(cls, check: str, error: OrkError, skill: str | None = None) -> "Finding":
        if isinstance(error, FileError):
            return cls(check, error.message, error.fix, skill, error.path, error.line)
        return cls(check, error.message, error.fix, skill)


def exit_code(findings: list[Finding]) -> int:
    if any(finding.check == "seal" for finding in findings):
        return SealBroken.exit_code
    return 1 if findings else 0
