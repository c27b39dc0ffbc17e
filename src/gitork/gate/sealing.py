"""Sealing a holdout, and retiring one."""

import posixpath
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from pydantic import ValidationError

from gitork.backends.protocol import READING_TOOLS
from gitork.errors import FileError, OrkError, SealBroken
from gitork.formats import describe_invalid, digest, sha256
from gitork.gate.export import context_in, export
from gitork.gate.holdout import Holdout, load_holdout
from gitork.gate.leak import copy_of_holdout, find_leak
from gitork.gate.permissions import tool_warnings
from gitork.gate.seal import holdout_hash, seal_faults, working_tree
from gitork.gate.source_files import source_of
from gitork.ledger.records import Evidence, Record, SealRecord
from gitork.repo.git import Repo
from gitork.repo.objects import Tree
from gitork.repo.worktree import require_no_operation_in_progress, snapshot
from gitork.skills.content import content_in, require_self_contained
from gitork.skills.discovery import Catalog
from gitork.skills.layout import ENTRY, EVALS, HOLDOUT, LOCK, PIN, RUBRIC, Skill, name_from
from gitork.skills.lock import Lock, read_lock
from gitork.skills.pin_history import deleted_pin
from gitork.skills.publish import Change, FileChange, Published, publish
from gitork.skills.release import require_own_name
from gitork.skills.standing import Branch, Standing
from gitork.skills.versions import version_content
from gitork.text import shell_word, some

_EXAMPLE_CASE = '{"id": "h1", "prompt": "...", "must": ["what a good answer does"]}'


@dataclass(frozen=True)
class Terms:
    """What is left as None stays as the lock has it."""

    margin: float | None = None
    min_pass: float | None = None
    evidence: Evidence | None = None
    rubric: str | None = None
    context: list[str] | None = None
    tools: list[str] | None = None
    no_worse: bool | None = None
    runner_model: str | None = None  # "" for any
    judge_model: str | None = None


@dataclass
class _Sealing:
    catalog: Catalog
    skill: Skill
    terms: Terms
    reason: str
    warnings: list[str] = field(default_factory=list)
    unchanged: Record | None = None

    def plan(self, branch: Branch) -> list[Change]:
        standing, skill = Standing(branch, self.skill), self.skill
        standing.require_in_place()
        is_pinned = standing.pin is not None
        # Deleting a pin by hand must not turn sealing again into a first seal.
        standing.pin = standing.pin or deleted_pin(branch, skill.name)
        require_own_name(standing, self.catalog)
        working = working_tree(branch.repo, branch.tree, {skill: None})
        self._require_files(branch, working)
        found = read_lock(working, skill) or standing.lock or Lock()
        lock, working = _with_terms(found, self.terms, standing, working)
        holdout = load_holdout(branch.repo, working, skill, lock)
        self.warnings = _review(holdout, skill)
        lock = _with_hashes(lock, holdout, working, skill)
        if (
            is_pinned
            and standing.lineage[0].seal == lock.digest
            and not seal_faults(branch.tree, skill)
        ):
            self.unchanged = next(each for each in standing.lineage if each.kind == "seal")
            return []
        if not self.reason:
            self._require_first_seal(standing, found, lock)
        record = _record(standing, replace(holdout, lock=lock), self.reason)
        self.warnings += _review_exposure(standing, holdout, record)
        return [Change(record, skill, _files(standing, working, lock))]

    def _require_files(self, branch: Branch, working: Tree) -> None:
        skill, path = self.skill, self.skill.file(HOLDOUT)
        if not branch.tree.entry(skill.file(ENTRY)):
            problem = "is not committed, and a seal adopts the committed skill as its champion"
            raise FileError(skill.file(ENTRY), None, problem, "commit it first")
        if working.entry(path):
            return
        if (branch.repo.root / path).exists():
            raise FileError(path, None, "is ignored by git", f"run `git add -f {shell_word(path)}`")
        raise FileError(path, None, "does not exist", f"write one case a line: {_EXAMPLE_CASE}")

    def _require_first_seal(self, standing: Standing, found: Lock, lock: Lock) -> None:
        fix = f"say why: `git ork seal {shell_word(self.skill.name)} -m REASON`"
        if any(record.seal for record in standing.lineage):
            raise OrkError(f"{self.skill.name} was sealed before, so this needs a reason", fix)
        if found.hash and found.hash != lock.hash:
            message = f"{self.skill.file(HOLDOUT)} does not match the lock that is already there"
            raise SealBroken(message, fix)


def seal(
    repo: Repo,
    name: str,
    terms: Terms,
    reason: str = "",
    *,
    new_name: str | None = None,
    commit: bool = True,
) -> Published:
    """Gives the earlier record, and makes none, if the skill is already sealed exactly so."""
    catalog = Catalog(repo)
    skill = catalog.find(name)
    require_no_operation_in_progress(repo)
    if new_name and new_name != skill.name:
        if catalog.is_sealed(skill):
            fix = f"if this is a copy of another skill, delete {skill.file(PIN)} and commit"
            raise OrkError(f"{skill.name} is sealed, which fixed its name", fix)
        if new_name != name_from(new_name):
            raise OrkError(f"{new_name} cannot be part of a tag", f"try {name_from(new_name)}")
        skill = Skill(new_name, skill.path)
    sealing = _Sealing(catalog, skill, terms, reason.strip())
    published = publish(repo, sealing.plan, commit=commit)
    if sealing.unchanged:
        remark = f"{skill.name} was already sealed like this, so nothing was done."
        return Published([sealing.unchanged], remarks=[*published.remarks, remark])
    return replace(published, remarks=published.remarks + sealing.warnings)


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


def _with_terms(lock: Lock, terms: Terms, standing: Standing, working: Tree) -> tuple[Lock, Tree]:
    """Also gives the work tree again, with a rubric that lies outside the skill."""
    skill, repo = standing.skill, standing.branch.repo
    given = {key: value for key, value in vars(terms).items() if value is not None}
    fields = lock.model_dump() | given
    fields["context"] = sorted(
        {_context_path(standing, path) for path in fields["context"] if path}
    )
    fields["tools"] = sorted(set(fields["tools"]) - set(READING_TOOLS))
    fields |= {key: (fields[key] or "").strip() or None for key in ("runner_model", "judge_model")}
    named = fields["rubric"]
    places = [RUBRIC] if named in (None, RUBRIC) else [named, f"/{named}", lock.rubric_file]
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
        return Lock.model_validate(fields), working
    except ValidationError as error:
        raise OrkError(describe_invalid(error)) from None


def _context_path(standing: Standing, path: str) -> str:
    normal = posixpath.normpath(path)
    if normal == "." or not standing.branch.tree.entry(normal):
        fix = "give a committed file or folder, by its path from the repository's root"
        raise OrkError(f"the context {path} is not in HEAD", fix)
    return normal


def _with_hashes(lock: Lock, holdout: Holdout, working: Tree, skill: Skill) -> Lock:
    paths = sorted({*holdout.files, *filter(None, [lock.rubric_file])})
    if taken := {ENTRY, HOLDOUT, LOCK, PIN}.intersection(paths):
        raise OrkError(f"{skill.file(min(taken))} cannot be a case's file or the rubric")
    return lock.model_copy(
        update={
            "hash": holdout_hash(working.read(skill.file(HOLDOUT)) or b""),
            "n": len(holdout.cases),
            "frozen_at": datetime.now(UTC).isoformat(timespec="seconds"),
            "files": {path: sha256(working.read(skill.file(path)) or b"") for path in paths},
        }
    )


def _review(holdout: Holdout, skill: Skill) -> list[str]:
    """Refuses a blocker that could never block, and warns of what will have no effect."""
    warnings = []
    if holdout.lock.rubric_file:
        used = {name for case in holdout.cases for name in holdout.rubric.dimensions_for(case)}
        for idle in (each for each in holdout.rubric.dimensions if each.name not in used):
            problem = f"no case is graded on {idle.name}"
            if idle.min_blocker is not None:
                fix = "give a case `must` or `expected_output`, or remove the dimension"
                path = skill.file(holdout.lock.rubric_file)
                raise FileError(path, None, f"{problem}, so its min_blocker cannot block", fix)
            warnings.append(f"warning: {problem}")
        parts = (holdout.rubric, *holdout.rubric.dimensions)
        if unused := sorted({key for part in parts for key in part.model_extra or ()}):
            warnings.append(
                f"warning: grading ignores these keys of the rubric: {some(unused)}. "
                "The floors are --min-pass and each dimension's min_blocker."
            )
    warnings += tool_warnings(holdout)
    if holdout.unused_keys:
        warnings.append(f"warning: grading ignores these keys: {some(sorted(holdout.unused_keys))}")
    return warnings


def _review_exposure(standing: Standing, holdout: Holdout, record: Record) -> list[str]:
    """What the champion and the context already hold, no bake-off will call a leak."""
    branch, skill = standing.branch, standing.skill
    context = context_in(branch.tree, skill, holdout.lock)
    exported = export(branch.repo, skill, version_content(branch.repo, record), context)
    if copy := copy_of_holdout(holdout, exported) or source_of(holdout, exported):
        problem = "is a copy of the holdout that every run could read"
        raise FileError(copy, None, problem, f"delete it or move it under {EVALS}/, and commit")
    leak = find_leak(holdout, exported.files)
    return [f"warning: {leak.path} already holds a passage of case {leak.case_id}"] if leak else []


def _record(standing: Standing, holdout: Holdout, reason: str) -> SealRecord:
    skill, lock, current = standing.skill, holdout.lock, standing.current
    if standing.pin and current:
        content = version_content(standing.branch.repo, current)
        if inside := [path for path in lock.files if content.entry(path)]:
            problem = "is part of the champion, which sealing again never changes"
            raise FileError(skill.file(inside[0]), None, problem, f"use a copy under {EVALS}/")
    else:
        content = content_in(standing.branch.tree, skill, lock)
        require_self_contained(content, skill)
    same = (
        current if current and current.content == content.id else standing.versions.holding(content)
    )
    before = next((each.cases for each in standing.lineage if isinstance(each, SealRecord)), None)
    cases = {
        case.id: digest([case.fingerprint, *(lock.files[path] for path in case.files)])[-12:]
        for case in sorted(holdout.cases, key=lambda case: case.id)
    }
    old = cases if before is None else before
    return SealRecord(
        skill=skill.name,
        path=skill.path,
        reason=reason,
        replaces=current.id if current else None,
        version=same.version if same else standing.versions.next_number(content, "patch"),
        content=content.id,
        minted_by=same.version_id if same else None,
        seal=lock.digest,
        waiver=before is not None,
        holdout_hash=lock.hash,
        holdout_n=lock.n,
        margin=lock.margin,
        min_pass=lock.min_pass,
        evidence=lock.evidence,
        tools=lock.tools,
        no_worse=lock.no_worse,
        runner_model=lock.runner_model,
        judge_model=lock.judge_model,
        weights=holdout.rubric.weights,
        blockers=holdout.rubric.blockers,
        cases=cases,
        added=[case for case in cases if case not in old],
        changed=[case for case in cases if old.get(case, cases[case]) != cases[case]],
        dropped=[case for case in old if case not in cases],
    )


def _files(standing: Standing, working: Tree, lock: Lock) -> dict[str, FileChange]:
    skill, evals = standing.skill, standing.skill.file(EVALS)
    paths = {
        *standing.branch.tree.subtree(evals).files(evals),
        *working.subtree(evals).files(evals),
    }
    paths.update(map(skill.file, lock.files))
    files = {path: FileChange(working.entry(path), working.entry(path)) for path in paths}
    files[skill.file(LOCK)] = FileChange(working.objects.add_file(lock.to_bytes()), force=True)
    return files
