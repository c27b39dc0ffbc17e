"""Where each skill stands: its version in effect, how that came in, and its latest score."""

from typing import NamedTuple

from gitork.errors import OrkError
from gitork.ledger import messages
from gitork.reading.json import digest
from gitork.repo.git import Repo
from gitork.repo.memo import Memo, remembered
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
    with remembered(repo, "standings-v3") as memo:
        return {
            skill: Standing() if skill in versionless else _recalled(branch, skill, memo)
            for skill in skills
        }


def _recalled(branch: Branch, skill: Skill, memo: Memo) -> Standing:
    """The ledger's tips are the quick key. Once they move, the skill's own records may not have."""
    state = SkillState(branch, skill)
    files = " ".join([*skill, *(e.id for e in map(branch.tree.entry, skill.places) if e)])

    def by_own_records() -> Standing | None:
        records = [listing.id for listing in branch.ledger.index.of_skill(skill.name)]
        return memo.recall(digest([files, *records]), lambda: _lasting_standing(state))

    try:
        kept = memo.recall(" ".join([files, *branch.ledger.tips]), by_own_records)
        return Standing(*kept) if kept else _standing(state)
    except OrkError:  # `list` and `verify` say what is wrong
        return Standing()


def _lasting_standing(state: SkillState) -> Standing | None:
    """None for an edited skill without a pin: a fetch that brings a content may change it."""
    if not state.pin and state.current and state.current.content != state.committed.id:
        return None
    return _standing(state)


def _standing(state: SkillState) -> Standing:
    if not (record := state.current):
        return Standing()
    came_in_by = "waiver" if record.waiver else messages.how(record)
    return Standing(record.version, came_in_by, score_of(state.ledger, record))
