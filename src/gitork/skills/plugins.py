"""Claude Code plugins: which ones ship a skill, and where their manifests give their versions."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from gitork.errors import FileError
from gitork.reading.json import parse_json, span_of
from gitork.repo.objects import Tree
from gitork.skills.content import follow_links
from gitork.skills.layout import ENTRY, Skill
from gitork.skills.version_numbers import Number, parse_number
from gitork.text import decode

PLUGIN = ".claude-plugin/plugin.json"
MARKETPLACE = ".claude-plugin/marketplace.json"
_PARTS = ("skills", "agents", "commands")  # each is a default folder, and a key that lists others
_BOM = "\ufeff".encode()

Json = dict[str, Any]


@dataclass(frozen=True)
class Listing:
    """Where a plugin is described: in its own plugin.json, or in an entry of a marketplace."""

    path: str
    entry: str | None = None  # its name in a marketplace


@dataclass(frozen=True)
class Plugin:
    """A plugin, and each place that may give its version."""

    name: str
    listings: tuple[Listing, ...]

    def version_in(self, tree: Tree) -> Number | None:
        """The highest, if its listings disagree."""
        return max(self.versions_in(tree).values(), default=None)

    def versions_in(self, tree: Tree) -> dict[Listing, Number]:
        return {
            listing: number
            for listing in self.listings
            if (data := tree.read(listing.path)) is not None
            and (number := Manifest(data, listing.path).version(listing))
        }


class Manifest:
    """One copy of a plugin.json or a marketplace.json."""

    def __init__(self, data: bytes, path: str) -> None:
        self.path = path
        self._bom = _BOM if data.startswith(_BOM) else b""
        self._text = decode(data, path)
        self.values: Json = parse_json(self._text, path)
        if not isinstance(self.values, dict):
            raise FileError(path, 1, "should be a JSON object")

    def entries(self) -> dict[int, Json]:
        """A marketplace's plugins, by their place in its list."""
        listed = self.values.get("plugins", [])
        if not (isinstance(listed, list) and all(isinstance(each, dict) for each in listed)):
            line = self._line_at(span_of(self._text, ("plugins",))[0])
            raise FileError(self.path, line, "plugins should be a list of JSON objects")
        return dict(enumerate(listed))

    def version(self, listing: Listing) -> Number | None:
        if not (span := self._version_span(listing)):
            return None
        written = self._text[slice(*span)]
        if written.startswith('"') and (number := parse_number(written[1:-1])):
            return number
        problem = "this version is no number that gitork can raise"
        raise FileError(self.path, self._line_at(span[0]), problem, 'write it like "1.0.0"')

    def with_version(self, listing: Listing, number: Number) -> bytes:
        """Every other byte stays. A listing without a version gets none."""
        text = self._text
        if span := self._version_span(listing):
            text = f'{text[: span[0]]}"{number}"{text[span[1] :]}'
        return self._bom + text.encode()

    def _version_span(self, listing: Listing) -> tuple[int, int] | None:
        if listing.entry is None:
            return span_of(self._text, ("version",)) if "version" in self.values else None
        for index, entry in self.entries().items():
            if entry.get("name") == listing.entry and "version" in entry:
                return span_of(self._text, ("plugins", index, "version"))
        return None

    def _line_at(self, position: int) -> int:
        return self._text.count("\n", 0, position) + 1


@dataclass(frozen=True)
class _Entry:
    """A plugin as a marketplace lists it."""

    listing: Listing
    values: Json
    folder: str | None  # None if its source is a repository or a package

    def follows(self, name: str) -> bool:
        """Whether it fetches that plugin's latest commit, as from this repository's own address."""
        source = self.values.get("source")
        is_unpinned = isinstance(source, dict) and not source.keys() & {"ref", "sha", "package"}
        return is_unpinned and self.listing.entry == name


def is_below_a_manifest(tree: Tree, skills: list[Skill]) -> bool:
    folders = _folders_above(skills)
    return any(_find(tree, folder, name) for folder in folders for name in (PLUGIN, MARKETPLACE))


def plugins_shipping(tree: Tree, skills: list[Skill]) -> list[Plugin]:
    """The plugins from which Claude Code loads any of these skills."""
    above = _folders_above(skills)
    entries = [entry for folder in above for entry in _marketplace_entries(tree, folder)]
    folders = above + [entry.folder for entry in entries if entry.folder is not None]
    plugins: list[Plugin] = []
    for folder in dict.fromkeys(folders):
        # Another plugin's broken manifest is no reason to stop, so only these are read.
        if folder in above or _ships(tree, folder, list(_PARTS), skills):
            plugins += _plugins_in(tree, folder, entries, skills)
    return plugins


def _plugins_in(
    tree: Tree, folder: str, entries: list[_Entry], skills: list[Skill]
) -> Iterator[Plugin]:
    local = [entry for entry in entries if entry.folder == folder]
    usual = [ENTRY, *_PARTS]
    if not (manifest := _read(tree, folder, PLUGIN)):
        # Then each entry is a plugin of its own, and several may share out one folder's skills.
        for entry in local:
            if _ships(tree, folder, _listed(entry.values) or usual, skills):
                yield Plugin(str(entry.listing.entry), (entry.listing,))
        return
    name = str(manifest.values.get("name", folder))
    listed = _listed(manifest.values) + [path for each in local for path in _listed(each.values)]
    if _ships(tree, folder, usual + listed, skills):
        own = local + [entry for entry in entries if entry.follows(name)]
        yield Plugin(name, (Listing(manifest.path), *(entry.listing for entry in own)))


def _ships(tree: Tree, folder: str, parts: list[str], skills: list[Skill]) -> bool:
    """Whether a skill lies in these parts of a plugin's folder, or is linked from one."""
    paths = [follow_links(tree, f"{folder}/{part}") for part in parts]
    for path in [each for each in paths if each]:
        links = (name for name, entry in tree.subtree(path).children() if entry.is_symlink)
        paths += [follow_links(tree, f"{path}/{name}") for name in links]
    return any(
        PurePosixPath(skill.file(ENTRY)).is_relative_to(path)
        for path in paths
        if path is not None
        for skill in skills
    )


def _listed(values: Json) -> list[str]:
    """Each key may hold one path or several."""
    given = (values.get(part) for part in _PARTS)
    paths = (path for each in given for path in (each if isinstance(each, list) else [each]))
    return [path for path in paths if isinstance(path, str)]


def _marketplace_entries(tree: Tree, root: str) -> Iterator[_Entry]:
    if not (marketplace := _read(tree, root, MARKETPLACE)):
        return
    metadata = marketplace.values.get("metadata")
    plugin_root = metadata.get("pluginRoot", ".") if isinstance(metadata, dict) else "."
    for values in marketplace.entries().values():
        folder = None
        if isinstance(source := values.get("source"), str):
            base = "." if source.startswith(".") else plugin_root
            folder = follow_links(tree, f"{root}/{base}/{source}")
        yield _Entry(Listing(marketplace.path, str(values.get("name"))), values, folder)


def _folders_above(skills: list[Skill]) -> list[str]:
    parents = (parent for skill in skills for parent in PurePosixPath(skill.file(ENTRY)).parents)
    return list(dict.fromkeys("/".join(parent.parts) for parent in parents))


def _find(tree: Tree, folder: str, name: str) -> str | None:
    return follow_links(tree, posixpath.join(folder, name))


def _read(tree: Tree, folder: str, name: str) -> Manifest | None:
    path = _find(tree, folder, name)
    return Manifest(tree.read(path) or b"", path) if path else None
