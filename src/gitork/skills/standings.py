"""Where each skill stands: its version in effect, how that came in, and its latest score."""

from typing import NamedTuple

from gitork.errors import OrkError
from gitork.ledger import messages
from gitork.repo.git import Repo
from gitork.repo.memo import remembered
from gitork.repo.refs import resolve
from gitork.skills.layout import Skill
from gitork.skills.names import mere_namesakes
from gitork.skills.state import Branch, SkillState
from gitork.skills.timeline import score_of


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
        if not (record := state.current):
            return Standing()
        score = score_of(state.ledger, record)
    except OrkError:  # `list` and `verify` say what is wrong
        return Standing()
    came_in_by = "waiver" if record.waiver else messages.how(record)
    return Standing(record.version, came_in_by, score)
