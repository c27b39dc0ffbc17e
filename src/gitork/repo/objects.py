"""Blobs and trees, through pygit2."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import pygit2
from pygit2.enums import FileMode, ObjectType

from gitork.repo.git import Repo, as_bytes, as_text

pygit2.settings.enable_fsync_gitdir(True)
# As in git, reading checks no object's hash. Records and seals have their own.
pygit2.settings.enable_strict_hash_verification(False)

EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

_FILE, _EXECUTABLE, _TREE = map(int, (FileMode.BLOB, FileMode.BLOB_EXECUTABLE, FileMode.TREE))
_OBJECT_ID = re.compile("[0-9a-f]{40}")
_KEPT_TREES = 8192


class Entry(NamedTuple):
    """What a tree has under one name: a file, a link, a submodule or a folder."""

    mode: int
    id: str

    @property
    def is_tree(self) -> bool:
        return self.mode == _TREE

    @property
    def is_file(self) -> bool:
        return self.mode in (_FILE, _EXECUTABLE)

    @property
    def is_executable(self) -> bool:
        return self.mode == _EXECUTABLE

    @property
    def is_symlink(self) -> bool:
        return self.mode == FileMode.LINK

    @property
    def is_submodule(self) -> bool:
        return self.mode == FileMode.COMMIT


class Commit(NamedTuple):
    """A git commit, without its tree and its authors."""

    id: str
    message: str
    parents: list[str]


Edits = Mapping[str, Entry | None]  # None removes the path


class Objects:
    """A repository's object store, for reading objects and writing blobs and trees."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        # Only the object store is opened: libgit2 refuses a repository that uses reftable.
        self._odb = pygit2.Odb(str(repo.objects_dir))
        self._store = pygit2.Repository()
        self._store.set_odb(self._odb)
        # A folder of many skills would otherwise be parsed again for each of them.
        self.tree = lru_cache(maxsize=_KEPT_TREES)(self._tree)

    def blob(self, blob_id: str) -> bytes:
        return self._load(blob_id).read_raw()

    def size(self, blob_id: str) -> int:
        return self._odb.read_header(blob_id)[1] if self.has(blob_id) else len(self.blob(blob_id))

    def file_at_top(self, tree_or_commit: str, name: str) -> bytes:
        """The bytes of a top-level file, or none if it is missing.

        It is the fast way to read one file from each of many commits.
        """
        tree = self._load_tree(tree_or_commit)
        return self.blob(str(tree[name].id)) if name in tree else b""

    def commit(self, commit_or_tag: str) -> Commit | None:
        """The commit that an id leads to, through a tag if need be, or None."""
        try:
            commit = self._load(commit_or_tag).peel(pygit2.Commit)
        except (ValueError, pygit2.GitError):
            return None
        return Commit(
            str(commit.id), as_text(commit.raw_message), list(map(str, commit.parent_ids))
        )

    def has(self, object_id: str) -> bool:
        return _OBJECT_ID.fullmatch(object_id) is not None and self._odb.exists(object_id)

    def add_file(self, data: bytes, like: Entry | None = None) -> Entry:
        return Entry(like.mode if like else _FILE, self._write(ObjectType.BLOB, data))

    def add_tree(self, entries: dict[str, Entry]) -> "Tree":
        # pygit2's TreeBuilder refuses a name that is not UTF-8, and git allows one.
        rows = sorted(
            (as_bytes(f"{name}/" if entry.is_tree else name), entry)
            for name, entry in entries.items()
        )
        data = b"".join(
            b"%o %b\0%b" % (entry.mode, name.removesuffix(b"/"), bytes.fromhex(entry.id))
            for name, entry in rows
        )
        return Tree(self, self._write(ObjectType.TREE, data), entries)

    def _write(self, kind: ObjectType, data: bytes) -> str:
        # A `git gc` in the background removes empty folders, even one just made for this object.
        with suppress(OSError):
            return str(self._odb.write(kind, data))
        return str(self._odb.write(kind, data))

    def _tree(self, tree_or_commit: str = EMPTY_TREE) -> "Tree":
        tree = self._load_tree(tree_or_commit)
        entries = {
            as_text(child.raw_name or b""): Entry(int(child.filemode), str(child.id))
            for child in tree
        }
        return Tree(self, str(tree.id), entries)

    def _load_tree(self, tree_or_commit: str) -> pygit2.Tree:
        found = self._load(tree_or_commit)
        if isinstance(found, pygit2.Commit):
            found = self._load(str(found.tree_id))  # `peel` would not fetch it
        return found if isinstance(found, pygit2.Tree) else found.peel(pygit2.Tree)

    def _load(self, object_id: str) -> pygit2.Object:
        if (found := self._store.get(object_id)) is not None:
            return found
        self._repo.run("cat-file", "-t", object_id)  # fetches it in a partial clone, or fails
        return self._store[object_id]


class Tree:
    """A git tree, which never changes: editing it gives a new one.

    Paths use forward slashes, and "" is the tree itself. An empty tree is false.
    """

    def __init__(self, objects: Objects, tree_id: str, entries: dict[str, Entry]) -> None:
        self.objects = objects
        self.id = tree_id
        self._entries = entries

    def __bool__(self) -> bool:
        return self.id != EMPTY_TREE

    def as_entry(self) -> Entry:
        return Entry(_TREE, self.id)

    def entry(self, path: str) -> Entry | None:
        if not path:
            return self.as_entry()
        name, _, rest = path.partition("/")
        entry = self._entries.get(name)
        while rest and entry:
            name, _, rest = rest.partition("/")
            entry = self.objects.tree(entry.id)._entries.get(name) if entry.mode == _TREE else None
        return entry

    def read(self, path: str) -> bytes | None:
        entry = self.entry(path)
        return self.objects.blob(entry.id) if entry and entry.is_file else None

    def subtree(self, path: str) -> "Tree":
        entry = self.entry(path)
        return self.objects.tree(entry.id if entry and entry.is_tree else EMPTY_TREE)

    def children(self) -> Iterator[tuple[str, Entry]]:
        return iter(self._entries.items())

    def files(self, prefix: str = "") -> dict[str, Entry]:
        """Everything but folders, by path, with `prefix` put in front."""
        found: dict[str, Entry] = {}
        for name, entry in self._entries.items():
            path = f"{prefix}/{name}" if prefix else name
            if entry.mode == _TREE:
                found.update(self.objects.tree(entry.id).files(path))
            else:
                found[path] = entry
        return found

    def edited(self, edits: Edits) -> "Tree":
        """A tree with these paths set, or removed for None.

        An edit of a folder comes first, and edits inside it apply to the result.
        """
        if not edits:
            return self
        entries: dict[str, Entry | None] = dict(self.children())
        below: dict[str, dict[str, Entry | None]] = defaultdict(dict)
        for path, entry in edits.items():
            name, _, rest = path.partition("/")
            if rest:
                below[name][rest] = entry
            else:
                entries[name] = entry
        for name, inner_edits in below.items():
            folder = start if (start := entries.get(name)) and start.is_tree else None
            inner = self.objects.tree(folder.id if folder else EMPTY_TREE).edited(inner_edits)
            if inner or folder:
                entries[name] = inner.as_entry()
        kept = {name: entry for name, entry in entries.items() if entry and entry.id != EMPTY_TREE}
        return self if kept == self._entries else self.objects.add_tree(kept)

    def holds_only(self, path: str, object_id: str | None) -> bool:
        if not path:
            return self.id == object_id
        name, _, rest = path.partition("/")
        return len(self._entries) == 1 and self.subtree(name).holds_only(rest, object_id)

    def placed_at(self, path: str) -> "Tree":
        """A tree that holds only this one, at `path`."""
        return self.objects.tree().edited({path: self.as_entry()}) if path else self
