"""From the name by which an agent calls a skill, a command or a subagent to the skill here."""

import os
import posixpath
import time

from gitork.skills.layout import ENTRY, EVALS, PIN, Skill, name_from, skill_in_file
from gitork.skills.recognition import (
    IGNORE_SETTING,
    PATHSPECS,
    is_hidden,
    skill_folders,
    source_rank,
    unpinned_name,
)
from gitork.usage.checkout import Checkout, peek
from gitork.usage.store import Store

_PROJECT_SKILLS = ".claude/skills"
_MANIFEST = ".claude-plugin/plugin.json"
_SEARCH_SECONDS = 600  # for how long a search of the whole repository is trusted


def locate(store: Store, command: str) -> Skill | None:
    """The skill or command that `/command` runs, or the source of which that is a built copy.

    None for one that lives elsewhere, such as a built-in one or another plugin's.
    """
    checkout = store.checkout
    plugin, _, name = command.removeprefix("/").rpartition(":")
    installed = checkout.file(f"{_PROJECT_SKILLS}/{name}")
    if not plugin and os.path.exists(os.path.join(installed, ENTRY)):
        folder = checkout.relative(installed)
        if folder is not None and not (_git_sees(store, folder) and _is_listed(store, folder)):
            folder = _search_folders(store, "", _unpinned_name(checkout, folder))
    else:
        folder = _search_folders(store, plugin, name_from(name))
    if folder is None:
        return locate_file(store, "commands", command)
    return _named(checkout, folder)


def locate_file(store: Store, kind: str, called: str) -> Skill | None:
    """One of the `commands` or `agents`. A prefix names a plugin, or a subfolder of our own."""
    checkout = store.checkout
    key = f"file {kind} {called}"
    homes = _recall(store, key)
    if homes is None:
        *prefix, name = called.removeprefix("/").split(":")
        own = "/".join([".claude", kind, *prefix, ""])
        namesakes = _files_called(checkout, kind, name)
        loadable = [
            path
            for path in namesakes
            if path.startswith(own)
            or (prefix and _may_belong_to(checkout, posixpath.dirname(path), prefix[0]))
        ]
        homes = _source_among(store, _homes(checkout, loadable))
        if loadable and not homes:  # the agent has loaded an ignored copy
            homes = _source_among(store, _homes(checkout, namesakes))
        store.memorize(key, _basis(checkout), homes)
    return _named(checkout, homes[0]) if homes else None


def _search_folders(store: Store, plugin: str, name: str) -> str | None:
    checkout = store.checkout
    key = f"place {plugin}:{name}"
    folders = _recall(store, key)
    if folders is None:
        namesakes = [
            folder
            for folder in skill_folders(_files(checkout, *PATHSPECS))
            if _unpinned_name(checkout, folder) == name
            and os.path.exists(os.path.join(checkout.root, folder, ENTRY))
        ]
        is_ours = not plugin or any(_may_belong_to(checkout, each, plugin) for each in namesakes)
        folders = _source_among(store, namesakes) if is_ours else []
        store.memorize(key, _basis(checkout), folders)
    return folders[0] if folders else None


def _source_among(store: Store, folders: list[str]) -> list[str]:
    """The likeliest source, in a list that is empty if all of them are hidden."""

    def rank(folder: str) -> tuple[bool, bool, int, str]:
        skill = Skill("", folder)
        return source_rank(skill, has_cases=os.path.isdir(store.checkout.file(skill.file(EVALS))))

    return sorted((folder for folder in folders if _is_listed(store, folder)), key=rank)[:1]


def _git_sees(store: Store, folder: str) -> bool:
    """Whether the skill is tracked, or at least not ignored by git."""
    checkout, key = store.checkout, f"seen {folder}"
    if os.path.exists(checkout.file(Skill("", folder).file(PIN))):
        return True
    files = store.recall(key, _basis(checkout))
    if files is None:
        files = _files(checkout, f":(literal){Skill('', folder).file(ENTRY)}")
        store.memorize(key, _basis(checkout), files)
    return bool(files)


def _is_listed(store: Store, folder: str) -> bool:
    checkout, skill = store.checkout, Skill("", folder)
    if os.path.exists(checkout.file(skill.file(PIN))):
        return True
    basis = _basis(checkout)
    ignored = store.recall(IGNORE_SETTING, basis)
    if ignored is None:
        ignored = checkout.shared_setting(IGNORE_SETTING)
        store.memorize(IGNORE_SETTING, basis, ignored)
    return not is_hidden(skill, checkout.root, ignored)


def _recall(store: Store, key: str) -> list[str] | None:
    """What a recent search found, if that is still there."""
    checkout = store.checkout
    folders: list[str] | None = store.recall(key, _basis(checkout))
    entries = (checkout.file(Skill("", folder).file(ENTRY)) for folder in folders or ())
    return folders if all(map(os.path.exists, entries)) else None


def _basis(checkout: Checkout) -> str:
    return f"{checkout.root} {time.time() // _SEARCH_SECONDS} {checkout.settings_stamp()}"


def _named(checkout: Checkout, folder: str) -> Skill:
    pinned = peek(checkout.file(Skill("", folder).file(PIN)), "name")
    return Skill(name_from(pinned) if pinned else _unpinned_name(checkout, folder), folder)


def _unpinned_name(checkout: Checkout, folder: str) -> str:
    return unpinned_name(folder, checkout.root, checkout.common_dir)


def _may_belong_to(checkout: Checkout, folder: str, plugin: str) -> bool:
    if any(f"/.claude/{own}/" in f"/{folder}/" for own in ("skills", "agents", "commands")):
        return False
    while not (name := peek(os.path.join(checkout.root, folder, _MANIFEST), "name")) and folder:
        folder = posixpath.dirname(folder)
    return name in (plugin, None)


def _files(checkout: Checkout, *pathspecs: str) -> list[str]:
    return checkout.fields(
        "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *pathspecs
    )


def _homes(checkout: Checkout, files: list[str]) -> list[str]:
    """The folders that stand for these files as skills. A link counts for its target."""
    targets = (checkout.relative(checkout.file(path)) for path in files)
    return [skill_in_file(target).path for target in targets if target]


def _files_called(checkout: Checkout, kind: str, name: str) -> list[str]:
    files = [
        path
        for path in _files(checkout, f":(glob)**/{kind}/**/*.md")
        if EVALS not in path.split("/") and os.path.isfile(checkout.file(path))
    ]
    if kind == "agents":
        return [path for path in files if _is_subagent_called(checkout.file(path), name)]
    return [path for path in files if posixpath.basename(path) == f"{name}.md"]


def _is_subagent_called(place: str, name: str) -> bool:
    """A subagent goes by the name in its frontmatter, or else by its file's."""
    with open(place, "rb") as file:
        data = file.read()
    stem = os.path.basename(place).removesuffix(".md")
    if stem != name and name.encode() not in data:
        return False
    # Loading the parser would double the hook's time, and most files open as plainly as this.
    opening = data.replace(b"\r\n", b"\n")
    if opening.startswith(b"---\nname: "):
        declared = opening.split(b"\n", 2)[1].removeprefix(b"name: ")
        if declared.replace(b"-", b"").isalnum():
            return declared.decode() == name
    from gitork.reading.frontmatter import Document

    return (Document(data).prose("name") or stem) == name
