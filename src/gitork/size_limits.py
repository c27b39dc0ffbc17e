"""Sizes far above real use. What is past one is refused before it can exhaust time or memory."""

from gitork.errors import FileError
from gitork.translation import tr

MEGABYTE = 2**20

TEXT_FILE_BYTES = 64 * MEGABYTE
CASE_BYTES = MEGABYTE
CASES = 50_000
CHECKS = 500_000  # of all a holdout's cases
HOLDOUT_LINES = 1_000_000  # blank ones too
FRONTMATTER_CHARACTERS = 100_000
NESTING = 100
YAML_NODES = 1_000_000  # with every alias written out
LOADED_BYTES = 128 * MEGABYTE  # of a skill with its context, or of the files that cases attach
LOADED_FILES = 20_000
MESSAGE_BYTES = 40 * MEGABYTE  # of the text files in one message: some ten million tokens
SHOWN_PATCH_BYTES = 2 * MEGABYTE  # on a page
REPLY_BYTES = 64 * MEGABYTE  # of all that a program prints or a server sends for one call
REPLY_CHARACTERS = 4_000_000


def require_size(size: int, ceiling: int, path: str, line: int | None = None) -> None:
    if size > ceiling:
        raise FileError(
            path,
            line,
            tr("is larger than the limit of {megabytes} MB", megabytes=ceiling // MEGABYTE),
        )


def too_deep(path: str, line: int | None) -> FileError:
    return FileError(
        path, line, tr("is nested more deeply than the limit of {levels} levels", levels=NESTING)
    )
