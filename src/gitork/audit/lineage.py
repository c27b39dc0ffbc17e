"""Whether each pin follows from the one before it: on a base branch, or in HEAD's own history."""

from contextlib import suppress
from dataclasses import dataclass, field
from itertools import takewhile

from gitork.audit.findings import Finding
from gitork.audit.pin_history import Pins, pin_changes
from gitork.audit.pins import steps_since, vanished
from gitork.errors import FileError, OrkError
from gitork.ledger.records import Record
from gitork.repo.git import Repo, as_text
from gitork.repo.objects import Tree
from gitork.repo.refs import resolve
from gitork.skills.discovery import skills_in
from gitork.skills.layout import PIN, Skill
from gitork.skills.pin import Pin, read_pin
from gitork.skills.standing import Branch
from gitork.text import shell_word


@dataclass
class Lineage:
    findings: list[Finding] = field(default_factory=list)
    steps: list[Record] = field(default_factory=list)  # what this branch adds to the base


def pins_in(repo: Repo, tree: Tree) -> Pins:
    pins = {}
    for skill in skills_in(repo, tree):
        with suppress(FileError):
            if pin := read_pin(tree, skill):
                pins[pin.name] = (skill, pin)
    return pins


def since_base(branch: Branch, pins: Pins, base: str) -> Lineage:
    repo, ledger, lineage = branch.repo, branch.ledger, Lineage()
    commit = resolve(repo, f"{base}^{{commit}}") or resolve(repo, f"origin/{base}^{{commit}}")
    if not commit:
        raise OrkError(f"the base {base} is not in this clone", "pass --fetch")
    based = pins_in(repo, repo.objects.tree(commit))
    fork = as_text(repo.attempt("merge-base", commit, branch.head.commit).stdout).strip() or commit
    forked = based if fork == commit else pins_in(repo, repo.objects.tree(fork))
    for name in sorted(pins.keys() | based.keys()):
        now, then = _pin(pins, name), _pin(based, name)
        if now in (then, _pin(forked, name)) or (now and now.record not in ledger):
            continue  # not this branch's doing, or already reported
        if now and not then:
            lineage.steps += takewhile(lambda record: record.seal, ledger.chain(now.record))
        elif then and not now:
            if not _is_damaged(branch.tree, based[name][0]):
                findings, steps = vanished(ledger, based[name][0], then, commit[:12])
                lineage.findings += findings
                lineage.steps += steps
        elif now and then:
            if (since := steps_since(ledger, now.record, then)) is None:
                lineage.findings.append(_astray(pins[name][0], now, based[name], base, commit[:12]))
            lineage.steps += since or []
    return lineage


def in_own_history(branch: Branch, pins: Pins) -> list[Finding]:
    """Without a base: a pin that was deleted, or put back to an older one, by hand."""
    ledger = branch.ledger
    replaced = {record.replaces for record in ledger.records() if record.version}
    sealed = {record.skill for record in ledger.records() if record.seal}
    suspects = {name for name in sealed if name not in pins or pins[name][1].record in replaced}
    findings = []
    for change in (
        pin_changes(branch.repo, "--first-parent", branch.head.commit) if suspects else ()
    ):
        for name in suspects & change.before.keys():
            (skill, then), now = change.before[name], _pin(pins, name)
            if now == then:
                continue
            suspects.remove(name)
            before = f"{change.commit[:12]}^"
            if not now and not _is_damaged(branch.tree, skill):
                findings += vanished(ledger, skill, then, before)[0]
            elif now and steps_since(ledger, then.record, now):
                findings.append(_astray(pins[name][0], now, (skill, then), before, before))
    return findings


def _pin(pins: Pins, name: str) -> Pin | None:
    return pins[name][1] if name in pins else None


def _is_damaged(tree: Tree, skill: Skill) -> bool:
    try:
        read_pin(tree, skill)
    except FileError:
        return True
    return False


def _astray(skill: Skill, now: Pin, earlier: tuple[Skill, Pin], label: str, commit: str) -> Finding:
    path, (place, then) = skill.file(PIN), earlier
    source = f"{commit}:{place.file(PIN)}"
    return Finding(
        "lineage",
        f"{path}: pins v{now.version}, which does not follow from v{then.version} in {label}",
        f"take that pin with `git show {shell_word(source)} > {shell_word(path)}` and commit; then "
        f"`git ork promote {shell_word(skill.name)}`, or `git ork rollback` to go back",
        skill.name,
        path,
    )
