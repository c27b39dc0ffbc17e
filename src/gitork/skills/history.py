"""The versions of one skill, and the records that users name."""

import re
from dataclasses import dataclass, replace
from itertools import islice
from typing import Literal

from gitork.errors import OrkError
from gitork.ledger.read import Ledger
from gitork.ledger.records import Record
from gitork.repo.git import Repo
from gitork.skills.discovery import Catalog, UnknownSkill
from gitork.skills.layout import Skill
from gitork.skills.state import Branch, SkillState
from gitork.skills.versions import Versions, lacking_content
from gitork.text import shell_word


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
