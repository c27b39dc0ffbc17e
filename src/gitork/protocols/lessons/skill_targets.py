"""Which destinations are skills, or versions of skills."""

from functools import cached_property

from gitork.ledger.read import Ledger
from gitork.ledger.records import Record, Verdict
from gitork.repo.git import Repo
from gitork.skills.discovery import Catalog
from gitork.skills.layout import ENTRY, Skill, name_from
from gitork.skills.versions import Versions


class SkillTargets:
    """Looks destinations up among the skills of a repository, if there is one."""

    def __init__(self, repo: Repo | None) -> None:
        self._repo = repo

    def entry_of(self, name: str) -> str | None:
        """The SKILL.md of the skill that has this name."""
        if "/" in name or not (self._catalog and self._catalog.answering_to(name_from(name))):
            return None
        return self._catalog.find(name).file(ENTRY)

    def name_of(self, target: str) -> str | None:
        if record := self._version(target):
            return record.skill
        return skill.name if (skill := self._skill(target)) else None

    def is_version(self, target: str) -> bool:
        return self._version(target) is not None

    def lacks_a_win(self, target: str) -> bool:
        """Whether it belongs to a sealed skill, and is not a version that won a bake-off."""
        if record := self._version(target):
            return record.seal is not None and not isinstance(record, Verdict)
        skill = self._skill(target)
        return bool(skill and self._catalog and self._catalog.is_sealed(skill))

    @cached_property
    def _catalog(self) -> Catalog | None:
        return Catalog(self._repo) if self._repo else None

    def _skill(self, target: str) -> Skill | None:
        # A skill at the root holds every path, so only its SKILL.md stands for it.
        holding = [
            skill
            for skill in (self._catalog.skills if self._catalog else [])
            if (skill.holds(target) if skill.path else target == ENTRY)
        ]
        return max(holding, key=lambda skill: len(skill.path), default=None)

    def _version(self, target: str) -> Record | None:
        match target.split("/"):
            case ["skill", name, _] if self._repo:
                return Versions(Ledger(self._repo), name).find(target)
        return None
