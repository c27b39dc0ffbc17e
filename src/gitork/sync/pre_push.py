"""What the pre-push hook must know before it syncs. Nothing slow is imported."""

import os
import re
import subprocess
from contextlib import suppress

from gitork.ref_names import LEDGER_REFS
from gitork.repo.git import Repo, as_text
from gitork.repo.refs import list_refs
from gitork.repo.remotes import list_remote, main_remote
from gitork.skills.layout import JOURNAL

_DRY_RUN = re.compile(r"--dr[a-z-]*|-[46dfquv]*n[46dfquv]*")
_MOST_ANCESTORS = 10


def refs_being_pushed(hook_input: bytes) -> set[str]:
    lines = (line.split() for line in as_text(hook_input).splitlines())
    return {words[-2] for words in lines if len(words) >= 4}


def should_sync(repo: Repo, remote: str) -> bool:
    """Whether a push to this remote should take the ledger and the versions along.

    Pushing one branch to a mirror must not publish every branch's versions there.
    """
    if not ((repo.state_dir / JOURNAL).exists() or list_refs(repo, *LEDGER_REFS)):
        return False
    is_shared = remote in ("origin", main_remote(repo)) or list_remote(repo, remote, *LEDGER_REFS)
    return bool(is_shared) and not _is_dry_run()


def _is_dry_run() -> bool:
    """Whether the push is a dry run.

    git does not tell its hook, so this reads the command line of the push above us.
    """
    process = str(os.getppid())
    with suppress(OSError, ValueError):
        for _ in range(_MOST_ANCESTORS):
            listed = subprocess.run(
                ["ps", "-ww", "-o", "ppid=", "-o", "args=", "-p", process], capture_output=True
            )
            process, program, *words = as_text(listed.stdout).split()
            if program.endswith("git") and "push" in words:
                return any(map(_DRY_RUN.fullmatch, words[words.index("push") :]))
    return False
