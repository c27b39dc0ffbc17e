"""The files that a source points to."""

from pathlib import Path

from gitork.errors import FileError
from gitork.files import read_text


def beside(source: Path, relative: str) -> Path:
    """A stranger's file must not pull what lies elsewhere on this disk into the repository."""
    file = source.parent / relative
    if "\0" in relative or not file.resolve().is_relative_to(source.parent.resolve()):
        raise FileError(relative, None, f"lies outside the folder of {source.name}")
    return file


def read_beside(source: Path, relative: str) -> str:
    return read_text(beside(source, relative))
