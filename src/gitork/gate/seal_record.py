"""Writing down a seal, as the record that goes in the ledger."""

from collections.abc import Iterable
from contextlib import suppress

from gitork.cases.case import Case, read_cases
from gitork.cases.case_set import CaseSet
from gitork.errors import FileError, NotFetched
from gitork.ledger.records import SealRecord
from gitork.reading.json import digest
from gitork.repo.git import pathspec
from gitork.repo.worktree import read_checked_out
from gitork.skills.content import content_in, require_self_contained
from gitork.skills.context import context_id, context_in
from gitork.skills.fitness import require_fit_for_a_version
from gitork.skills.layout import EVALS, HOLDOUT, Skill
from gitork.skills.seal import Seal, holdout_hash
from gitork.skills.state import SkillState
from gitork.skills.versions import version_content
from gitork.skills.yardstick import only_adds_cases


def seal_record(state: SkillState, holdout: CaseSet, reason: str, lost: list[str]) -> SealRecord:
    skill, seal, current = state.skill, holdout.seal, state.current
    if state.pin and current and not lost:
        content = version_content(state.repo, current)
        if inside := [path for path in seal.files if content.entry(path)]:
            problem = "is part of the champion, which sealing again never changes"
            raise FileError(skill.file(inside[0]), None, problem, f"use a copy under {EVALS}/")
    else:
        content = content_in(state.branch.tree, skill, seal)
        require_self_contained(content, skill)
        require_fit_for_a_version(state, content)
    same = current if current and current.content == content.id else state.versions.holding(content)
    before = next((each for each in state.lineage if isinstance(each, SealRecord)), None)
    cases = {
        case.id: digest([case.fingerprint, *holdout.hashes_of(case, seal.files)])[-12:]
        for case in sorted(holdout.cases, key=lambda case: case.id)
    }
    taken = state.pin.version if state.pin else ""  # a lost record's number is taken too
    old = before.cases if before else cases
    record = SealRecord(
        skill=skill.name,
        path=skill.path,
        reason=reason,
        replaces=current.id if current else None,
        version=same.version if same else state.versions.next_number(content, "patch", above=taken),
        content=content.id,
        context=_context(state, seal, lost),
        minted_by=same.version_id if same else None,
        seal=seal.digest,
        waiver=before is not None or bool(lost),
        holdout_hash=seal.hash,
        holdout_n=seal.n,
        margin=seal.margin,
        min_pass=seal.min_pass,
        evidence=seal.evidence,
        tools=seal.tools,
        gives_declared=seal.gives_declared,
        shell_for_scripts=seal.shell_for_scripts,
        network=seal.network,
        open=seal.open,
        no_worse=seal.no_worse,
        no_worse_test=seal.no_worse_test,
        runner_model=seal.runner_model,
        judge_model=seal.judge_model,
        weights=holdout.rubric.weights,
        blockers=holdout.rubric.blockers,
        cases=cases,
        requirements=_requirements(holdout.cases),
        added=[case for case in cases if case not in old],
        dropped=[case for case in old if case not in cases],
        lost=lost,
    )
    if before and before.requirements is None:
        before = before.with_values(requirements=_requirements_under(before, state, holdout))
    return record.with_values(changed=record.changed_since(before)) if before else record


def _requirements(cases: Iterable[Case]) -> dict[str, str]:
    return {
        case.id: digest([case.fingerprint, case.must])[-12:]
        for case in cases
        if case.must != case.must_words
    }


def _requirements_under(earlier: SealRecord, state: SkillState, holdout: CaseSet) -> dict[str, str]:
    """What a record of 0.2.0 lacks, for the cases that stay.

    If this clone lacks that holdout, each requirement with more than words counts as changed.
    """
    must = {case.id: case.must for case in _cases_sealed_by(earlier, state)}
    kept = (case for case in holdout.cases if case.id in must)
    return _requirements(case.model_copy(update={"must": must[case.id]}) for case in kept)


def _cases_sealed_by(record: SealRecord, state: SkillState) -> list[Case]:
    repo, head = state.repo, state.branch.head.commit
    paths = {skill.file(HOLDOUT) for skill in (state.skill, Skill(record.skill, record.path))}
    for commit in repo.text("rev-list", head, "--", *map(pathspec, paths)).split():
        for path in paths:
            tree = repo.objects.tree(commit)
            with suppress(FileError, NotFetched):
                entry, data = tree.entry(path), tree.read(path)
                if entry and data and holdout_hash(data) == record.holdout_hash:
                    return read_cases(read_checked_out(repo, {path: entry})[path], path).cases
    return []


def _context(state: SkillState, seal: Seal, lost: list[str]) -> str | None:
    """The champion keeps its own, unless other paths are sealed now."""
    earlier = _pinned_seal(state)
    if state.current and earlier and earlier.context == seal.context and not lost:
        return state.current.context
    return context_id(context_in(state.branch.tree, state.skill, seal), seal)


def only_adds(state: SkillState, seal: Seal, record: SealRecord) -> bool:
    earlier = _pinned_seal(state)
    if not earlier or record.changed:  # which a record of 0.2.0 alone may not show
        return False
    return seal.only_adds_to(earlier) and only_adds_cases(record, state.lineage)


def _pinned_seal(state: SkillState) -> Seal | None:
    return state.seal if state.pin and state.seal and state.seal.digest == state.pin.seal else None
