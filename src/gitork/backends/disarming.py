"""Making the repositories in a run's files safe to run git in.

A repository's config and hooks name programs, which even `git status` runs. A run chose them.
"""

import re
from collections.abc import Iterator, Sequence

from gitork.backends.protocol import File

# What a run needs to commit where it has no settings of its own, whatever the user's say.
SETTINGS = b"""\
[user]
\tname = Developer
\temail = developer@example.com
[commit]
\tgpgSign = false
[tag]
\tgpgSign = false
[gc]
\tauto = 0
[maintenance]
\tauto = false
"""

_NO_HOOKS = b"[core]\n\thooksPath = /dev/null\n"
_STORAGE = re.compile(rb"(?im)^\s*(objectformat = sha256|refstorage = reftable)$")
# Each holds settings, or leads git to another repository's.
_LEFT_OUT = ("config/", "config.worktree/", "commondir/", "objects/info/")


def disarmed(files: Sequence[File]) -> list[File]:
    """With gitork's own config in every folder that git could take for a repository."""
    kept = [file for file in files if not _key(file).endswith("/.git/")]  # it could lead anywhere
    for folder in list(_git_folders(kept)):
        start = f"/{folder.lower()}"
        config = next((file.data for file in kept if _key(file) == f"{start}config/"), b"")
        left_out = tuple(start + name for name in _LEFT_OUT)
        kept = [file for file in kept if not _key(file).startswith(left_out)]
        kept = [file for file in kept if file.kind != "symlink" or not _key(file).startswith(start)]
        kept.append(File(f"{folder}config", _own_config(config)))
        kept = with_empty_folders(kept, folder)
    return kept


def with_empty_folders(files: Sequence[File], git_folder: str) -> list[File]:
    """git needs these folders to exist, and only files are kept. It passes over a `.lock`."""
    added = []
    for name in ("objects", "refs"):
        start = f"/{git_folder.lower()}{name}/"
        if not any(_key(file).startswith(start) for file in files):
            added.append(File(f"{git_folder}{name}/empty.lock", b""))
    return [*files, *added]


def _git_folders(files: Sequence[File]) -> Iterator[str]:
    """Each ends in a slash, unless it is the top. A bare repository may have any name."""
    keys = list(map(_key, files))
    for file, key in zip(files, keys, strict=True):
        if key.endswith("/head/"):
            start = key.removesuffix("head/")
            beside = {each[len(start) :].split("/")[0] for each in keys if each.startswith(start)}
            if start.endswith("/.git/") or "commondir" in beside or {"objects", "refs"} <= beside:
                yield file.path[: -len("HEAD")]


def _own_config(theirs: bytes) -> bytes:
    """It keeps only how objects and refs are stored, without which git could read neither."""
    storage = b"".join(b"\t%b\n" % line for line in _STORAGE.findall(theirs))
    version = b"[core]\n\trepositoryformatversion = 1\n[extensions]\n" if storage else b""
    return version + storage + _NO_HOOKS + SETTINGS


def _key(file: File) -> str:
    """Its path between slashes, as a file system that ignores case compares it."""
    return f"/{file.path.lower()}/"
