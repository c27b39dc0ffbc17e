"""Running a command that needs records which a clone, or `git pull`, does not bring."""

from collections.abc import Callable
from typing import TypeVar

from gitork.cli.common import open_repo, tell
from gitork.errors import NotFetched, OrkError
from gitork.ledger.read import Ledger
from gitork.repo.git import Repo
from gitork.repo.refs import list_refs
from gitork.repo.remotes import default_remote
from gitork.skills.versions import TAGS
from gitork.text import count

Result = TypeVar("Result")


def with_records(action: Callable[[Repo], Result]) -> Result:
    """As in a partial clone, the remote is asked only when something is plainly missing."""
    repo = open_repo()
    if not Ledger(repo).tips and list_refs(repo, TAGS):
        _fetch(repo)
        return action(repo)
    try:
        return action(repo)
    except NotFetched:
        _fetch(repo)
        return action(repo)


def _fetch(repo: Repo) -> None:
    from gitork.audit.remote import read_remote
    from gitork.audit.sync import pull

    try:
        if not (name := default_remote(repo)):
            return
        pulled = pull(repo, read_remote(repo, name))
    except OrkError as error:
        tell(f"warning: the ledger could not be fetched: {error.message}")
        return
    if pulled.received:
        tell(f"Fetched {count(pulled.received, 'record')} from {name}.")
    for finding in pulled.findings:
        tell(f"warning: {finding.message}")
