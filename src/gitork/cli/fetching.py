"""Running a command that needs records which a clone, or `git pull`, does not bring."""

from collections.abc import Callable
from typing import TypeVar

from gitork.cli.common import open_repo, tell
from gitork.errors import NotFetched, OrkError
from gitork.ledger.read import Ledger, fetched_tips
from gitork.repo.git import Repo
from gitork.repo.refs import is_ancestor, list_refs
from gitork.repo.remotes import remote_names
from gitork.skills.versions import TAGS
from gitork.text import count

Result = TypeVar("Result")


def with_records(action: Callable[[Repo], Result]) -> Result:
    """As in a partial clone, remotes are asked only when something is plainly missing."""
    repo = open_repo()
    if _is_behind(repo):
        _fetch(repo)
        return action(repo)
    try:
        return action(repo)
    except NotFetched:
        _fetch(repo)
        return action(repo)


def _is_behind(repo: Repo) -> bool:
    tips = Ledger(repo).tips
    if not tips:
        return bool(fetched_tips(repo) or list_refs(repo, TAGS))
    return any(not is_ancestor(repo, fetched, tips[-1]) for fetched in fetched_tips(repo))


def _fetch(repo: Repo) -> None:
    from gitork.sync.exchange import pull
    from gitork.sync.remote import read_remote

    for name in remote_names(repo):
        try:
            pulled = pull(repo, read_remote(repo, name))
        except OrkError as error:
            tell(f"warning: the ledger could not be fetched from {name}: {error.message}")
            continue
        if pulled.received:
            tell(f"Fetched {count(pulled.received, 'record')} from {name}.")
        for finding in pulled.findings:
            tell(f"warning: {finding.message}")
