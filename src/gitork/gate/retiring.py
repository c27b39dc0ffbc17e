"""Taking the gate off a skill."""

from gitork.errors import OrkError
from gitork.ledger.records import Record
from gitork.repo.git import Repo
from gitork.repo.worktree import require_no_operation_in_progress
from gitork.skills.discovery import Catalog
from gitork.skills.layout import LOCK, PIN
from gitork.skills.publish import Change, FileChange, Published, publish
from gitork.skills.standing import Branch, Standing


def retire(repo: Repo, name: str, reason: str, *, commit: bool = True) -> Published:
    """Removes the pin and the lock. The cases, the versions and the records stay."""
    skill = Catalog(repo).find(name)
    require_no_operation_in_progress(repo)

    def plan(branch: Branch) -> list[Change]:
        standing = Standing(branch, skill)
        if not (standing.pin and standing.current):
            raise OrkError(f"{skill.name} is not sealed")
        record = Record(
            kind="retire",
            skill=skill.name,
            path=skill.path,
            reason=reason,
            replaces=standing.current.id,
            version=standing.current.version,
            content=standing.current.content,
            minted_by=standing.current.version_id,
            waiver=True,
        )
        removed = {skill.file(path): FileChange(None, force=True) for path in (PIN, LOCK)}
        return [Change(record, skill, removed)]

    return publish(repo, plan, commit=commit)
