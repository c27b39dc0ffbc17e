"""Whether each pin follows from the one before it: on a base branch, or in HEAD's own history."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, takewhile

from gitork.audit.base import Base
from gitork.audit.pins import steps_since
from gitork.audit.succession import astray, deleted, retirement, successor
from gitork.audit.ways_around import ways_around
from gitork.errors import FileError
from gitork.findings import Finding
from gitork.ledger.records import Kind, Record, SealRecord, Verdict
from gitork.repo.git import Repo, pathspec
from gitork.repo.objects import Tree
from gitork.skills.content import content_in
from gitork.skills.discovery import skills_in
from gitork.skills.layout import PIN, Skill
from gitork.skills.pin import Pin, read_pin
from gitork.skills.pin_history import PinChange, Pins, pin_changes
from gitork.skills.seal import Seal
from gitork.skills.state import Branch
from gitork.skills.yardstick import only_adds_cases


@dataclass
class Lineage:
    """What a branch has done to the pins since its base, and what is wrong with that."""

    findings: list[Finding] = field(default_factory=list)
    steps: list[Record] = field(default_factory=list)  # what this branch adds to the base
    waivers: list[Record] = field(default_factory=list)
    displaced: list[Finding] = field(default_factory=list)


def pins_in(repo: Repo, tree: Tree) -> Pins:
    return pins_of(tree, skills_in(repo, tree))


def pins_of(tree: Tree, skills: list[Skill]) -> Pins:
    pins = {}
    for skill in skills:
        with suppress(FileError):
            if pin := read_pin(tree, skill):
                pins[pin.name] = (skill, pin)
    return pins


def since_base(against: Base, pins: Pins) -> Lineage:
    """Checks that each pin which this branch changed follows from the base's, by records."""
    branch, base, commit, fork_tree = against.merged, against.name, against.commit, against.before
    repo, ledger, lineage = branch.repo, branch.ledger, Lineage()
    based = pins_in(repo, repo.objects.tree(commit))
    forked = based if against.start == commit else pins_in(repo, fork_tree)
    for name in sorted(pins.keys() | based.keys()):
        now, then = _pin(pins, name), _pin(based, name)
        retired = retirement(ledger, then) if then and not now else []
        if then and not (now or retired):
            # Two branches may each have sealed one folder, under two names.
            other = successor(repo, based[name][0], based, pins, fork_tree, branch.tree)
            if other and other[1] != _pin(forked, other[1].name):
                lineage.findings.append(astray(ledger, other, based[name], base, commit[:12]))
                continue
        if now in (then, _pin(forked, name)) or (now and now.record not in ledger):
            continue  # not this branch's doing, or already reported
        if now and not then:
            lineage.steps += takewhile(lambda record: record.seal, ledger.chain(now.record))
        elif then and not now:
            if retired:
                lineage.steps += retired
            else:
                lineage.findings += deleted(repo, branch.tree, based[name], commit[:12])
        elif now and then:
            if (since := steps_since(ledger, now.record, then)) is None:
                lineage.findings.append(astray(ledger, pins[name], based[name], base, commit[:12]))
            lineage.steps += since or []
    lineage.waivers = [step for step in lineage.steps if _is_waiver(branch, step, lineage, commit)]
    lineage.displaced = ways_around(against, pins, forked)
    return lineage


def _is_waiver(branch: Branch, record: Record, lineage: Lineage, base: str) -> bool:
    """Whether the record went around the gate, by what it did and not by what it says."""
    if isinstance(record, SealRecord) and record.lost:
        return True
    earlier = list(branch.ledger.chain(record.replaces))
    if isinstance(record, Verdict) or not any(each.seal for each in earlier):
        return False
    if isinstance(record, SealRecord) and record.only_adds:
        return not only_adds_cases(record, earlier)
    if record.kind == Kind.ROLLBACK:
        known = (each.context for each in earlier if each.content == record.content)
        if earlier[0].context and record.context not in (earlier[0].context, *known):
            return True
        here = (each.content for each in earlier if each in lineage.steps)
        return record.content not in chain(here, _contents_of(branch, record, earlier, base))
    # Between a retirement and a new seal, the skill was nobody's to police.
    return record.kind == Kind.SEAL or earlier[0].seal is not None


def _contents_of(branch: Branch, record: Record, earlier: list[Record], base: str) -> Iterator[str]:
    """What the base's history has had in effect: each champion, and the skill before its seal."""
    repo = branch.repo
    for change in pin_changes(repo, base):
        if pin := _pin(change.after, record.skill):
            yield pin.content
    for path in {each.path for each in earlier}:
        skill = Skill(record.skill, path)
        for commit in repo.text("rev-list", "--first-parent", base, "--", pathspec(path)).split():
            if not (tree := repo.objects.tree(commit)).entry(skill.file(PIN)):
                yield content_in(tree, skill, Seal()).id


def in_own_history(branch: Branch, pins: Pins, *, but: list[Finding]) -> list[Finding]:
    """Findings for pins that were deleted, or put back to older ones, by hand.

    It serves when there is no base to compare with. `but` are the pins that were found already.
    """
    ledger = branch.ledger
    replaced = {record.replaces for record in ledger.in_effect()}
    sealed = {record.skill for record in ledger.in_effect() if record.seal}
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
            if now and steps_since(ledger, then.record, now):
                findings.append(astray(ledger, pins[name], (skill, then), before, before))
            elif not now and _was_deleted(branch, change, name):
                findings += deleted(branch.repo, branch.tree, (skill, then), before)
    return [each for each in findings if each.path not in {other.path for other in but}]


def _was_deleted(branch: Branch, change: PinChange, name: str) -> bool:
    repo, (skill, pin) = branch.repo, change.before[name]
    if retirement(branch.ledger, pin):
        return False
    old, new = (repo.objects.tree(repo.text("rev-parse", change.commit + up)) for up in ("^", ""))
    return not successor(repo, skill, change.before, change.after, old, new)


def _pin(pins: Pins, name: str) -> Pin | None:
    return pins[name][1] if name in pins else None
