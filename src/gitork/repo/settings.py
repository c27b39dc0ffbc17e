"""Settings: the user's from git config, the team's from the tracked `.orkconfig`."""

import re
from collections import defaultdict
from typing import TYPE_CHECKING

from gitork.errors import FileError, OrkError
from gitork.repo.git import GitError, Repo
from gitork.text import decode, one_line

if TYPE_CHECKING:
    from gitork.repo.objects import Tree

SHARED_FILE = ".orkconfig"
# Holds the folder of git-ork. Hook folders can be shared, so hooks act only where it is set.
ENABLING_KEY = "ork.hookPath"

# As git reads them: a whole number is true unless it is 0.
_FALSE = re.compile(r"|false|no|off|[-+]?(0x)?0+[kmg]?")
_TRUE = re.compile(r"true|yes|on|[-+]?([0-9]+|0x[0-9a-f]+)[kmg]?")


class Settings:
    """The values of git settings. Keys are written in lower case, as git lists them."""

    def __init__(self, listing: list[str]) -> None:
        self._values: dict[str, list[str]] = defaultdict(list)
        for item in listing:
            key, has_value, value = item.partition("\n")
            self._values[key].append(value if has_value else "true")

    def all(self, key: str) -> list[str]:
        return self._values.get(key, [])

    def get(self, key: str) -> str | None:
        return next(reversed(self.all(key)), None)

    def enabled(self, key: str) -> bool:
        """Takes the key as the manual spells it, since an error names it."""
        written = self.get(key.lower()) or ""
        if _FALSE.fullmatch(word := written.strip().lower()):
            return False
        if _TRUE.fullmatch(word):
            return True
        raise OrkError(f'{key} is "{one_line(written)}"', "set it to true or false")

    def under(self, *prefixes: str) -> dict[str, str]:
        return {key: values[-1] for key, values in self._values.items() if key.startswith(prefixes)}


def user_settings(repo: Repo) -> Settings:
    """The user's git config: the only place that may choose a program or an endpoint."""
    return Settings(_user_listing(repo))


def shared_settings(repo: Repo) -> Settings:
    """The team's settings, then the user's own. Only for keys that are safe from a stranger."""
    path = repo.root / SHARED_FILE
    listing = []
    if path.is_file():
        decode(path.read_bytes(), SHARED_FILE)  # git would blame a line, or misread it
        try:
            listing = repo.fields("config", "--no-includes", "--file", SHARED_FILE, "--list", "-z")
        except GitError as error:
            raise FileError(SHARED_FILE, None, error.complaint) from None
    return Settings(listing + _user_listing(repo))


def committed_settings(repo: Repo, tree: "Tree") -> Settings:
    """The team's settings alone, as that tree has them."""
    if not (entry := tree.entry(SHARED_FILE)) or not entry.is_file:
        return Settings([])
    # git skips a byte order mark in a file, but not with --blob.
    data = tree.read(SHARED_FILE) or b""
    listing = repo.fields("config", "--no-includes", "--file", "-", "--list", "-z", stdin=data)
    return Settings(listing)


def _user_listing(repo: Repo) -> list[str]:
    return repo.kept_text("config", "--list", "-z").split("\0")[:-1]
