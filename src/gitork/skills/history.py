"""What became of skills: where each stands now, and the versions of one."""

import re
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Literal

from gitork.errors import OrkError
from gitork.ledger.read import Ledger
from gitork.ledger.records import Record
from gitork.repo.git import Repo
from gitork.repo.memo import Memo, remembered
from gitork.repo.objects import Tree
from gitork.repo.refs import resolve
from gitork.repo.worktree import snapshot
from gitork.skills.content import differs
from gitork.skills.context import context_id_of
from gitork.skills.context_edits import edit_on_disk
from gitork.skills.discovery import Catalog, UnknownSkill
from gitork.skills.layout import HOLDOUT, Skill
from gitork.skills.names import is_mere_namesake
from gitork.skills.state import Branch, SkillState
from gitork.skills.versions import Versions, lacking_content
from gitork.text import shell_word


@dataclass(frozen=True)
class Summary:
    """One skill's row in `git ork list`."""

    name: str
    path: str
    version: str | None = None
    sealed: bool = False
    has_holdout: bool = False
    cases: int | None = None
    edited: bool = False  # the work tree differs from that version
    retired: bool = False
    problem: str | None = None


@dataclass(frozen=True)
class HistoryStep:
    """A record that changed which version is in effect."""

    record: Record
    label: str
    current: bool
    on_this_branch: bool
    lacks_content: Literal["erased", "not in this clone"] | None = None

    def as_json(self) -> dict[str, object]:
        marks = {
            "label": self.label,
            "current": self.current,
            "on_this_branch": self.on_this_branch,
            "lacks_content": self.lacks_content,
        }
        return self.record.as_json() | marks


def summaries(repo: Repo) -> list[Summary]:
    catalog = Catalog(repo)
    skills = catalog.skills
    if not resolve(repo, "HEAD"):
        return [Summary(skill.name, skill.shown_path) for skill in skills]
    branch = Branch.read(repo)
    working = snapshot(repo, branch.tree, [p for skill in skills for p in skill.places])
    with remembered(repo, "summaries-v2") as memo:
        return [_recalled(SkillState(branch, skill), working, catalog, memo) for skill in skills]


def history(repo: Repo, name: str) -> list[HistoryStep]:
    """The steps by which a skill's versions took effect, newest first."""
    branch = Branch.read(repo)
    steps = steps_of(SkillState(branch, known_skill(branch.ledger, name)))
    lacking = lacking_content(repo, [step.record for step in steps])

    def marked(step: HistoryStep) -> HistoryStep:
        if step.record.content in branch.ledger.erased:
            return replace(step, lacks_content="erased")
        return replace(step, lacks_content="not in this clone") if step.record in lacking else step

    return list(map(marked, steps))


def steps_of(state: SkillState) -> list[HistoryStep]:
    current = state.current
    lineage = {record.id for record in state.lineage}
    return [
        HistoryStep(record, state.versions.label(record), record == current, record.id in lineage)
        for record in state.ledger.records(state.skill.name)
        if record.version
    ]


def newest_records(ledger: Ledger, name: str | None, limit: int | None) -> list[Record]:
    return list(islice(ledger.records(known_skill(ledger, name).name if name else None), limit))


def find_record(ledger: Ledger, what: str | None, version: str | None = None) -> Record:
    """The record that a user means: by the start of its id, a version's tag, or a skill."""
    if what and (tag := re.fullmatch(r"skill/([^/]+)/(v[^/]+)", what)):
        what, version = tag[1], tag[2]
    if what and not version and (record := ledger.identified_by(what)):
        return record
    try:
        name = known_skill(ledger, what).name if what else None
    except UnknownSkill:
        raise OrkError(
            f"there is no record or skill {what}", "`git ork log` lists records"
        ) from None
    if name and version:
        if record := Versions(ledger, name).find(version):
            return record
        raise OrkError(
            f"{name} has no version {version}", f"see `git ork history {shell_word(name)}`"
        )
    if record := next(ledger.records(name), None):
        return record
    raise OrkError(f"{name or 'this repository'} has no records yet")


def known_skill(ledger: Ledger, name: str) -> Skill:
    """A skill that is here, or one that is gone and left records."""
    try:
        return Catalog(ledger.repo).find(name)
    except UnknownSkill:
        if latest := next(ledger.records(name), None):
            return Skill(name, latest.path)
        raise


def _recalled(state: SkillState, working: Tree, catalog: Catalog, memo: Memo) -> Summary:
    """A skill's summary, from the memo if it is sealed, unedited and has no context.

    Such a summary depends on nothing but the skill's own files.
    """
    skill, head = state.skill, state.branch.tree
    if not catalog.is_sealed(skill):
        summary = _summary(state, working)
        if summary.version and is_mere_namesake(state, catalog):
            return replace(summary, version=None, edited=False, retired=False)
        return summary

    def unedited() -> dict[str, Any] | None:
        summary = _summary(state, working)
        if summary.edited or summary.problem or (state.seal and state.seal.context):
            return None
        return vars(summary)

    key = repr(
        [skill.path, *(tree.entry(path) for tree in (head, working) for path in skill.places)]
    )
    fields = memo.recall(key, unedited)
    return Summary(**fields) if fields else _summary(state, working)


def _summary(state: SkillState, working: Tree) -> Summary:
    skill = state.skill
    has_holdout = working.entry(skill.file(HOLDOUT)) is not None
    try:
        pin, content = state.pin, state.content_in(working)
        # A pin speaks for itself, so a clone without the ledger still gets a listing.
        current = pin or state.current
        edited = current is not None and differs(content, current.content)
        edited = edited or _has_edited_context(state)
        cases = state.seal.n if pin and state.seal else None
    except OrkError as error:
        return Summary(skill.name, skill.shown_path, problem=error.message)
    version = current.version if current else None
    retired = has_holdout and not pin and any(record.seal for record in state.lineage)
    return Summary(
        skill.name, skill.shown_path, version, bool(pin), has_holdout, cases, edited, retired
    )


def _has_edited_context(state: SkillState) -> bool:
    if not (state.pin and state.seal and state.seal.context):
        return False
    record = state.ledger.get(state.pin.record)
    return record is not None and context_id_of(state, record) != edit_on_disk(state).context.id
