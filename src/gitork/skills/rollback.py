"""Returning a skill to earlier content."""

from dataclasses import dataclass, replace

from gitork.errors import OrkError
from gitork.ledger.records import Record
from gitork.repo.git import Repo
from gitork.repo.objects import Tree
from gitork.repo.worktree import require_no_operation_in_progress, working_files
from gitork.skills.backups import back_up
from gitork.skills.content import folder_in, in_place, require_self_contained
from gitork.skills.discovery import Catalog
from gitork.skills.history import known_skill
from gitork.skills.publish import Change, Published, content_change, publish
from gitork.skills.release import require_own_name
from gitork.skills.sources import stored_content
from gitork.skills.state import Branch, Standing


@dataclass(frozen=True)
class Rollback:
    """What a rollback would do, for the user to agree to."""

    standing: Standing
    content: Tree
    version: Record | None  # None if that content never was one
    target: str
    has_edits: bool  # that are not committed


def plan_rollback(repo: Repo, name: str, target: str) -> Rollback:
    catalog = Catalog(repo)
    branch = Branch.read(repo)
    standing = Standing(branch, known_skill(branch.ledger, name))
    require_no_operation_in_progress(repo)
    standing.require_in_place()
    require_own_name(standing, catalog)
    content = stored_content(standing, target)
    if standing.pin:
        require_self_contained(content, standing.skill)
    current, working = standing.current, standing.working()
    if current and {current.content, standing.committed.id, working.id} == {content.id}:
        raise OrkError(f"{standing.skill.name} is already at v{current.version}")
    had = (each for each in standing.lineage if each.content == content.id)
    version = (
        standing.versions.find(target) or next(had, None) or standing.versions.holding(content)
    )
    return Rollback(standing, content, version, target, working.id != standing.committed.id)


def roll_back(rollback: Rollback, reason: str = "", *, commit: bool = True) -> Published:
    repo, skill = rollback.standing.branch.repo, rollback.standing.skill
    remarks: list[str] = []

    def plan(branch: Branch) -> list[Change]:
        standing = Standing(branch, skill)
        if (branch.head.ref, standing.pin) != (
            rollback.standing.branch.head.ref,
            rollback.standing.pin,
        ):
            raise OrkError(f"the branch or {skill.name}'s pin has just changed", "try again")
        working = _in_the_way(standing, rollback.content)
        files = content_change(standing, rollback.content, seen=working)
        remarks.clear()
        if working and working.id not in (standing.committed.id, rollback.content.id):
            absent = [path for path, file in files.items() if file.new and not file.seen]
            command = back_up(repo, in_place(working, skill), f"edits to {skill.name}", absent)
            remarks.append(f"Your uncommitted edits are backed up. To get them back:\n  {command}")
        return [Change(_record(standing, rollback, reason), skill, files)]

    published = publish(repo, plan, commit=commit)
    return replace(published, remarks=published.remarks + remarks)


def _in_the_way(standing: Standing, content: Tree) -> Tree:
    """The working content, with any ignored file that the rollback will overwrite."""
    repo, skill = standing.branch.repo, standing.skill
    ignored = working_files(repo, in_place(content, skill).files(), even_ignored=True)
    return folder_in(in_place(standing.working(), skill).edited(ignored), skill)


def _record(standing: Standing, rollback: Rollback, reason: str) -> Record:
    version, content, pin = rollback.version, rollback.content, standing.pin
    was_champion = any(each.content == content.id for each in standing.lineage)
    return Record(
        kind="rollback",
        skill=standing.skill.name,
        path=standing.skill.path,
        reason=reason or ("" if version else f"Restores the content of {rollback.target}."),
        replaces=standing.current.id if standing.current else None,
        version=version.version if version else standing.versions.next_number(content, "patch"),
        content=content.id,
        minted_by=version.version_id if version else None,
        seal=pin.seal if pin else None,
        waiver=pin is not None and not was_champion,
    )
