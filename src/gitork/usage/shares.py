"""Which uses count for which skill. The store goes by name, and two skills may have one name."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from gitork.skills.layout import EVALS, PIN, Skill
from gitork.skills.recognition import source_rank
from gitork.usage.contents import content_on_disk
from gitork.usage.store import Store
from gitork.usage.versions import label_contents


class Share(NamedTuple):
    """One skill's part of what is stored under its name.

    One skill owns the name. It has the versions, the imported totals, and the uses of its copies
    and of folders that are gone, so that moving a skill loses nothing.
    """

    skill: Skill
    contents: list[int]
    namesakes: list[Skill]
    owns_name: bool

    @property
    def content_ids(self) -> str:
        """For `IN (...)` in a query."""
        return ", ".join(map(str, self.contents))

    @property
    def called(self) -> str:
        """What a command takes for this skill and no other."""
        if not self.namesakes:
            return self.skill.name
        path = self.skill.shown_path
        return path if "/" in path else f"./{path}"

    def covers(self, path: str) -> bool:
        """Whether what was recorded of its name at this path is about it."""
        if self.owns_name:
            return all(path != other.path for other in self.namesakes)
        return path == self.skill.path


def shares_of(store: Store, skills: Iterable[Skill]) -> dict[Skill, Share]:
    """The share of each. They must include all the skills here that have one of their names."""
    by_name: dict[str, list[Skill]] = {}
    for skill in dict.fromkeys(skills):
        by_name.setdefault(skill.name, []).append(skill)
    return {share.skill: share for group in by_name.values() for share in _divide(store, group)}


def _divide(store: Store, skills: list[Skill]) -> list[Share]:
    name = skills[0].name
    contents = [row[0] for row in store.rows("SELECT id FROM contents WHERE skill = ?", name)]
    if len(skills) == 1:
        return [Share(skills[0], contents, [], owns_name=True)]
    if contents:
        for skill in skills:
            content_on_disk(store, skill)  # so that a copy is known as one before both are used
        label_contents(store, [name])
    rows = store.rows("SELECT id, path, version, files FROM contents WHERE skill = ?", name)
    versioned = {path for _, path, version, _ in rows if version}

    def rank(skill: Skill) -> tuple[object, ...]:
        is_sealed, has_cases = (
            os.path.exists(store.checkout.file(skill.file(each))) for each in (PIN, EVALS)
        )
        return not is_sealed, skill.path not in versioned, source_rank(skill, has_cases=has_cases)

    owner = min(skills, key=rank)
    owners_files = {files for _, path, _, files in rows if path == owner.path}
    by_path: dict[str, list[int]] = {skill.path: [] for skill in skills}
    for content, path, version, files in rows:
        is_own = path in by_path and not version and files not in owners_files
        by_path[path if is_own else owner.path].append(content)
    return [
        Share(skill, by_path[skill.path], [s for s in skills if s != skill], skill == owner)
        for skill in skills
    ]
