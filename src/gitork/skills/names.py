"""Which of several skills of one name has the versions of that name."""

from gitork.errors import OrkError
from gitork.ledger.records import Kind
from gitork.skills.discovery import Catalog
from gitork.skills.layout import PIN, Skill
from gitork.skills.state import Branch, SkillState
from gitork.text import some


def require_own_name(state: SkillState, catalog: Catalog) -> None:
    """Refuses a skill whose name another one has versions under, since tags go by name."""
    pinned = list(filter(catalog.is_sealed, catalog.named(state.skill.name)))
    if len(pinned) > 1:
        raise OrkError(
            f"{some([skill.shown_path for skill in pinned])} pin one name, {state.skill.name}",
            f"delete {PIN} from the copy, and commit that",
        )
    owner = owner_of_name(state, catalog)
    if owner and owner != state.skill:
        raise OrkError(
            f"the name {owner.name} belongs to {owner.shown_path}",
            f"rename {state.skill.shown_path}, or seal it with `--name NAME`",
        )


def owner_of_name(state: SkillState, catalog: Catalog) -> Skill | None:
    namesakes = catalog.named(state.skill.name)
    records = state.ledger.records(state.skill.name)
    latest = next((record for record in records if record.kind != Kind.REJECTION), None)
    sealed = [skill for skill in namesakes if catalog.is_sealed(skill)]
    recorded = [skill for skill in namesakes if latest and skill.path == latest.path]
    return next(iter(sealed + recorded), None)


def is_mere_namesake(state: SkillState, catalog: Catalog) -> bool:
    """Whether the versions of its name are another skill's, of which it is not even a copy."""
    if len(catalog.named(state.skill.name)) == 1 or catalog.is_sealed(state.skill):
        return False
    if owner_of_name(state, catalog) in (None, state.skill):
        return False
    try:
        return not (state.current and state.current.content == state.committed.id)
    except OrkError:  # `list` and `verify` say what is wrong
        return False


def mere_namesakes(branch: Branch, skills: list[Skill]) -> set[Skill]:
    """Those among all of a repository's skills."""
    if len({skill.name for skill in skills}) == len(skills):
        return set()
    catalog = Catalog(branch.repo)
    return {skill for skill in skills if is_mere_namesake(SkillState(branch, skill), catalog)}
