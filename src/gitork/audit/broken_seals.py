"""The command that puts back the files of a broken seal, from a commit in which it is whole."""

from contextlib import suppress

from gitork.audit.taking_pins import command_to_take
from gitork.errors import FileError
from gitork.findings import Finding
from gitork.repo.git import Repo
from gitork.repo.objects import Tree
from gitork.skills.layout import Skill
from gitork.skills.pin import read_pin
from gitork.skills.pin_history import pin_changes
from gitork.skills.seal import fix_for_broken_seal, seal_faults


def with_command_to_undo(repo: Repo, tree: Tree, skill: Skill, finding: Finding) -> Finding:
    """After a merge or a rename, nobody could tell by hand which files the pin was made with."""
    with suppress(FileError):
        if not (pin := read_pin(tree, skill)):
            return finding
        for change in pin_changes(repo, "--all", "--ignore-missing", "MERGE_HEAD"):
            there, pin_there = change.after.get(pin.name, (skill, None))
            if pin_there == pin and not seal_faults(repo.objects.tree(change.commit), there):
                take = command_to_take(repo, change.commit[:12], there, skill)
                undo = f"undo that with `{take}` and commit"
                return finding._replace(fix=fix_for_broken_seal(skill, undo))
    return finding
