"""Sealing a holdout, and taking the gate off a skill again."""

from dataclasses import dataclass, field, replace

from gitork.bakeoff.panel import Backends
from gitork.cases.case_set import load_holdout
from gitork.errors import FileError, OrkError, SealBroken
from gitork.gate.open_cases import with_practice_cases
from gitork.gate.seal_needs import NeedsReview
from gitork.gate.seal_options import SealOptions, with_hashes, with_options
from gitork.gate.seal_record import only_adds, seal_record
from gitork.gate.seal_review import review_exposure, review_grading
from gitork.ledger.records import SHORT_ID_LENGTH, Kind, Record, SealRecord
from gitork.repo.git import Repo
from gitork.repo.objects import Entry, Tree
from gitork.repo.worktree import require_no_operation_in_progress, require_not_ignored
from gitork.skills.committing import Committing
from gitork.skills.discovery import Catalog
from gitork.skills.layout import (
    ENTRY,
    EVALS,
    HOLDOUT,
    MOCKS,
    PIN,
    PRACTICE,
    RUBRIC,
    SEAL,
    Skill,
    name_from,
)
from gitork.skills.loading import frontmatter_warnings
from gitork.skills.lost_records import trace_loss
from gitork.skills.names import require_own_name
from gitork.skills.pin_history import deleted_pin, earlier_pins
from gitork.skills.publish import Change, FileChange, Published, name_untracked, publish
from gitork.skills.seal import Seal, holdout_hash, read_seal, seal_faults, working_tree
from gitork.skills.state import Branch, SkillState
from gitork.skills.untracked import left_out_notes
from gitork.text import shell_word

_EXAMPLE_CASE = '{"id": "h1", "prompt": "...", "must": ["what a good answer does"]}'
_LOST = "no remote has record {record}, so the committed skill is the champion without it"


@dataclass
class Sealing:
    """The sealing of one skill, which can be planned again until it goes through."""

    catalog: Catalog
    skill: Skill
    options: SealOptions
    reason: str
    committing: Committing
    give_up: bool = False  # on a pinned record that the ledger lacks
    is_one_of_all: bool = False  # then practice cases may stand in for a missing holdout
    backends: Backends = field(default_factory=Backends)
    rewrites: dict[str, Entry] = field(default_factory=dict)  # by the pre-commit hook
    warnings: list[str] = field(default_factory=list)
    unchanged: Record | None = None

    def plan(self, branch: Branch) -> list[Change]:
        working = working_tree(branch.repo, branch.tree, {self.skill: None})
        changes = self.changes(branch, working)
        name_what_is_added(branch.repo, self.committing, changes)
        return changes

    def changes(self, branch: Branch, working: Tree) -> list[Change]:
        """None if the skill is already sealed exactly so."""
        state, skill = SkillState(branch, self.skill), self.skill
        state.require_in_place()
        is_pinned = state.pin is not None
        # Deleting a pin by hand must not turn sealing again into a first seal.
        state.pin = state.pin or deleted_pin(branch.ledger, branch.head.commit, skill.name)
        lost = self._give_up_lost_records(state)
        require_own_name(state, self.catalog)
        found = read_seal(working, skill) or state.seal or Seal()
        if not is_pinned and self._starts_open(state, working):
            found = found.model_copy(update={"open": True})
        self._require_files(branch, working, is_open=found.open)
        options = self.options
        if options.does_without and is_pinned and self.is_one_of_all:  # it is for those left out
            options = replace(options, gives_declared=None, does_without=False)
        seal, seen = with_options(found, options, state, working)
        working, self.warnings = seen, []
        if seal.open:
            replacing = bool(self.reason)
            working, self.warnings = with_practice_cases(state, seen, seal, replacing=replacing)
        working = working.edited(self.rewrites)
        holdout = load_holdout(branch.repo, working, skill, seal)
        self.warnings += review_grading(holdout, skill)
        needs = NeedsReview(state, holdout, self.backends)
        if options.does_without:
            seal = needs.seal_that_does_without()
        elif not (options.chooses_tools or any(record.seal for record in state.lineage)):
            needs.require_met(options.command, expects_default_runner=self.is_one_of_all)
        seal = with_hashes(seal, holdout, working, skill)
        if (
            is_pinned
            and not lost
            and state.lineage[0].seal == seal.digest
            and not seal_faults(branch.tree, skill)
        ):
            self.unchanged = next(each for each in state.lineage if each.kind == Kind.SEAL)
            return []
        record = seal_record(state, replace(holdout, seal=seal), self.reason, lost)
        if lost:
            self.warnings.append(_LOST.format(record=lost[0][:SHORT_ID_LENGTH]))
        elif is_pinned and only_adds(state, seal, record):
            record = record.with_values(only_adds=True, waiver=False)
        elif not self.reason:
            self._require_first_seal(state, found, seal)
        self.warnings += review_exposure(state, holdout, record)
        self.warnings += frontmatter_warnings(skill, state.committed)
        self.warnings += needs.warnings(seal)
        return [Change(record, skill, _files(state, working, seen, seal))]

    def _starts_open(self, state: SkillState, working: Tree) -> bool:
        """Retiring deletes the seal, but cases that were open do not become secret by that."""
        if (holdout := working.read(self.skill.file(HOLDOUT))) is None:
            return self.is_one_of_all
        seals = (record for record in state.lineage if isinstance(record, SealRecord))
        return any(seal.open and seal.holdout_hash == holdout_hash(holdout) for seal in seals)

    def _give_up_lost_records(self, state: SkillState) -> list[str]:
        """Puts the last record that the ledger has in effect instead. Returns those it lacks."""
        pin = state.pin
        if not (self.give_up and self.reason and pin and pin.record not in state.ledger):
            return []
        earlier = earlier_pins(state.repo, state.branch.head.commit, pin.name)
        lost, state.current = trace_loss(state.ledger, pin, earlier)
        return lost

    def _require_files(self, branch: Branch, working: Tree, *, is_open: bool) -> None:
        skill, path = self.skill, self.skill.file(HOLDOUT)
        if not branch.tree.entry(skill.file(ENTRY)):
            problem = "is not committed, and a seal adopts the committed skill as its champion"
            raise FileError(skill.file(ENTRY), None, problem, "commit it first")
        if working.entry(path):
            return
        require_not_ignored(branch.repo, [path])
        fix = f"write one case a line: {_EXAMPLE_CASE}"
        if not working.entry(skill.file(PRACTICE)):
            raise FileError(path, None, "does not exist", fix)
        if not is_open:
            fix += ". Or seal its practice cases as they are, with `git ork seal --all`"
            raise FileError(path, None, "does not exist", fix)

    def _require_first_seal(self, state: SkillState, found: Seal, seal: Seal) -> None:
        command = self.options.command
        if self.is_one_of_all:  # a reason for all would let in edits to other skills' cases too
            name = shell_word(self.skill.name)
            command = " ".join(name if word == "--all" else word for word in command.split(" "))
        fix = f"say why: `{command} -m REASON`"
        if any(record.seal for record in state.lineage):
            message = f"{self.skill.name} was sealed before, so this needs a reason"
            raise OrkError(f"{message}. Only adding cases needs none", fix)
        if found.hash and found.hash != seal.hash:
            message = f"{self.skill.file(HOLDOUT)} does not match the lock that is already there"
            raise SealBroken(message, fix)


def name_what_is_added(repo: Repo, committing: Committing, changes: list[Change]) -> None:
    """Tells the user of untracked files that sealing commits, or leaves out as stray."""
    if not changes:
        return
    for note in left_out_notes(repo, [change.skill.file(EVALS) for change in changes]):
        committing.note(note)
    unexpected = {
        path: file
        for change in changes
        for path, file in change.files.items()
        if path not in map(change.skill.file, (HOLDOUT, MOCKS, PRACTICE, RUBRIC))
    }
    name_untracked(repo, committing, unexpected)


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
    sealing = Sealing(catalog, skill, options, reason.strip(), committing, give_up)
    published = publish(repo, sealing.plan, committing, sealing.rewrites.update)
    warnings = [f"warning: {warning}" for warning in sealing.warnings]
    if sealing.unchanged:
        remark = f"{skill.name} was already sealed like this, so nothing was done."
        return Published([sealing.unchanged], remarks=[*published.remarks, *warnings, remark])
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
