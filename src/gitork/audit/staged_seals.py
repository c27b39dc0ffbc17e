"""The seals and pins of a commit in the making, compared with its parents'."""

from contextlib import suppress
from functools import cached_property

from gitork.audit.pins import repeated_names, unvouched, vanished
from gitork.errors import FileError
from gitork.findings import Finding
from gitork.ledger.read import Ledger, fetched_tips
from gitork.repo.git import Repo
from gitork.repo.objects import Entry, Tree
from gitork.skills.discovery import skills_in
from gitork.skills.layout import PIN, Skill
from gitork.skills.pin import Pin, read_pin
from gitork.skills.pin_history import PIN_PATHSPEC
from gitork.skills.seal import seal_faults


def findings_brought(repo: Repo, folders: set[str], parents: list[str]) -> list[Finding]:
    """What is wrong with the staged seals and pins, and was not wrong in a parent."""
    # git knows which index this commit uses; under `commit -a` it is not the usual one.
    staged = _State(repo, repo.objects.tree(repo.text("write-tree")), folders)
    before = [_State(repo, repo.objects.tree(parent), folders) for parent in parents]
    inherited = {key for state in before for key in state.findings}
    findings = [finding for key, finding in staged.findings.items() if key not in inherited]
    ledger = Ledger(repo, fetched_tips(repo))
    for skill, pin in staged.pins.items():
        if any(pin in state.pins.values() for state in before):
            continue
        # A squash brings another branch's pin, whose record this clone need not have. CI does.
        if pin.record in ledger or not _is_on_another_branch(repo, staged.tree, skill):
            findings += unvouched(ledger, skill, pin)
    copies = repeated_names(staged.sealed)
    findings += [
        each for each in copies if not any(each in repeated_names(s.sealed) for s in before)
    ]
    # A pin that cannot be read is reported above, and has not vanished.
    names, paths = (
        {s.name for s in staged.sealed},
        {s.path for s in staged.sealed if s not in staged.pins},
    )
    for skill, pin in before[0].pins.items() if before else ():
        had_it = all(skill.name in {other.name for other in state.sealed} for state in before)
        if had_it and skill.name not in names and skill.path not in paths:
            findings += vanished(ledger, skill, pin, "HEAD")[0]
    return findings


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

    @cached_property
    def findings(self) -> dict[tuple[str, str, Entry | None], Finding]:
        """The broken seals, under keys that stay the same when their skill moves."""
        return {
            (
                skill.name,
                error.path.removeprefix(skill.path),
                self.tree.entry(error.path),
            ): Finding.of("seal", error, skill.name)
            for skill in self._touched
            for error in seal_faults(self.tree, skill)
        }
