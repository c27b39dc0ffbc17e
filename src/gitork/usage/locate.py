"""From the name by which an agent calls a skill to the skill in this repository."""

import os
import posixpath
import time

from gitork.skills.layout import ENTRY, EVALS, PIN, Skill, name_from, skill_in_file
from gitork.usage.checkout import Checkout
from gitork.usage.json_files import peek
from gitork.usage.locate_files import files_called
from gitork.usage.store import Store

_PROJECT_SKILLS = ".claude/skills"
_MANIFEST = ".claude-plugin/plugin.json"
_SEARCH_SECONDS = 600  # for how long a search of the whole repository is trusted


def locate(store: Store, command: str) -> Skill | None:
    """None for a skill that lives elsewhere, such as a built-in one or another plugin's."""
    checkout = store.checkout
    plugin, _, name = command.removeprefix("/").rpartition(":")
    installed = checkout.file(f"{_PROJECT_SKILLS}/{name}")
    if not plugin and os.path.exists(os.path.join(installed, ENTRY)):
        folder = checkout.relative(installed)
    else:
        folder = _remembered_search(store, plugin, name)
    if folder is None:
        return locate_file(store, "commands", command)
    pinned = peek(checkout.file(posixpath.join(folder, PIN)), "name")
    return Skill(name_from(pinned or posixpath.basename(folder) or _root_name(checkout)), folder)


def locate_file(store: Store, folder: str, called: str) -> Skill | None:
    """A command or a subagent. Its prefix names a plugin, or a subfolder of the project's own."""
    checkout = store.checkout
    *prefix, name = called.removeprefix("/").split(":")
    key, basis = f"file {folder} {called}", f"{checkout.root} {time.time() // _SEARCH_SECONDS}"
    paths = store.recall(key, basis)
    if paths is None or not all(os.path.exists(checkout.file(path)) for path in paths):
        own = "/".join([".claude", folder, *prefix, ""])
        paths = [
            path
            for path in files_called(checkout, folder, name)
            if path.startswith(own)
            or (prefix and _may_belong_to(checkout, posixpath.dirname(path), prefix[0]))
        ][:1]
        store.memorize(key, basis, paths)
    if not (path := paths and checkout.relative(checkout.file(paths[0]))):
        return None
    skill = skill_in_file(path)
    pinned = peek(checkout.file(skill.file(PIN)), "name")
    return Skill(name_from(pinned or skill.name), skill.path)


def _remembered_search(store: Store, plugin: str, name: str) -> str | None:
    checkout = store.checkout
    key, basis = f"place {plugin}:{name}", f"{checkout.root} {time.time() // _SEARCH_SECONDS}"
    folders = store.recall(key, basis)
    if folders is None or not all(_holds_skill(checkout, folder) for folder in folders):
        folders = _search(checkout, plugin, name)[:1]
        store.memorize(key, basis, folders)
    return next(iter(folders), None)


def _search(checkout: Checkout, plugin: str, name: str) -> list[str]:
    """Best first: of a skill and its built copies, the one with cases is the original."""
    listing = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    found = map(posixpath.dirname, checkout.fields(*listing, "--", f":(glob)**/{ENTRY}"))
    folders = [
        folder
        for folder in found
        if name_from(posixpath.basename(folder) or _root_name(checkout)) == name_from(name)
        and EVALS not in folder.split("/")[:-1]
        and _holds_skill(checkout, folder)
    ]
    if plugin and not any(_may_belong_to(checkout, folder, plugin) for folder in folders):
        return []
    return sorted(
        folders,
        key=lambda folder: (
            not os.path.isdir(os.path.join(checkout.root, folder, EVALS)),
            len(folder),
        ),
    )


def _may_belong_to(checkout: Checkout, folder: str, plugin: str) -> bool:
    if any(f"/.claude/{own}/" in f"/{folder}/" for own in ("skills", "agents", "commands")):
        return False
    while not (name := peek(os.path.join(checkout.root, folder, _MANIFEST), "name")) and folder:
        folder = posixpath.dirname(folder)
    return name in (plugin, None)


def _holds_skill(checkout: Checkout, folder: str) -> bool:
    return os.path.exists(os.path.join(checkout.root, folder, ENTRY))


def _root_name(checkout: Checkout) -> str:
    home, name = os.path.split(checkout.common_dir)
    return os.path.basename(home if name == ".git" else checkout.root)
