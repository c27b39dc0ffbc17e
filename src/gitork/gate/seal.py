"""Sealing a holdout, and taking the gate off a skill again."""

from dataclasses import dataclass, field, replace

from gitork.cases.case_set import CaseSet, load_holdout
from gitork.errors import FileError, OrkError, SealBroken
from gitork.gate.seal_options import SealOptions, with_hashes, with_options
from gitork.gate.seal_review import review_exposure, review_grading
from gitork.ledger.records import SHORT_ID_LENGTH, Kind, Record, SealRecord
from gitork.reading.json import digest
from gitork.repo.git import Repo
from gitork.repo.objects import Entry, Tree
from gitork.repo.worktree import require_no_operation_in_progress
from gitork.skills.committing import Committing
from gitork.skills.content import content_in, require_self_contained
from gitork.skills.context import context_id, context_id_of, context_in
from gitork.skills.discovery import Catalog
from gitork.skills.layout import (
    ENTRY,
    EVALS,
    HOLDOUT,
    PIN,
    PRACTICE,
    RUBRIC,
    SEAL,
    Skill,
    name_from,
)
from gitork.skills.loading import require_still_loadable
from gitork.skills.lost_records import trace_loss
from gitork.skills.pin_history import deleted_pin, earlier_pins
from gitork.skills.publish import Change, FileChange, Published, name_untracked, publish
from gitork.skills.release import require_own_name
from gitork.skills.seal import Seal, read_seal, seal_faults, working_tree
from gitork.skills.state import Branch, SkillState
from gitork.skills.untracked import left_out_notes
from gitork.skills.versions import version_content
from gitork.skills.yardstick import only_adds_cases
from gitork.text import shell_word

_EXAMPLE_CASE = '{"id": "h1", "prompt": "...", "must": ["what a good answer does"]}'
_LOST = "no remote has record {record}, so the committed skill is the champion without it"


@dataclass
class _Sealing:
    catalog: Catalog
    skill: Skill
    options: SealOptions
    reason: str
    committing: Committing
    give_up: bool = False  # on a pinned record that the ledger lacks
    rewrites: dict[str, Entry] = field(default_factory=dict)  # by the pre-commit hook
    warnings: list[str] = field(default_factory=list)
    unchanged: Record | None = None

    def plan(self, branch: Branch) -> list[Change]:
        state, skill = SkillState(branch, self.skill), self.skill
        state.require_in_place()
        is_pinned = state.pin is not None
        # Deleting a pin by hand must not turn sealing again into a first seal.
        state.pin = state.pin or deleted_pin(branch.ledger, branch.head.commit, skill.name)
        lost = self._give_up_lost_records(state)
        require_own_name(state, self.catalog)
        working = working_tree(branch.repo, branch.tree, {skill: None})
        self._require_files(branch, working)
        found = read_seal(working, skill) or state.seal or Seal()
        seal, seen = with_options(found, self.options, state, working)
        working = seen.edited(self.rewrites)
        holdout = load_holdout(branch.repo, working, skill, seal)
        self.warnings = review_grading(holdout, skill)
        seal = with_hashes(seal, holdout, working, skill)
        if (
            is_pinned
            and not lost
            and state.lineage[0].seal == seal.digest
            and not seal_faults(branch.tree, skill)
        ):
            self.unchanged = next(each for each in state.lineage if each.kind == Kind.SEAL)
            return []
        record = _record(state, replace(holdout, seal=seal), self.reason, lost)
        if lost:
            self.warnings.append(_LOST.format(record=lost[0][:SHORT_ID_LENGTH]))
        elif is_pinned and _only_adds(state, seal, record):
            record = record.with_values(only_adds=True, waiver=False)
        elif not self.reason:
            self._require_first_seal(state, found, seal)
        self.warnings += review_exposure(state, holdout, record)
        files = _files(state, working, seen, seal)
        self._name_untracked(branch.repo, files)
        return [Change(record, skill, files)]

    def _name_untracked(self, repo: Repo, files: dict[str, FileChange]) -> None:
        for note in left_out_notes(repo, [self.skill.file(EVALS)]):
            self.committing.note(note)
        expected = set(map(self.skill.file, (HOLDOUT, PRACTICE, RUBRIC)))
        others = {path: file for path, file in files.items() if path not in expected}
        name_untracked(repo, self.committing, others)

    def _give_up_lost_records(self, state: SkillState) -> list[str]:
        """Puts the last record that the ledger has in effect instead. Returns those it lacks."""
        pin = state.pin
        if not (self.give_up and self.reason and pin and pin.record not in state.ledger):
            return []
        earlier = earlier_pins(state.repo, state.branch.head.commit, pin.name)
        lost, state.current = trace_loss(state.ledger, pin, earlier)
        return lost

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

    def _require_first_seal(self, state: SkillState, found: Seal, seal: Seal) -> None:
        fix = f"say why: `git ork seal {shell_word(self.skill.name)} -m REASON`"
        if any(record.seal for record in state.lineage):
            message = f"{self.skill.name} was sealed before, so this needs a reason"
            raise OrkError(f"{message}. Only adding cases needs none", fix)
        if found.hash and found.hash != seal.hash:
            message = f"{self.skill.file(HOLDOUT)} does not match the lock that is already there"
            raise SealBroken(message, fix)


def seal_holdout(
    repo: Repo,
    name: str,
    options: SealOptions,
    reason: str,
    committing: Committing,
    *,
    new_name: str | None = None,
    give_up: bool = False,
) -> Published:
    """Gives the earlier record, and makes none, if the skill is already sealed exactly so.

    With `give_up`, a pinned record that the ledger lacks counts as lost for good.
    """
    catalog = Catalog(repo)
    skill = catalog.find(name)
    require_no_operation_in_progress(repo)
    if new_name and new_name != skill.name:
        if catalog.is_sealed(skill):
            raise OrkError(
                f"{skill.name} is sealed, which fixed the name of its versions",
                _how_to_rename(repo, catalog, skill, new_name),
            )
        if new_name != name_from(new_name):
            raise OrkError(f"{new_name} cannot be part of a tag", f"try {name_from(new_name)}")
        skill = Skill(new_name, skill.path)
    sealing = _Sealing(catalog, skill, options, reason.strip(), committing, give_up)
    published = publish(repo, sealing.plan, committing, sealing.rewrites.update)
    if sealing.unchanged:
        remark = f"{skill.name} was already sealed like this, so nothing was done."
        return Published([sealing.unchanged], remarks=[*published.remarks, remark])
    warnings = [f"warning: {warning}" for warning in sealing.warnings]
    return replace(published, remarks=published.remarks + warnings)


def _how_to_rename(repo: Repo, catalog: Catalog, skill: Skill, new_name: str) -> str:
    place, name = shell_word(repo.as_typed(skill.shown_path)), shell_word(name_from(new_name))
    seal = f"git ork seal {place if '/' in place else f'./{place}'} --name {name}"
    if len(list(filter(catalog.is_sealed, catalog.named(skill.name)))) > 1:
        pin = shell_word(repo.as_typed(skill.file(PIN)))
        unpin = f"git rm -q {pin} && git commit -m 'Unpin a copy of a skill' {pin}"
        return f"to make this copy a skill of its own, run `{unpin} && {seal}`"
    reason = shell_word(f"Renamed to {name_from(new_name)}")
    retire = f"git ork retire {shell_word(skill.name)} -m {reason}"
    return (
        "commands take its folder's name too. To start its versions afresh under the new name, "
        f"which is a waiver, run `{retire} && {seal} -m {reason}`"
    )


def _record(state: SkillState, holdout: CaseSet, reason: str, lost: list[str]) -> SealRecord:
    skill, seal, current = state.skill, holdout.seal, state.current
    if state.pin and current and not lost:
        content = version_content(state.repo, current)
        if inside := [path for path in seal.files if content.entry(path)]:
            problem = "is part of the champion, which sealing again never changes"
            raise FileError(skill.file(inside[0]), None, problem, f"use a copy under {EVALS}/")
    else:
        content = content_in(state.branch.tree, skill, seal)
        require_self_contained(content, skill)
        require_still_loadable(state, content)
    same = current if current and current.content == content.id else state.versions.holding(content)
    before = next((each.cases for each in state.lineage if isinstance(each, SealRecord)), None)
    cases = {
        case.id: digest([case.fingerprint, *(seal.files[path] for path in case.files)])[-12:]
        for case in sorted(holdout.cases, key=lambda case: case.id)
    }
    taken = state.pin.version if state.pin else ""  # a lost record's number is taken too
    old = cases if before is None else before
    return SealRecord(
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
        no_worse=seal.no_worse,
        no_worse_test=seal.no_worse_test,
        runner_model=seal.runner_model,
        judge_model=seal.judge_model,
        weights=holdout.rubric.weights,
        blockers=holdout.rubric.blockers,
        cases=cases,
        added=[case for case in cases if case not in old],
        changed=[case for case in cases if old.get(case, cases[case]) != cases[case]],
        dropped=[case for case in old if case not in cases],
        lost=lost,
    )


def _context(state: SkillState, seal: Seal, lost: list[str]) -> str | None:
    """The champion keeps its own, unless other paths are sealed now."""
    earlier = _pinned_seal(state)
    if state.current and earlier and earlier.context == seal.context and not lost:
        return context_id_of(state, state.current)
    return context_id(context_in(state.branch.tree, state.skill, seal), seal)


def _only_adds(state: SkillState, seal: Seal, record: SealRecord) -> bool:
    earlier = _pinned_seal(state)
    return bool(earlier and seal.only_adds_to(earlier) and only_adds_cases(record, state.lineage))


def _pinned_seal(state: SkillState) -> Seal | None:
    return state.seal if state.pin and state.seal and state.seal.digest == state.pin.seal else None


def _files(state: SkillState, working: Tree, seen: Tree, seal: Seal) -> dict[str, FileChange]:
    skill, evals = state.skill, state.skill.file(EVALS)
    paths = {
        *state.branch.tree.subtree(evals).files(evals),
        *working.subtree(evals).files(evals),
    }
    paths.update(map(skill.file, seal.files))
    files = {path: FileChange(working.entry(path), seen.entry(path)) for path in paths}
    files[skill.file(SEAL)] = FileChange(working.objects.add_file(seal.to_bytes()), force=True)
    return files


def retire(repo: Repo, name: str, reason: str, committing: Committing) -> Published:
    """Removes the pin and the seal. The cases, the versions and the records stay."""
    skill = Catalog(repo).find(name)
    require_no_operation_in_progress(repo)

    def plan(branch: Branch) -> list[Change]:
        state = SkillState(branch, skill)
        if not (state.pin and state.current):
            raise OrkError(f"{skill.name} is not sealed")
        record = Record(
            kind=Kind.RETIRE,
            skill=skill.name,
            path=skill.path,
            reason=reason,
            replaces=state.current.id,
            version=state.current.version,
            content=state.current.content,
            minted_by=state.current.version_id,
            waiver=True,
        )
        removed = {skill.file(path): FileChange(None, force=True) for path in (PIN, SEAL)}
        return [Change(record, skill, removed)]

    return publish(repo, plan, committing)
