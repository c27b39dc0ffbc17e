"""Which state of a skill is on disk. Uses are tied to that, and it to a version later."""

import json
import os
from collections import deque
from collections.abc import Iterator
from itertools import islice

from gitork.skills.layout import ENTRY, EVALS, Skill
from gitork.stray_files import is_litter, may_hold_secrets
from gitork.usage.checkout import Checkout, stamp_of
from gitork.usage.store import Store

# A skill at the root shares its folder with a whole repository.
_MOST_FILES = 200


def content_on_disk(store: Store, skill: Skill) -> int:
    """The id of the row in `contents` for the skill's files as they are now.

    They are hashed only when one of them has been touched.
    """
    checkout = store.checkout
    folder = checkout.file(skill.path)
    paths = [ENTRY] if skill.single_file else list(islice(_files(folder, skill), _MOST_FILES))
    key = f"content {skill.name} {folder}"
    basis = " ".join(f"{path!a} {stamp_of(checkout.file(skill.file(path)))}" for path in paths)
    content: int | None = store.recall(key, basis)
    if content is None:
        paths = _without_untracked_secrets(checkout, skill, paths)
        blobs = checkout.git("hash-object", "--", *map(skill.file, paths)).split()
        files = json.dumps(dict(zip(paths, blobs, strict=False)))
        with store.writing():
            known = "SELECT id FROM contents WHERE skill = ? AND path = ? AND files = ?"
            content = store.value(known, *skill, files) or store.run(
                "INSERT INTO contents (skill, path, files) VALUES (?, ?, ?)", *skill, files
            )
            store.memorize(key, basis, content)
    return content


def _without_untracked_secrets(checkout: Checkout, skill: Skill, paths: list[str]) -> list[str]:
    secrets = {file for file in map(skill.file, paths) if may_hold_secrets(checkout.root, file)}
    if secrets:
        secrets -= set(checkout.fields("--literal-pathspecs", "ls-files", "-z", "--", *secrets))
    return [path for path in paths if skill.file(path) not in secrets]


def _files(folder: str, skill: Skill) -> Iterator[str]:
    """SKILL.md, then the rest from the top down.

    Litter is passed over even if git tracks it: it changes all the time, and changes no skill.
    """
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
            is_repository_own = not skill.path and path.startswith(".")
            if is_repository_own or path == ENTRY or entry.name in (EVALS, ".git"):
                continue
            if entry.is_dir(follow_symlinks=False):
                if not is_litter(f"{path}/"):
                    pending.append(f"{path}/")
            elif entry.is_file(follow_symlinks=False) and not is_litter(entry.name):
                yield path
