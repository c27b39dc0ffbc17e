"""One transaction for many skills, and what became of each."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from gitork.errors import NotFetched, OrkError
from gitork.repo.objects import Tree
from gitork.skills.copies import likeliest_source
from gitork.skills.discovery import Catalog
from gitork.skills.layout import Skill
from gitork.skills.names import owner_of_name
from gitork.skills.publish import Published
from gitork.skills.state import SkillState
from gitork.tally import Tally


class NothingToDo(OrkError):
    """The command does not apply to this skill. In a batch that is no failure."""


@dataclass
class Batch:
    """What `release --all` or `seal --all` did with each skill."""

    total: int
    done: str  # the word for a skill that got its record
    published: Published = field(default_factory=lambda: Published([]))
    skipped: dict[Skill, OrkError] = field(default_factory=dict)
    failed: dict[Skill, OrkError] = field(default_factory=dict)

    @property
    def tally(self) -> Tally:
        done = len(self.published.records)
        parts = {self.done: done, "failed": len(self.failed), "skipped": len(self.skipped)}
        return Tally(self.total, parts)

    @property
    def next_steps(self) -> dict[Skill, OrkError]:
        """The skills that were not taken, and that the user can do something about."""
        return {skill: why for skill, why in self.skipped.items() if why.fix} | self.failed

    def start_again(self) -> None:
        self.skipped, self.failed = {}, {}

    @contextmanager
    def accounting_for(self, skill: Skill) -> Iterator[None]:
        try:
            yield
        except NothingToDo as error:
            self.skipped[skill] = error
        except NotFetched:
            raise
        except OrkError as error:
            self.failed[skill] = error


def require_original(state: SkillState, working: Tree, catalog: Catalog, command: str) -> None:
    """Refuses all but one of the skills that share a name, so built copies get no versions."""
    namesakes = catalog.named(state.skill.name)
    if len(namesakes) == 1:
        return
    contents = {each: SkillState(state.branch, each).content_in(working).id for each in namesakes}
    original = owner_of_name(state, catalog)
    if not original and len(set(contents.values())) == 1:
        original = likeliest_source(list(contents), working)
    if original == state.skill:
        return
    if original and contents[original] == contents[state.skill]:
        raise NothingToDo(f"a copy of {original.shown_path}")
    other = original or next(skill for skill in contents if skill != state.skill)
    raise OrkError(
        f"{other.shown_path} has the same name and other content",
        f"{command} one by its path, or ignore one: "
        "`git config -f .orkconfig --add ork.ignore PATH`",
    )
