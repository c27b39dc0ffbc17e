"""Writing down a seal, as the record that goes in the ledger."""

from gitork.cases.case_set import CaseSet
from gitork.errors import FileError
from gitork.ledger.records import SealRecord
from gitork.reading.json import digest
from gitork.skills.content import content_in, require_self_contained
from gitork.skills.context import context_id, context_in
from gitork.skills.fitness import require_fit_for_a_version
from gitork.skills.layout import EVALS
from gitork.skills.seal import Seal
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
        requirements={
            case.id: digest([case.fingerprint, case.must])[-12:]
            for case in holdout.cases
            if case.must != case.must_words
        },
        added=[case for case in cases if case not in old],
        dropped=[case for case in old if case not in cases],
        lost=lost,
    )
    return record.with_values(changed=record.changed_since(before)) if before else record


def _context(state: SkillState, seal: Seal, lost: list[str]) -> str | None:
    """The champion keeps its own, unless other paths are sealed now."""
    earlier = _pinned_seal(state)
    if state.current and earlier and earlier.context == seal.context and not lost:
        return state.current.context
    return context_id(context_in(state.branch.tree, state.skill, seal), seal)


def only_adds(state: SkillState, seal: Seal, record: SealRecord) -> bool:
    earlier = _pinned_seal(state)
    return bool(earlier and seal.only_adds_to(earlier) and only_adds_cases(record, state.lineage))


def _pinned_seal(state: SkillState) -> Seal | None:
    return state.seal if state.pin and state.seal and state.seal.digest == state.pin.seal else None
