"""Each skill in brief, for `git ork list`."""

from dataclasses import dataclass, replace
from typing import Any

from gitork.errors import OrkError
from gitork.repo.git import Repo
from gitork.repo.memo import Memo, remembered
from gitork.repo.objects import Tree
from gitork.repo.refs import resolve
from gitork.repo.worktree import snapshot
from gitork.skills.content import differs
from gitork.skills.context import context_id_of
from gitork.skills.context_edits import contexts_on_disk, edit_on_disk
from gitork.skills.discovery import Catalog
from gitork.skills.layout import HOLDOUT
from gitork.skills.names import is_mere_namesake
from gitork.skills.state import Branch, SkillState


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


def summaries(repo: Repo) -> list[Summary]:
    catalog = Catalog(repo)
    skills = catalog.skills
    if not resolve(repo, "HEAD"):
        return [Summary(skill.name, skill.shown_path) for skill in skills]
    branch = Branch.read(repo)
    working = snapshot(repo, branch.tree, [p for skill in skills for p in skill.places])
    rows, readers = {}, []
    with remembered(repo, "summaries-v3") as memo:
        for state in (SkillState(branch, skill) for skill in skills):
            if not catalog.is_sealed(state.skill):
                rows[state.skill] = _unsealed(state, working, catalog)
                continue
            rows[state.skill], may_differ_in_context = _sealed(state, working, memo)
            if may_differ_in_context:
                readers.append(state)
    contexts = contexts_on_disk(branch, [state.seal for state in readers])
    for state in readers:
        rows[state.skill] = _with_context(rows[state.skill], state, contexts)
    return list(rows.values())


def _unsealed(state: SkillState, working: Tree, catalog: Catalog) -> Summary:
    summary = _summary(state, working)
    if summary.version and is_mere_namesake(state, catalog):
        return replace(summary, version=None, edited=False, retired=False)
    return summary


def _sealed(state: SkillState, working: Tree, memo: Memo) -> tuple[Summary, bool]:
    """Its summary by its own files alone, and whether it is unedited there but has a context."""
    skill, head = state.skill, state.branch.tree

    def unedited() -> tuple[dict[str, Any], bool] | None:
        summary = _summary(state, working)
        if summary.edited or summary.problem:
            return None
        return vars(summary), bool(state.seal and state.seal.context)

    key = repr(
        [skill.path, *(tree.entry(path) for tree in (head, working) for path in skill.places)]
    )
    if kept := memo.recall(key, unedited):
        fields, has_context = kept
        return Summary(**fields), has_context
    return _summary(state, working), False


def _summary(state: SkillState, working: Tree) -> Summary:
    skill = state.skill
    has_holdout = working.entry(skill.file(HOLDOUT)) is not None
    try:
        pin, content = state.pin, state.content_in(working)
        # A pin speaks for itself, so a clone without the ledger still gets a listing.
        current = pin or state.current
        edited = current is not None and differs(content, current.content)
        cases = state.seal.n if pin and state.seal else None
    except OrkError as error:
        return Summary(skill.name, skill.shown_path, problem=error.message)
    version = current.version if current else None
    retired = has_holdout and not pin and any(record.seal for record in state.lineage)
    return Summary(
        skill.name, skill.shown_path, version, bool(pin), has_holdout, cases, edited, retired
    )


def _with_context(summary: Summary, state: SkillState, on_disk: Tree) -> Summary:
    """An edit to a skill's context is an edit to the skill."""
    try:
        if not (record := state.pin and state.ledger.get(state.pin.record)):
            return summary
        edited = context_id_of(state, record) != edit_on_disk(state, on_disk).context.id
    except OrkError as error:
        return Summary(summary.name, summary.path, problem=error.message)
    return replace(summary, edited=edited)
