"""Version numbers, and the refs that keep versions."""

import re
from typing import Literal

from gitork.errors import OrkError
from gitork.ledger.read import Ledger
from gitork.ledger.records import SHORT_ID_LENGTH, Record
from gitork.repo.git import Repo
from gitork.repo.objects import Tree
from gitork.repo.refs import list_refs, resolve
from gitork.skills.content import declared_version

TAGS = "refs/tags/skill"
KEPT_VERSIONS = "refs/ork/versions"

Bump = Literal["major", "minor", "patch"]
Number = tuple[int, int, int]

_NUMBER = re.compile(r"v?([0-9]+)(?:\.([0-9]+))?(?:\.([0-9]+))?(?:[-+].*)?")


def parse_number(text: str) -> Number | None:
    match = _NUMBER.fullmatch(text.strip())
    return (int(match[1]), int(match[2] or 0), int(match[3] or 0)) if match else None


def tag_name(record: Record, *, yielded: bool = False) -> str:
    """When two clones mint one number, the one that yields adds its record to the tag."""
    suffix = f"+{record.version_id[:SHORT_ID_LENGTH]}" if yielded else ""
    return f"skill/{record.skill}/v{record.version}{suffix}"


def kept_ref(record: Record) -> str:
    return f"{KEPT_VERSIONS}/{record.version_id}"


def version_content(repo: Repo, record: Record) -> Tree:
    if not (record.content and resolve(repo, record.content)):
        raise OrkError(
            f"{record.skill} v{record.version} is not in this clone", "run `git ork sync`"
        )
    return repo.objects.tree(record.content)


class Versions:
    """One skill's versions, from every branch."""

    def __init__(self, ledger: Ledger, name: str) -> None:
        self._ledger = ledger
        self._name = name
        self._tags = list_refs(ledger.repo, f"{TAGS}/{name}/")
        self.minted = [record for record in ledger.records(name) if record.mints]

    def label(self, record: Record) -> str:
        yielded = f"refs/tags/{tag_name(record, yielded=True)}" in self._tags
        return tag_name(record, yielded=yielded).rpartition("/v")[2]

    def commit(self, record: Record) -> str:
        repo = self._ledger.repo
        tag = f"{TAGS}/{self._name}/v{self.label(record)}"
        for ref in (kept_ref(record), tag):
            commit = resolve(repo, f"{ref}^{{commit}}")
            minted_at = self._ledger[record.version_id].path
            if commit and repo.objects.tree(commit).subtree(minted_at).id == record.content:
                return commit
        raise OrkError(f"{self._name} v{record.version} is not in this clone", "run `git ork sync`")

    def find(self, wanted: str) -> Record | None:
        """By label or by tag: 1.2.0, v1.2.0 or skill/name/v1.2.0."""
        label = wanted.removeprefix("refs/tags/").removeprefix(f"skill/{self._name}/")
        matches = [each for each in self.minted if self.label(each) == label.removeprefix("v")]
        if len(matches) > 1:
            raise OrkError(f"two versions of {self._name} are {wanted}", "run `git ork sync`")
        return next(iter(matches), None)

    def holding(self, content: Tree) -> Record | None:
        return next((record for record in self.minted if record.content == content.id), None)

    def next_number(self, content: Tree, bump: Bump) -> str:
        taken = [tag.rpartition("/")[2] for tag in self._tags]
        taken += [record.version or "" for record in self.minted]
        numbers = list(filter(None, map(parse_number, taken)))
        if not numbers:
            return "{}.{}.{}".format(*parse_number(declared_version(content) or "") or (1, 0, 0))
        major, minor, patch = max(numbers)
        if bump == "major":
            return f"{major + 1}.0.0"
        return f"{major}.{minor + 1}.0" if bump == "minor" else f"{major}.{minor}.{patch + 1}"
