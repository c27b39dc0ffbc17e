"""Fetching the records that a command needs, which a clone or `git pull` does not bring."""

from collections.abc import Callable
from typing import TypeVar

from gitork.errors import NotFetched, OrkError
from gitork.ledger.read import Ledger, fetched_tips
from gitork.ref_names import TAGS
from gitork.repo.git import Repo
from gitork.repo.refs import is_ancestor, list_refs
from gitork.repo.remotes import remote_names
from gitork.text import count

Result = TypeVar("Result")


def fetching_as_needed(
    repo: Repo, action: Callable[[Repo], Result], tell: Callable[[str], None]
) -> Result:
    """Runs the action. As in a partial clone, remotes are asked only when something is missing."""
    if _is_behind(repo):
        _fetch(repo, tell)
        return action(repo)
    try:
        return action(repo)
    except NotFetched:
        _fetch(repo, tell)
        return action(repo)


def _is_behind(repo: Repo) -> bool:
    tips = Ledger(repo).tips
    if not tips:
        return bool(fetched_tips(repo) or list_refs(repo, TAGS))
    return any(not is_ancestor(repo, fetched, tips[-1]) for fetched in fetched_tips(repo))


def _fetch(repo: Repo, tell: Callable[[str], None]) -> None:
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
