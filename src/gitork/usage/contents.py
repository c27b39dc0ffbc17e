"""Which state of a skill is on disk. Uses are tied to that, and it to a version later."""

import json
import os
from collections import deque
from collections.abc import Iterator
from itertools import islice

from gitork.skills.layout import ENTRY, EVALS, Skill
from gitork.usage.checkout import stamp_of
from gitork.usage.store import Store

# A skill at the root shares its folder with a whole repository.
_MOST_FILES = 200
_NEVER_CONTENT = (EVALS, "__pycache__", "node_modules")


def content_on_disk(store: Store, skill: Skill) -> int:
    """The id of the row in `contents` for the skill's files as they are now.

    They are hashed only when one of them has been touched.
    """
    checkout = store.checkout
    folder = checkout.file(skill.path)
    paths = [ENTRY] if skill.single_file else list(islice(_files(folder), _MOST_FILES))
    key = f"content {skill.name} {folder}"
    basis = " ".join(f"{path!a} {stamp_of(checkout.file(skill.file(path)))}" for path in paths)
    content: int | None = store.recall(key, basis)
    if content is None:
        blobs = checkout.git("hash-object", "--", *map(skill.file, paths)).split()
        files = json.dumps(dict(zip(paths, blobs, strict=False)))
        with store.writing():
            known = "SELECT id FROM contents WHERE skill = ? AND path = ? AND files = ?"
            content = store.value(known, *skill, files) or store.run(
                "INSERT INTO contents (skill, path, files) VALUES (?, ?, ?)", *skill, files
            )
            store.memorize(key, basis, content)
    return content


def _files(folder: str) -> Iterator[str]:
    """SKILL.md, then the rest from the top down."""
    if not os.path.exists(os.path.join(folder, ENTRY)):
        return
    if not os.path.islink(os.path.join(folder, ENTRY)):
        yield ENTRY
    pending = deque([""])
    while pending:
        prefix = pending.popleft()
        with os.scandir(os.path.join(folder, prefix)) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
        for entry in entries:
            path = prefix + entry.name
            if entry.name.startswith(".") or entry.name in _NEVER_CONTENT or path == ENTRY:
                continue
            if entry.is_dir(follow_symlinks=False):
                pending.append(f"{path}/")
            elif entry.is_file(follow_symlinks=False):
                yield path
