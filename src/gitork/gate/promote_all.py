"""Which skills `promote --all` takes."""

from typing import NamedTuple

from gitork.repo.git import Repo
from gitork.skills.discovery import Catalog
from gitork.skills.layout import Skill


class Shard(NamedTuple):
    number: int  # from 1
    of: int


def sealed_skills(repo: Repo, shard: Shard) -> list[Skill]:
    """Dealt out by name among all sealed skills, so a shard is the same however many are done."""
    catalog = Catalog(repo)
    return sorted(filter(catalog.is_sealed, catalog.skills))[shard.number - 1 :: shard.of]
