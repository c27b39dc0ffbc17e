"""Drawing up a seal: the options that the user gives, and the hashes."""

import posixpath
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache

from pydantic import ValidationError

from gitork.backends.declarations import declared_by
from gitork.backends.protocol import READING_TOOLS, Export
from gitork.bakeoff.declared_needs import agent_in_head, needs_of
from gitork.bakeoff.export import export
from gitork.cases.case_set import CaseSet
from gitork.errors import OrkError
from gitork.ledger.records import Evidence, NoWorseTest
from gitork.reading.json import describe_invalid, sha256
from gitork.repo.objects import Tree
from gitork.repo.worktree import snapshot
from gitork.skills.context import context_in
from gitork.skills.layout import ENTRY, HOLDOUT, MOCKS, PIN, RUBRIC, SEAL, Skill
from gitork.skills.seal import LEAST_NO_WORSE_MARGIN, Seal, holdout_hash
from gitork.skills.state import SkillState

_cached_export = lru_cache(maxsize=1)(export)  # sealing one skill asks for it several times


@dataclass(frozen=True)
class SealOptions:
    """The options of `git ork seal`. What is left as None stays as the seal has it."""

    margin: float | None = None
    min_pass: float | None = None
    evidence: Evidence | None = None
    rubric: str | None = None
    context: list[str] | None = None
    tools: list[str] | None = None
    no_worse: bool | None = None
    runner_model: str | None = None  # "" for any
    judge_model: str | None = None
    no_worse_test: NoWorseTest | None = None
    gives_declared: bool | None = None  # True without `tools` takes those that the skill declares
    network: bool | None = None
    does_without: bool = False  # whatever the skill declares and runs cannot be given
    command: str = "git ork seal --all"  # as it was typed, for a fix that adds to it

    @property
    def chooses_tools(self) -> bool:
        return self.gives_declared is not None


def with_options(
    seal: Seal, options: SealOptions, state: SkillState, working: Tree
) -> tuple[Seal, Tree]:
    """Also gives the work tree again, with a rubric that lies outside the skill."""
    skill, repo = state.skill, state.repo
    given = {
        key: value
        for key, value in vars(options).items()
        if key in Seal.model_fields and value is not None
    }
    fields = seal.model_dump() | given
    if "no_worse" not in seal.model_fields_set | given.keys():
        fields["no_worse"] = fields["margin"] >= LEAST_NO_WORSE_MARGIN
    if fields["no_worse"] and not seal.no_worse:
        fields.setdefault("no_worse_test", "light")
    fields["context"] = sorted({_context_path(state, path) for path in fields["context"] if path})
    if options.tools is not None:
        fields["shell_for_scripts"] = False
    fields["tools"] = sorted(set(fields["tools"]) - set(READING_TOOLS))
    fields |= {key: (fields[key] or "").strip() or None for key in ("runner_model", "judge_model")}
    named = fields["rubric"]
    places = [RUBRIC] if named in (None, RUBRIC) else [named, f"/{named}", seal.rubric_file]
    found = next(
        (path for path in places if path and (repo.root / skill.file(path)).is_file()), None
    )
    if found:
        path = skill.file(found)
        found = posixpath.relpath(path, skill.path or ".") if skill.holds(path) else f"/{path}"
        working = snapshot(repo, working, [path])
    elif named not in (None, RUBRIC):
        fix = "give its path from the skill's folder or from the repository's root"
        raise OrkError(f"the rubric {named} is not in this repository", fix)
    fields |= {"rubric": (named or RUBRIC) if found else None, "rubric_file": found}
    try:
        drawn_up = Seal.model_validate(fields)
    except ValidationError as error:
        raise OrkError(describe_invalid(error)) from None
    takes_declared = options.tools is None and (
        options.gives_declared or "tools" not in seal.model_fields_set
    )
    if takes_declared:
        drawn_up = drawn_up.model_copy(update={"gives_declared": True})
    if takes_declared or options.chooses_tools or options.context:
        kept = [] if options.context == [""] else seal.context
        drawn_up = _with_its_agent(drawn_up, state, kept)
    return (_with_declared_tools(drawn_up, state) if takes_declared else drawn_up), working


def committed_export(state: SkillState, seal: Seal) -> Export:
    """A seal goes by the committed skill, so that an edit in the work tree widens nothing."""
    return export_under(state, seal, state.committed)


def export_under(state: SkillState, seal: Seal, content: Tree) -> Export:
    context = context_in(state.branch.tree, state.skill, seal)
    return _cached_export(state.repo, state.skill, content, context)


def _with_its_agent(seal: Seal, state: SkillState, earlier_context: list[str]) -> Seal:
    """The agent that a skill forks into is part of its context."""
    declared = declared_by(committed_export(state, seal))
    if declared.agent and not declared.agent_file:
        file = agent_in_head(state, declared.agent)
        if file and (seal.gives_declared or file.path in earlier_context):
            return seal.model_copy(update={"context": sorted([*seal.context, file.path])})
    return seal


def _with_declared_tools(seal: Seal, state: SkillState) -> Seal:
    needs = needs_of(committed_export(state, seal), None)
    tools = sorted(needs.sealable_tools)
    return seal.model_copy(update={"tools": tools, "shell_for_scripts": needs.runs_scripts})


def _context_path(state: SkillState, path: str) -> str:
    normal = posixpath.normpath(path)
    if normal == "." or not state.branch.tree.entry(normal):
        fix = "give a committed file or folder, by its path from the repository's root"
        raise OrkError(f"the context {path} is not in HEAD", fix)
    return normal


def with_hashes(seal: Seal, holdout: CaseSet, working: Tree, skill: Skill) -> Seal:
    mocks = MOCKS if working.entry(skill.file(MOCKS)) else None
    paths = sorted({*holdout.files, *filter(None, [seal.rubric_file, mocks])})
    if taken := {ENTRY, HOLDOUT, SEAL, PIN}.intersection(paths):
        raise OrkError(f"{skill.file(min(taken))} cannot be a case's file or the rubric")
    return seal.model_copy(
        update={
            "hash": holdout_hash(working.read(skill.file(HOLDOUT)) or b""),
            "n": len(holdout.cases),
            "frozen_at": datetime.now(UTC).isoformat(timespec="seconds"),
            "files": {path: sha256(working.read(skill.file(path)) or b"") for path in paths},
            "folders": sorted(holdout.folders),
        }
    )
