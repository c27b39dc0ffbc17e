"""Where each skill stands: its version in effect, how that came in, and its latest score."""

from typing import NamedTuple

from gitork.errors import OrkError
from gitork.ledger import messages
from gitork.repo.git import Repo
from gitork.repo.memo import remembered
from gitork.repo.refs import resolve
from gitork.skills.history import steps_of
from gitork.skills.layout import Skill
from gitork.skills.names import mere_namesakes
from gitork.skills.state import Branch, SkillState
from gitork.skills.timeline import timeline


class Standing(NamedTuple):
    """A skill's version. Each part is None where this clone does not know it."""

    version: str | None = None
    came_in_by: str | None = None
    score: float | None = None


def standings(repo: Repo, skills: list[Skill]) -> dict[Skill, Standing]:
    if not resolve(repo, "HEAD") or not (branch := Branch.read(repo)).ledger.tips:
        return dict.fromkeys(skills, Standing())
    versionless = mere_namesakes(branch, skills)
    with remembered(repo, "standings-v1") as memo:

        def recalled(skill: Skill) -> Standing:
            if skill in versionless:
                return Standing()
            key = repr([*branch.ledger.tips, *skill, *map(branch.tree.entry, skill.places)])
            return Standing(*memo.recall(key, lambda: _standing(SkillState(branch, skill))))

        return {skill: recalled(skill) for skill in skills}


def _standing(state: SkillState) -> Standing:
    try:
        current = [step for step in steps_of(state) if step.current]
    except OrkError:  # `list` and `verify` say what is wrong
        return Standing()
    if not current:
        return Standing()
    record = current[0].record
    came_in_by = "waiver" if record.waiver else messages.how(record)
    return Standing(record.version, came_in_by, timeline(state.ledger, current)[0].score)
