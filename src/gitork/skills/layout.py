"""Where a skill keeps things. Hooks import this, so it imports nothing slow."""

import posixpath
import re
import unicodedata
from typing import Literal, NamedTuple

ENTRY = "SKILL.md"
EVALS = "evals"
HOLDOUT = "evals/holdout.jsonl"
MOCKS = "evals/holdout.mocks.json"  # the mock tools that all its cases have
SEAL = "evals/holdout.lock.json"
PIN = "evals/champion.json"
PIN_PATHSPEC = f":(glob)**/{PIN}"
PRACTICE = "evals/evals.json"
RUBRIC = "evals/rubric.json"
SNAPSHOTS = "versions"  # where OrchestKit keeps copies of a skill
HOMES = ".ork"  # a single file keeps its evals/ in the folder <HOMES>/<its path>
INSTRUCTIONS = ("CLAUDE.md", "AGENTS.md")
JOURNAL = "journal.json"  # in the repository's state folder
USAGE = "usage.db"  # there too

# Inside a skill, a SKILL.md below one of these is a sample and not a skill of its own.
_SAMPLE_FOLDERS = frozenset({EVALS, "assets", "examples", "fixtures", "references", "templates"})
_UNFIT_FOR_A_REF = r"(?:[\s\x00-\x1f\x7f~^:?*\[\\/\ud800-\udfff]|@\{|\.\.)+|\.(?=lock$)"


class Skill(NamedTuple):
    """A skill's name and its place in the repository."""

    name: str
    path: str  # its folder in the repository; "" for the root

    @property
    def single_file(self) -> str | None:
        """The Markdown file that is its whole content. Its folder then holds only evals/."""
        is_home = self.path.startswith(f"{HOMES}/") and self.path.lower().endswith(".md")
        return self.path.removeprefix(f"{HOMES}/") if is_home else None

    @property
    def kind(self) -> Literal["skill", "subagent", "command", "instructions"]:
        if not self.single_file:
            return "skill"
        *folders, name = self.single_file.split("/")
        nearest = next((each for each in folders[::-1] if each in ("agents", "commands")), None)
        if name in INSTRUCTIONS or not nearest:
            return "instructions"
        return "subagent" if nearest == "agents" else "command"

    @property
    def places(self) -> list[str]:
        """The paths at or under which everything of its own lies."""
        return [self.path, self.single_file] if self.single_file else [self.path]

    def file(self, relative: str) -> str:
        """The repository path of one of its files. A leading slash means the repository's root."""
        if relative == ENTRY and self.single_file:
            return self.single_file
        return posixpath.normpath(posixpath.join("/", self.path, relative)).lstrip("/")

    def holds(self, path: str) -> bool:
        return not self.path or path in self.places or path.startswith(f"{self.path}/")

    @property
    def shown_path(self) -> str:
        return self.single_file or self.path or "."


def name_from(folder_name: str) -> str:
    """The nearest name that is legal in a tag and cannot be taken for an option."""
    name = unicodedata.normalize("NFC", folder_name)
    if not name.replace("-", "").isalnum():  # spares hooks compiling the pattern
        name = re.sub(_UNFIT_FOR_A_REF, "-", name)
    return name.lstrip(".-").rstrip(".-") or "skill"


def skill_in_file(path: str) -> Skill:
    """The skill that one Markdown file is.

    It is named by the file, and by its folder too if many files have that name.
    """
    *folders, name = path.split("/")
    prefix = f"{folders[-1]}-" if folders and name in INSTRUCTIONS else ""
    return Skill(name_from(prefix + posixpath.splitext(name)[0]), f"{HOMES}/{path}")


def folder_of(path: str, relative: str) -> str | None:
    """The folder in which `path` is the file `relative`, if there is one."""
    if path == relative or path.endswith(f"/{relative}"):
        return path.removesuffix(relative).rstrip("/")
    return None


def is_sample(folder_within_skill: str) -> bool:
    return not _SAMPLE_FOLDERS.isdisjoint(folder_within_skill.split("/"))
