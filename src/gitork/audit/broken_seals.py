"""The command that mends a broken seal. After a merge or a rename, it is hard to find by hand."""

from collections.abc import Callable
from contextlib import suppress

from gitork.audit.lineage import pins_in
from gitork.audit.taking_pins import command_to_take, typed
from gitork.errors import FileError
from gitork.findings import Finding
from gitork.repo.git import Repo
from gitork.repo.objects import Tree
from gitork.skills.layout import HOLDOUT, SEAL, Skill
from gitork.skills.pin import Pin, read_pin
from gitork.skills.pin_history import pin_changes
from gitork.skills.seal import fix_for_broken_seal, read_seal, seal_faults


def with_command_to_undo(repo: Repo, tree: Tree, skill: Skill, finding: Finding) -> Finding:
    """The finding for one of the skill's seal faults, with a fix that can be pasted."""
    return finding._replace(fix=_fix(repo, tree, skill, finding) or finding.fix)


def _fix(repo: Repo, tree: Tree, skill: Skill, finding: Finding) -> str | None:
    try:
        pin = read_pin(tree, skill)
    except FileError:
        if finding.fix:  # it holds a conflict, and the last pin here may be the wrong side
            return None
        return _undo_damage_to_pin(repo, tree, skill)
    if pin:
        anywhere = ["--all", "--ignore-missing", "MERGE_HEAD"]
        undo = _undo(repo, skill, anywhere, lambda _, other: other == pin)
        return undo and fix_for_broken_seal(skill, undo)
    lock = skill.file(SEAL)
    # Sealing again takes a sound lock, a holdout, and a name that means this folder.
    is_name_taken = skill.name in pins_in(repo, tree)
    if finding.path == lock or not tree.entry(skill.file(HOLDOUT)) or is_name_taken:
        remove = f"git rm -qf -- {typed(repo, [lock])}"
        return f"undo that, or remove the lock, which no pin uses, with `{remove}` and commit"
    return None


def _undo_damage_to_pin(repo: Repo, tree: Tree, skill: Skill) -> str | None:
    """Takes the last pin of this folder. If the folder has moved since, its lock tells which."""
    history = ["--ignore-missing", "HEAD"]
    if undo := _undo(repo, skill, history, lambda there, _: there.path == skill.path):
        return undo
    with suppress(FileError):
        if seal := read_seal(tree, skill):
            pinned = pins_in(repo, tree)
            return _undo(
                repo,
                skill,
                history,
                lambda _, pin: pin.seal == seal.digest and pin.name not in pinned,
            )
    return None


def _undo(
    repo: Repo, skill: Skill, revisions: list[str], is_wanted: Callable[[Skill, Pin], bool]
) -> str | None:
    """Takes the sealed files of the newest commit that has a wanted pin and its whole seal."""
    for change in pin_changes(repo, *revisions):
        for there, pin in change.after.values():
            if is_wanted(there, pin) and not seal_faults(repo.objects.tree(change.commit), there):
                take = command_to_take(repo, change.commit[:12], there, skill)
                return f"undo that with `{take}` and commit"
    return None
