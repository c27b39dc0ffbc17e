"""Finding the Markdown files that are skills of their own."""

from collections.abc import Iterable

from gitork.errors import OrkError
from gitork.ledger.read import Ledger
from gitork.ref_names import TAGS
from gitork.repo.git import Repo
from gitork.skills.content import is_repository_own
from gitork.skills.layout import ENTRY, HOMES, INSTRUCTIONS, Skill, skill_in_file

PATHSPECS = (
    *(f":(glob)**/{name}" for name in INSTRUCTIONS),
    *(f":(glob)**/{folder}/**/*.md" for folder in ("agents", "commands")),
)


def usual(paths: Iterable[str]) -> list[Skill]:
    """Subagents, commands and standing instructions, which a name is enough to find."""
    files = (path for path in paths if path.endswith(".md") and not path.startswith(f"{HOMES}/"))
    return [skill_in_file(path) for path in files if path.rpartition("/")[2] != ENTRY]


def versioned(repo: Repo, known_folders: set[str], known_names: set[str]) -> list[Skill]:
    """The files that have versions but no cases. The ledger is read only if there may be one."""
    tagged = repo.text("for-each-ref", "--format=%(refname:lstrip=3)", f"{TAGS}/")
    names = {tag.rpartition("/")[0] for tag in tagged.splitlines()} - known_names
    if not names:
        return []
    ledger = Ledger(repo)
    latest = (next(ledger.records(name), None) for name in sorted(names))
    skills = (Skill(record.skill, record.path) for record in latest if record)
    return [skill for skill in skills if skill.single_file and skill.path not in known_folders]


def require_independent(skill: Skill, others: Iterable[Skill]) -> None:
    """Refuses a single file that lies inside another skill.

    A version of either would be an ungated edit to the other.
    """
    path = skill.shown_path
    for other in others:
        is_inside = not other.single_file and other.holds(path)
        if is_inside and (other.path or not is_repository_own(path)):
            raise OrkError(f"{path} is part of the skill {other.name}", "name that skill")
