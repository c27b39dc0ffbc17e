"""Making a command runner use each side's own copy of the skill's files."""

import shlex
from contextlib import suppress
from pathlib import Path

from gitork.errors import OrkError
from gitork.repo.objects import Tree

_PREFIX = "command:"


def with_own_copies(spec: str, base: Path, folder: Path, champion: Tree) -> str:
    """A script run from the work tree would read the challenger's files for both sides."""
    if not spec.startswith(_PREFIX):
        return spec
    with suppress(ValueError):  # the backend says what is wrong with the quoting
        words = shlex.split(spec.removeprefix(_PREFIX))
        moved = [
            word if position == 0 and "/" not in word else _moved(word, base, folder, champion)
            for position, word in enumerate(words)
        ]
        return spec if moved == words else _PREFIX + shlex.join(moved)
    return spec


def _moved(word: str, base: Path, folder: Path, champion: Tree) -> str:
    option, equals, value = word.rpartition("=") if word.startswith("-") else ("", "", word)
    if folder.is_file():  # a single file, which is the whole skill
        with suppress(OSError, ValueError):
            if (base / value).resolve() == folder:
                return f"{option}{equals}$ORK_SKILL_FILE"
        if str(folder) in word:
            fix = "write '$ORK_SKILL_FILE', which is each side's own"
            raise OrkError(f"both sides would use the one {folder} in the runner", fix)
        return word
    with suppress(OSError, ValueError):
        path = "/".join((base / value).resolve().relative_to(folder).parts)
        # A bare word that happens to name a folder is more likely a subcommand.
        if value and (entry := champion.entry(path)) and ("/" in value or not entry.is_tree):
            return f"{option}{equals}$ORK_SKILL_DIR/{path}"
    if inner := next((path for path in champion.files() if f"{folder}/{path}" in word), None):
        raise OrkError(
            f"both sides would use the one {folder}/{inner} in the runner",
            f"write '$ORK_SKILL_DIR/{inner}', which is each side's own",
        )
    return word
