"""Where a skill keeps things. Hooks import this, so it imports nothing slow."""

import posixpath
import re
import unicodedata
from typing import NamedTuple

ENTRY = "SKILL.md"
EVALS = "evals"
HOLDOUT = "evals/holdout.jsonl"
LOCK = "evals/holdout.lock.json"
PIN = "evals/champion.json"
RUBRIC = "evals/rubric.json"
SNAPSHOTS = "versions"  # where OrchestKit keeps copies of a skill
JOURNAL = "journal.json"  # in the repository's state folder
USAGE = "usage.db"  # there too

# Inside a skill, a SKILL.md below one of these is a sample and not a skill of its own.
_SAMPLE_FOLDERS = frozenset({EVALS, "assets", "examples", "fixtures", "references", "templates"})
_UNFIT_FOR_A_REF = r"(?:[\s\x00-\x1f\x7f~^:?*\[\\/\ud800-\udfff]|@\{|\.\.)+|\.(?=lock$)"


class Skill(NamedTuple):
    name: str
    path: str  # its folder in the repository; "" for the root

    def file(self, relative: str) -> str:
        """The repository path of one of its files. A leading slash means the repository's root."""
        return posixpath.normpath(posixpath.join("/", self.path, relative)).lstrip("/")

    def holds(self, path: str) -> bool:
        return not self.path or path == self.path or path.startswith(f"{self.path}/")

    @property
    def shown_path(self) -> str:
        return self.path or "."


def name_from(folder_name: str) -> str:
    """The nearest name that is legal in a tag and cannot be taken for an option."""
    name = re.sub(_UNFIT_FOR_A_REF, "-", unicodedata.normalize("NFC", folder_name))
    return name.lstrip(".-").rstrip(".-") or "skill"


def folder_of(path: str, relative: str) -> str | None:
    """The folder in which `path` is the file `relative`, if there is one."""
    if path == relative or path.endswith(f"/{relative}"):
        return path.removesuffix(relative).rstrip("/")
    return None


def is_sample(folder_within_skill: str) -> bool:
    return not _SAMPLE_FOLDERS.isdisjoint(folder_within_skill.split("/"))
