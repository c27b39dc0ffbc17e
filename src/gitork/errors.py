"""Failures that a user can mend. The CLI turns them into a message and an exit code."""

INCOMPLETE = 4  # the exit code when calls failed or a limit was reached
INTERRUPTED = 130


class OrkError(Exception):
    """A failure that the user can mend. It says what is wrong and, in `fix`, what mends it."""

    exit_code = 2

    def __init__(self, message: str, fix: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.fix = fix


class FileError(OrkError):
    """An error at a known place in a user's file."""

    def __init__(self, path: str, line: int | None, problem: str, fix: str | None = None) -> None:
        super().__init__(f"{path}:{line}: {problem}" if line else f"{path}: {problem}", fix)
        self.path = path
        self.line = line
        self.problem = problem


class NotFetched(OrkError):
    """A record or a version is missing from this clone, and a remote may have it."""

    def __init__(self, what: str, fix: str | None = None) -> None:
        fix = fix or "whoever made it runs `git ork sync`, and then you do"
        super().__init__(f"{what} is not in this clone", fix)


class CommitRefused(OrkError):
    """The user's hooks or settings did not let a commit be made."""


class Declined(OrkError):
    """The user answered no."""


class NotTried(OrkError):
    """A skill's turn came after the budget had run out, or a backend had been given up on."""

    exit_code = INCOMPLETE


class SealBroken(OrkError):
    """A sealed file is not as it was sealed."""

    exit_code = 3
