"""Sealing a holdout, and taking the gate off a skill again."""

from dataclasses import dataclass, field, replace

from gitork.cases.case_set import Holdout, load_holdout
from gitork.errors import FileError, OrkError, SealBroken
from gitork.gate.seal_review import review_exposure, review_grading
from gitork.gate.terms import Terms, with_hashes, with_terms
from gitork.ledger.records import Record, SealRecord
from gitork.reading.json import digest
from gitork.repo.git import Repo
from gitork.repo.objects import Tree
from gitork.repo.worktree import require_no_operation_in_progress
from gitork.skills.content import content_in, require_self_contained
from gitork.skills.discovery import Catalog
from gitork.skills.layout import ENTRY, EVALS, HOLDOUT, LOCK, PIN, Skill, name_from
from gitork.skills.pin_history import deleted_pin
from gitork.skills.publish import Change, FileChange, Published, publish
from gitork.skills.release import require_own_name
from gitork.skills.seal import Lock, read_lock, seal_faults, working_tree
from gitork.skills.state import Branch, Standing
from gitork.skills.versions import version_content
from gitork.text import shell_word

_EXAMPLE_CASE = '{"id": "h1", "prompt": "...", "must": ["what a good answer does"]}'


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
        lock, working = with_terms(found, self.terms, standing, working)
        holdout = load_holdout(branch.repo, working, skill, lock)
        self.warnings = review_grading(holdout, skill)
        lock = with_hashes(lock, holdout, working, skill)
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
        self.warnings += review_exposure(standing, holdout, record)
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
