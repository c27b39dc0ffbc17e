"""What became of a pin that is no longer there, and the findings for one that went wrongly."""

from gitork.audit.pins import steps_since
from gitork.audit.taking_pins import command_to_finish, command_to_take, moved_to
from gitork.errors import FileError
from gitork.findings import Finding
from gitork.ledger.read import Ledger
from gitork.ledger.records import Kind, Record
from gitork.repo.git import Repo
from gitork.repo.objects import Tree
from gitork.skills.layout import PIN, Skill
from gitork.skills.pin import Pin, read_pin
from gitork.skills.pin_history import Pins
from gitork.text import shell_word


def retirement(ledger: Ledger, pin: Pin) -> list[Record]:
    """The records by which a pin was retired, newest first. Empty if it never was."""
    for record in ledger.records(pin.name):
        if record.kind == Kind.RETIRE and (steps := steps_since(ledger, record.id, pin)):
            return steps
    return []


def successor(
    repo: Repo, skill: Skill, before: Pins, after: Pins, old: Tree, new: Tree
) -> tuple[Skill, Pin] | None:
    """The pin of a new name that has taken over a skill's folder, which so is still gated."""
    if not (arrivals := [found for name, found in after.items() if name not in before]):
        return None
    path = moved_to(repo, skill, old, new).path
    return next((found for found in arrivals if found[0].path == path), None)


def deleted(repo: Repo, tree: Tree, earlier: tuple[Skill, Pin], last_seen_in: str) -> list[Finding]:
    """The finding for a pin that is gone from `tree` and was not retired.

    There is none for a pin that cannot be read, which is reported as that.
    """
    place, pin = earlier
    skill = moved_to(repo, place, repo.objects.tree(repo.text("rev-parse", last_seen_in)), tree)
    try:
        read_pin(tree, skill)
    except FileError:
        return []
    path = skill.file(PIN)
    restore = command_to_take(repo, last_seen_in, place, skill)
    retire = f"git ork retire {shell_word(pin.name)} -m REASON"
    message = f"{path}: deleted, which removes the gate from {pin.name}"
    fix = f"put it back with `{restore}`. To stop gating it, run `{retire}` while HEAD has the pin"
    return [Finding("seal", message, fix, pin.name, path)]


def astray(
    ledger: Ledger, found: tuple[Skill, Pin], earlier: tuple[Skill, Pin], label: str, commit: str
) -> Finding:
    """The finding for a pin that does not follow from the one in `commit`."""
    (skill, now), (place, then) = found, earlier
    path, name = skill.file(PIN), shell_word(then.name)
    take = command_to_take(ledger.repo, commit, place, skill)
    finish = command_to_finish(ledger.repo, then.name)
    next_step = f"`git ork promote {name}` tests your text against it"
    if steps_since(ledger, then.record, now):
        next_step = f"`git ork rollback {name} {now.record[:12]}` goes back to v{now.version}"
    names = ("", "") if now.name == then.name else (f"{now.name} ", f"{then.name} ")
    return Finding(
        "lineage",
        f"{path}: pins {names[0]}v{now.version} (record {now.record[:12]}), which does not follow "
        f"from {names[1]}v{then.version} (record {then.record[:12]}) in {label}",
        f"take that pin with `{take}`, and run `{finish}`. Then {next_step}",
        skill.name,
        path,
    )
