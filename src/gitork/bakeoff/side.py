"""The conditions that the sides of a bake-off share."""

from dataclasses import dataclass

from gitork.backends.protocol import Export
from gitork.bakeoff.cache import CallCache
from gitork.bakeoff.export import export
from gitork.reading.json import digest
from gitork.repo.git import Repo
from gitork.repo.objects import Tree
from gitork.skills.content import masked
from gitork.skills.layout import Skill


@dataclass(frozen=True, eq=False)
class Side:
    title: str
    export: Export
    cache: CallCache  # of this content, context and seal alone


@dataclass(frozen=True)
class Conditions:
    repo: Repo
    skill: Skill
    context: Tree
    scope: str  # calls are reused only within it; for a holdout, its seal

    def side(self, title: str, content: Tree) -> Side:
        exported = export(self.repo, self.skill, content, self.context)
        return Side(title, exported, self.cache(content))

    def cache(self, content: Tree) -> CallCache:
        key = digest([self.scope, *self.skill, self.context.id, masked(content).id])
        return CallCache(self.repo, key)
