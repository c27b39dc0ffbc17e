"""`promote --all`: which skills it takes, and what became of each."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from gitork.errors import INCOMPLETE, INTERRUPTED, Declined, OrkError, SealBroken
from gitork.gate.contest import NoChange, Plan
from gitork.gate.promote import Outcome
from gitork.ledger.records import Decision
from gitork.repo.git import Repo
from gitork.skills.discovery import Catalog
from gitork.skills.layout import Skill
from gitork.tally import Tally

_WORST_FIRST = (INTERRUPTED, SealBroken.exit_code, OrkError.exit_code, INCOMPLETE, 1, 0)


class Shard(NamedTuple):
    """One of several shares of the sealed skills."""

    number: int  # from 1
    of: int


@dataclass
class Promotions:
    """What became of every sealed skill. A dry run has plans, and any other outcomes."""

    total: int
    results: list[Outcome | Plan] = field(default_factory=list)
    errors: list[OrkError] = field(default_factory=list)
    unchanged: int = 0

    @property
    def outcomes(self) -> list[Outcome]:
        return [result for result in self.results if isinstance(result, Outcome)]

    @property
    def exit_code(self) -> int:
        """The worst of any skill's."""
        codes = [each.exit_code for each in self.outcomes] + [e.exit_code for e in self.errors]
        return min(codes, key=_WORST_FIRST.index, default=0)

    def tally(self, *, dry_run: bool) -> Tally:
        if dry_run:
            parts = {"planned": len(self.results)}
        else:
            decisions = Counter(outcome.verdict.decision for outcome in self.outcomes)
            parts = {str(decision): decisions[decision] for decision in Decision}
        parts |= {"failed": len(self.errors), "unchanged": self.unchanged}
        return Tally(self.total, parts, "sealed skills", "not tried")


def promote_all(
    repo: Repo,
    shard: Shard,
    promote_one: Callable[[Skill], Outcome | Plan],
    on_error: Callable[[Skill, OrkError], None],
) -> Promotions:
    """Takes each sealed skill in turn. One skill's error does not stop the others."""
    skills = sealed_skills(repo, shard)
    promotions = Promotions(len(skills))
    for skill in skills:
        try:
            result = promote_one(skill)
        except NoChange:
            promotions.unchanged += 1
        except Declined:
            continue
        except OrkError as error:
            promotions.errors.append(error)
            on_error(skill, error)
        else:
            promotions.results.append(result)
            if isinstance(result, Outcome) and result.interrupted:
                break
    return promotions


def sealed_skills(repo: Repo, shard: Shard) -> list[Skill]:
    """Dealt out by name among all sealed skills, so a shard is the same however many are done."""
    catalog = Catalog(repo)
    return sorted(filter(catalog.is_sealed, catalog.skills))[shard.number - 1 :: shard.of]
