"""How far the last sync with a remote got, so that the next need not look again.

It says only what was not found. Losing it costs time, and a stale one cannot publish anything.
"""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from gitork.files import replace_file
from gitork.ref_names import LEDGER_REFS, TAGS
from gitork.repo.git import Repo, as_bytes
from gitork.repo.refs import list_refs
from gitork.repo.remotes import url_of


@dataclass
class LastSync:
    """What was still unpublished after a sync, and what could change that."""

    commits: list[str] = field(default_factory=list)  # that were searched, with their history
    without_content: list[str] = field(default_factory=list)  # ids of records
    without_work: list[str] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)  # of their skills, and of erased ones
    heads: list[str] = field(default_factory=list)  # commits that reasons are waiting for
    # Digests of the refs on each side, if that sync left nothing to send.
    ours: str = ""
    theirs: str = ""

    @classmethod
    def read(cls, repo: Repo, remote: str | None) -> "LastSync":
        with suppress(OSError, ValueError, TypeError):
            return cls(**json.loads(_path(repo, remote).read_bytes()))
        return cls()

    def save(self, repo: Repo, remote: str | None) -> None:
        with suppress(OSError):
            replace_file(_path(repo, remote), json.dumps(vars(self)))


def digest_of(refs: dict[str, str]) -> str:
    return hashlib.sha256(json.dumps(refs, sort_keys=True).encode()).hexdigest()


def own_refs(repo: Repo) -> dict[str, str]:
    """The refs that move whenever this clone gets something to send or to mend."""
    return list_refs(repo, *LEDGER_REFS, TAGS)


def _path(repo: Repo, remote: str | None) -> Path:
    url = url_of(repo, remote) if remote else ""
    return repo.state_dir / "cache" / "syncs-v1" / hashlib.sha256(as_bytes(url)).hexdigest()[:16]
