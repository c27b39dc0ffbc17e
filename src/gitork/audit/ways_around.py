"""Changes that put text in front of an agent, in a sealed skill's name, where no run sees it.

Each may be meant, so each counts as a waiver.
"""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath

from gitork.audit.base import Base
from gitork.errors import FileError
from gitork.findings import Finding
from gitork.repo.objects import Tree
from gitork.skills.content import content_in, folder_in, follow_links, nested_skills
from gitork.skills.context import ways_out
from gitork.skills.layout import ENTRY, Skill
from gitork.skills.pin_history import Pins
from gitork.skills.seal import read_seal

LET_IN = "a reviewer lets it in, and CI then passes --allow-waivers"


def ways_around(base: Base, pins: Pins, before: Pins) -> list[Finding]:
    """Those that the pull request brings to the skills that were sealed before it."""
    findings: list[Finding] = []
    for name in sorted(pins.keys() & before.keys()):
        was, now = before[name][0], pins[name][0]
        findings += _place_taken(base.merged.tree, was, now)
        with suppress(FileError):  # a damaged lock is reported as that
            findings += _folders_split_off(base, was, now)
            findings += _links_out_of_the_context(base, now)
    return list({finding.path: finding for finding in findings}.values())  # skills share contexts


def _place_taken(tree: Tree, was: Skill, now: Skill) -> Iterator[Finding]:
    """Agents find a skill by its folder, so moving a sealed one aside takes the gate off it."""
    if was.path == now.path:
        return
    if follow_links(tree, was.shown_path) == follow_links(tree, now.shown_path):
        return  # a link to the new place was left behind
    path = was.file(ENTRY)
    folders = filter(None, (tree.entry(str(each)) for each in PurePosixPath(path).parents[:-1]))
    if tree.entry(path) or any(each.is_symlink or each.is_submodule for each in folders):
        what = f"the sealed skill {was.name} moved away, and another took its place"
        yield Finding("waiver", f"{was.shown_path}: {what}", LET_IN, was.name, path)


def _folders_split_off(base: Base, was: Skill, now: Skill) -> Iterator[Finding]:
    """A folder that gains a SKILL.md is no longer content, though the skill can still read it."""
    if not base.changes(*now.places):
        return
    for inner in sorted(nested_skills(folder_in(base.merged.tree, now))):
        if content_in(base.before, was).entry(inner):
            path = now.file(inner)
            what = f"was part of {now.name}, and as a skill of its own is no longer graded with it"
            yield Finding("waiver", f"{path}: {what}", LET_IN, now.name, path)


def _links_out_of_the_context(base: Base, skill: Skill) -> Iterator[Finding]:
    seal = read_seal(base.merged.tree, skill)
    if not (seal and base.changes(*seal.context)):
        return
    for path in filter(base.changes, ways_out(base.merged.tree, skill, seal)):
        message = f"{path}: leads out of the context of {skill.name}, so no run has it"
        fix = f"replace it with a copy of its target; or {LET_IN}"
        yield Finding("waiver", message, fix, skill.name, path)
