"""Telling which version each used content is, from the version tags alone.

This is done after the use, so uses of content that becomes a version later count for it.
"""

import json
import os
import posixpath
import re
from collections.abc import Iterable
from typing import NamedTuple

from gitork.ref_names import RECORD_TRAILER, REPLACES_TRAILER, TAGS
from gitork.skills.layout import ENTRY
from gitork.usage.checkout import Checkout, stamp_of
from gitork.usage.store import Store

_EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
_MOST_PATTERNS = 50  # past this many it is faster to list every tag
# The record of the version that it replaced, if any, and then its own.
_RECORDS = f"%(*trailers:key={REPLACES_TRAILER},key={RECORD_TRAILER},valueonly,separator=%x20)"
_TREES_AT_ONCE = 150  # their ids fill a small pipe buffer

Files = dict[str, str]  # path in the skill -> blob id


class _Tag(NamedTuple):
    label: str
    previous: str | None
    tree: str


def label_contents(store: Store, skills: Iterable[str]) -> None:
    """Notes, for each used content of these skills, which version it is.

    Asks git only about skills whose tags or contents have changed since the last time.
    """
    common = store.checkout.common_dir
    packed = [stamp_of(os.path.join(common, name)) for name in ("packed-refs", "reftable")]
    stale = {}
    for skill in skills:
        newest = store.value("SELECT max(id) FROM contents WHERE skill = ?", skill)
        basis = f"{newest} {packed} {stamp_of(os.path.join(common, TAGS, skill))}"
        if newest and not store.recall(f"labels {skill}", basis):
            stale[skill] = basis
    if not stale:
        return
    tags = _read_tags(store.checkout, list(stale))
    known = "SELECT tree, files FROM versions WHERE skill = ?"
    files = {tree: json.loads(text) for skill in stale for tree, text in store.rows(known, skill)}
    unlisted = {tag.tree for skill in stale for tag in tags.get(skill, ())} - files.keys()
    files |= _list_trees(store.checkout, sorted(unlisted))
    with store.writing():
        for skill, basis in stale.items():
            _label(store, skill, tags.get(skill, []), files)
            store.memorize(f"labels {skill}", basis, True)


def _label(store: Store, skill: str, tags: list[_Tag], files: dict[str, Files]) -> None:
    store.run("DELETE FROM versions WHERE skill = ?", skill)
    for tag in tags:
        listing = json.dumps(files[tag.tree])
        store.run("INSERT INTO versions VALUES (?, ?, ?, ?, ?)", skill, *tag, listing)
    for content, text in store.rows("SELECT id, files FROM contents WHERE skill = ?", skill):
        used = json.loads(text)
        fitting = [tag for tag in tags if _agree(used, files[tag.tree])]
        best = min(fitting, key=lambda tag: len(used.keys() ^ files[tag.tree].keys()), default=None)
        store.run("UPDATE contents SET version = ? WHERE id = ?", best and best.label, content)


def _agree(used: Files, version: Files) -> bool:
    """Whether the files that were used are this version's.

    A folder also holds files that are not content, so only those in both are compared.
    """
    shared = used.keys() & version.keys()
    return bool(shared) and all(used[path] == version[path] for path in shared)


def _read_tags(checkout: Checkout, skills: list[str]) -> dict[str, list[_Tag]]:
    """Each skill's version tags, highest first."""
    patterns = [f"{TAGS}/{skill}/" for skill in skills] if len(skills) <= _MOST_PATTERNS else []
    listing = checkout.git(
        "for-each-ref",
        "--sort=-version:refname",
        f"--format=%(refname:lstrip=3)%00%(*objectname)%00%(*parent)%00%(*tree)%00{_RECORDS}",
        *(patterns or [TAGS]),
    )
    rows = [line.split("\0") for line in listing.split("\n") if "/v" in line]
    labels = {
        key: name.rpartition("/v")[2]
        for name, commit, _, _, records in rows
        for key in (commit, *records.split()[-1:])
        if key
    }
    tags: dict[str, list[_Tag]] = {}
    for name, _, parent, tree, records in rows:
        skill, _, label = name.rpartition("/v")
        replaced = "".join(records.split()[:-1]) or parent  # 0.1.0 made it the parent
        if tree:
            tags.setdefault(skill, []).append(_Tag(label, labels.get(replaced), tree))
    return tags


def _list_trees(checkout: Checkout, trees: list[str]) -> dict[str, Files]:
    listed: dict[str, Files] = {}
    for start in range(0, len(trees), _TREES_AT_ONCE):
        pairs = "".join(f"{_EMPTY_TREE} {tree}\n" for tree in trees[start : start + _TREES_AT_ONCE])
        output = checkout.git("diff-tree", "-r", "-z", "--stdin", stdin=pairs)
        for section in output.split(f"{_EMPTY_TREE} ")[1:]:
            entries = re.findall(r" (\w{40}) A\0([^\0]+)\0", section)
            entry = min(
                (path for _, path in entries if posixpath.basename(path) == ENTRY),
                key=len,
                default="",
            )
            if not entry:  # a single file, which goes by the name of a skill's own
                entries = [(blob, ENTRY) for blob, _ in entries[:1]]
            folder = posixpath.join(posixpath.dirname(entry), "")
            listed[section[:40]] = {path.removeprefix(folder): blob for blob, path in entries}
    return {tree: listed.get(tree, {}) for tree in trees}
