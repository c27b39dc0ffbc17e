"""Finding records that gitork does not read: in another folder, or under another kind of name."""

import posixpath
import re
from collections import defaultdict
from contextlib import suppress

from gitork.errors import FileError
from gitork.files import read_exact
from gitork.protocols.decisions.layout import (
    FOLDER_KEY,
    HOME,
    id_of,
    is_index,
    named_folders,
    record_folders,
)
from gitork.protocols.decisions.record import DecisionRecord
from gitork.repo.git import Repo
from gitork.repo.settings import SHARED_FILE
from gitork.text import shell_word

_NOT_THE_TEAMS = re.compile(
    r"(?i)(^|/)[._]*(tests?|testdata|fixtures?|examples?|samples?|templates?|skills|evals|vendor"
    r"|third[-_]party|node_modules)_*/"
)
_SAMPLE = 3  # files of a folder


def unread_folders(repo: Repo) -> list[str]:
    """The other folders that seem to hold decision records, the fullest first.

    A team that has named its folders has answered this.
    """
    if named_folders(repo):
        return []
    read, paths = record_folders(repo), defaultdict(list)
    for path in repo.fields("ls-files", "-z", "--", "*/*[0-9]*.md"):
        if id_of(path) and posixpath.dirname(path) not in read and not _NOT_THE_TEAMS.search(path):
            paths[posixpath.dirname(path)].append(path)
    found = [each for each in paths if any(_is_record(repo, p) for p in paths[each][-_SAMPLE:])]
    return sorted(found, key=lambda folder: -len(paths[folder]))


def unread_name(repo: Repo) -> str | None:
    """A file in a folder of records that reads as one, though its name has no number or date."""
    if named_folders(repo) == [HOME]:
        return None
    for folder in record_folders(repo):
        for file in sorted((repo.root / folder).glob("*.md")):
            path = f"{folder}/{file.name}"
            is_passed_over = is_index(path) or id_of(path) or "template" in file.name.lower()
            if not is_passed_over and _is_record(repo, path):
                return path
    return None


def _is_record(repo: Repo, path: str) -> bool:
    with suppress(FileError):
        return DecisionRecord(path, read_exact(repo.root / path)).reads_as_a_decision
    return False


def pointing_command(repo: Repo, folder: str) -> str:
    """The command that makes gitork read this folder."""
    file = shell_word(repo.as_typed(SHARED_FILE))
    return f"git config --file {file} --add {FOLDER_KEY} {shell_word(folder)}"
