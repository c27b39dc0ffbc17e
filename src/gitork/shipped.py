"""Files that ship with the package."""

from pathlib import Path


def shipped(path: str) -> Path:
    """Where a file that ships with gitork is.

    A wheel has them inside the package, and a checkout has them at its top.
    """
    package = Path(__file__).parent
    return package / path if (package / path).exists() else package.parents[1] / path
