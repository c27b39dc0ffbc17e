"""The seals and pins of a commit in the making, compared with its parents'."""

from contextlib import suppress
from functools import cached_property

from gitork.audit.broken_seals import with_command_to_undo
from gitork.audit.pin_conflicts import with_conflicts_explained
from gitork.audit.pins import repeated_names, unvouched, without_ambiguous
from gitork.audit.shared_pins import dropped_here
from gitork.audit.succession import deleted, retirement, successor
from gitork.errors import FileError
from gitork.findings import Finding
from gitork.ledger.read import Ledger, fetched_tips
from gitork.repo.git import Repo
from gitork.repo.objects import Entry, Tree
from gitork.skills.discovery import skills_in
from gitork.skills.layout import PIN, PIN_PATHSPEC, Skill
from gitork.skills.pin import Pin, read_pin
from gitork.skills.pin_history import Pins
from gitork.skills.seal import seal_faults


def findings_brought(repo: Repo, folders: set[str], parents: list[str]) -> list[Finding]:
    """What is wrong with the staged seals and pins, and was not wrong in a parent."""
    # git knows which index this commit uses; under `commit -a` it is not the usual one.
    staged = _State(repo, repo.objects.tree(repo.text("write-tree")), folders)
    before = [_State(repo, repo.objects.tree(parent), folders) for parent in parents]
    inherited = {key for state in before for key in state.findings}
    findings = [
        with_command_to_undo(repo, staged.tree, skill, finding)
        for key, (skill, finding) in staged.findings.items()
        if key not in inherited
    ]
    if findings:
        findings = with_conflicts_explained(repo, findings)
    ledger = Ledger(repo, fetched_tips(repo))
    for skill, pin in staged.pins.items():
        if any(pin in state.pins.values() for state in before):
            continue
        # A squash brings another branch's pin, whose record this clone need not have. CI does.
        if pin.record in ledger or not _is_on_another_branch(repo, staged.tree, skill):
            findings += unvouched(ledger, skill, pin)
    old_copies = [each for state in before for each in repeated_names(state.sealed)]
    copies = [each for each in repeated_names(staged.sealed) if each not in old_copies]
    findings += copies + _deleted(ledger, staged, before) + _dropped(ledger, staged, parents)
    return without_ambiguous(findings, copies)


def _deleted(ledger: Ledger, staged: "_State", before: list["_State"]) -> list[Finding]:
    if not before:
        return []
    repo, head, findings = ledger.repo, before[0], []
    names = {skill.name for skill in staged.sealed}
    for skill, pin in head.pins.items():
        had_it = all(skill.name in {other.name for other in state.sealed} for state in before)
        if not had_it or skill.name in names or retirement(ledger, pin):
            continue
        if not successor(repo, skill, head.by_name, staged.by_name, head.tree, staged.tree):
            findings += deleted(repo, staged.tree, (skill, pin), "HEAD")
    return findings


def _dropped(ledger: Ledger, staged: "_State", parents: list[str]) -> list[Finding]:
    """The shared champions that this commit gives up, and that no parent had given up."""
    if not (findings := dropped_here(ledger, staged.tree, parents)):
        return []
    inherited = {
        finding.skill
        for parent in parents
        for finding in dropped_here(ledger, ledger.repo.objects.tree(parent), [parent])
    }
    return [finding for finding in findings if finding.skill not in inherited]


def _is_on_another_branch(repo: Repo, tree: Tree, skill: Skill) -> bool:
    entry = tree.entry(skill.file(PIN))
    others = ("--all", "--ignore-missing", "FETCH_HEAD", "--not", "HEAD", "--", PIN_PATHSPEC)
    return bool(
        entry and repo.text("log", "-1", "--format=%H", f"--find-object={entry.id}", *others)
    )


class _State:
    """The seals and pins of one tree: the staged one, or a parent's."""

    def __init__(self, repo: Repo, tree: Tree, folders: set[str]) -> None:
        self.tree = tree
        skills = skills_in(repo, tree)
        self.sealed = [skill for skill in skills if tree.entry(skill.file(PIN))]
        self._touched = [skill for skill in skills if skill.path in folders]

    @cached_property
    def pins(self) -> dict[Skill, Pin]:
        pins = {}
        for skill in self._touched:
            with suppress(FileError):
                if pin := read_pin(self.tree, skill):
                    pins[skill] = pin
        return pins

    @property
    def by_name(self) -> Pins:
        return {pin.name: (skill, pin) for skill, pin in self.pins.items()}

    @cached_property
    def findings(self) -> dict[tuple[str, str, Entry | None], tuple[Skill, Finding]]:
        """The broken seals, under keys that stay the same when their skill moves."""
        return {
            (
                skill.name,
                error.path.removeprefix(skill.path),
                self.tree.entry(error.path),
            ): (skill, Finding.of("seal", error, skill.name))
            for skill in self._touched
            for error in seal_faults(self.tree, skill)
        }
