"""Whether the push that runs our hook is a dry run.

git does not tell its hook, so this reads the command line of the push above us.
"""

import os
import re
import subprocess
from contextlib import suppress
from pathlib import Path

from gitork.repo.git import as_text

_PROCESSES = Path("/proc")
_PS = "/bin/ps"  # for macOS, which has no /proc. The PATH of a hook may lack it.
_DRY_RUN = re.compile(r"--dr[a-z-]*|-[46dfquv]*n.*")


def is_dry_run() -> bool | None:
    """None if it cannot be told."""
    process = os.getppid()
    with suppress(OSError, ValueError):
        while process > 0:
            process, words = _parent_and_words(process)
            if (arguments := _push_arguments(words)) is not None:
                return any(map(_DRY_RUN.fullmatch, arguments))
    return None


def _push_arguments(words: list[str]) -> list[str] | None:
    """None for any command but a push. `ps` splits the program's path too, at its spaces."""
    if "--pre-push" in words:  # the git that started us
        return None
    for position, word in enumerate(words):
        program, rest = Path(word).name, words[position + 1 :]
        if program == "git-push" or (program == "git" and "push" in rest):
            return rest
    return None


def _parent_and_words(process: int) -> tuple[int, list[str]]:
    if (_PROCESSES / "self" / "cmdline").exists():
        folder = _PROCESSES / str(process)
        _state, parent, *_ = (folder / "stat").read_bytes().rpartition(b")")[2].split()
        return int(parent), as_text((folder / "cmdline").read_bytes()).split("\0")
    command = [_PS, "-ww", "-o", "ppid=", "-o", "args=", "-p", str(process)]
    parent, *words = subprocess.run(command, capture_output=True).stdout.split()
    return int(parent), list(map(as_text, words))
