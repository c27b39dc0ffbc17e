"""The rules for which skills exist, which commands, hooks and completion all go by.

Hooks import this, so it imports nothing slow and runs no git.
"""

import fnmatch
import os
import posixpath
from collections.abc import Iterable

from gitork.skills.layout import (
    ENTRY,
    EVALS,
    HOMES,
    PIN,
    SNAPSHOTS,
    Skill,
    folder_of,
    is_sample,
    name_from,
    skill_in_file,
)

IGNORE_SETTING = "ork.ignore"
# What to ask `git ls-files` for, to get the paths that `skill_folders` looks at.
PATHSPECS = (f":(glob)**/{ENTRY}", f":(glob)**/{PIN}", f":(glob){HOMES}/**/{EVALS}/**")

_BUILD_FOLDERS = frozenset({"build", "dist", "out", "plugins"})


def skill_folders(paths: Iterable[str]) -> list[str]:
    """The folders that these files make skills of, leaving out the samples inside other skills.

    A pin makes a skill too, so that removing SKILL.md does not hide one from the gate.
    """
    entries, pinned, homes = set(), set(), set()
    in_a_home = f".md/{EVALS}/"
    for path in paths:
        if path.endswith(ENTRY) and (folder := folder_of(path, ENTRY)) is not None:
            entries.add(folder)
        elif path.endswith(PIN) and (folder := folder_of(path, PIN)) is not None:
            pinned.add(folder)
        if in_a_home in path and path.startswith(f"{HOMES}/"):
            homes.add(path.partition(in_a_home)[0] + ".md")
    folders = entries | pinned | homes
    samples = {each for each in entries - pinned - homes if _is_sample_of_another(each, folders)}
    return sorted(folders - samples)


def unpinned_name(folder: str, root: str, common_dir: str) -> str:
    """The name of a skill that has no pin to name it."""
    if folder.startswith(HOMES) and (file := Skill("", folder).single_file):
        return skill_in_file(file).name
    if folder:
        return name_from(posixpath.basename(folder))
    # Linked work trees have folders of their own, and must agree on a root skill's name.
    home, name = os.path.split(common_dir)
    return name_from(os.path.basename(home if name == ".git" else root))


def is_hidden(skill: Skill, root: str, ignored: list[str]) -> bool:
    """Whether its file is gone or `ork.ignore` covers it. Neither hides a sealed skill."""
    file = skill.single_file
    if is_ignored(skill, ignored):
        return True
    return not os.path.exists(f"{root}/{file}" if file else f"{root}/{skill.path}/{ENTRY}")


def is_ignored(skill: Skill, ignored: list[str]) -> bool:
    place = f"{skill.single_file or skill.path}/"
    patterns = (pattern.removeprefix("./").strip("/") for pattern in ignored)
    return any(fnmatch.fnmatchcase(place, f"{pattern}/*") for pattern in patterns)


def source_rank(skill: Skill, *, has_cases: bool) -> tuple[bool, bool, int, str]:
    """Of a skill and its built copies, the one with the lowest rank is likeliest the source."""
    is_built = not _BUILD_FOLDERS.isdisjoint(skill.path.split("/"))
    return not has_cases, is_built, len(skill.path), skill.path


def _is_sample_of_another(folder: str, folders: set[str]) -> bool:
    if SNAPSHOTS not in folder and not is_sample(folder):
        return False  # as for most skills
    parts = folder.split("/")
    if parts[-2:-1] == [SNAPSHOTS] and "/".join(parts[:-2]) in folders:
        return True
    return EVALS in parts[:-1] or any(
        "/".join(parts[:depth]) in folders and is_sample("/".join(parts[depth:]))
        for depth in range(len(parts))
    )
