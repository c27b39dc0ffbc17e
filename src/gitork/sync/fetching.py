"""Fetching the records that a command needs, which a clone or `git pull` does not bring."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from gitork.errors import NotFetched, OrkError
from gitork.ledger.read import Ledger, fetched_tips
from gitork.ledger.sources import is_trusted
from gitork.ref_names import TAGS
from gitork.repo.git import Repo
from gitork.repo.refs import is_ancestor, list_refs
from gitork.repo.remotes import remote_names
from gitork.text import count

Result = TypeVar("Result")


def fetching_as_needed(
    repo: Repo,
    action: Callable[[Repo], Result],
    tell: Callable[[str], None],
    last_resort: Callable[[Repo], Result] | None = None,
) -> Result:
    """Runs the action. As in a partial clone, remotes are asked only when something is missing.

    Once every remote has answered, `last_resort` takes the action's place.
    """
    if not _is_behind(repo):
        with suppress(NotFetched):
            return action(repo)
    has_asked_all = _fetch(repo, tell)
    return last_resort(repo) if last_resort and has_asked_all else action(repo)


def _is_behind(repo: Repo) -> bool:
    tips = Ledger(repo).tips
    if not tips:
        return bool(fetched_tips(repo) or list_refs(repo, TAGS))
    return any(not is_ancestor(repo, fetched, tips[-1]) for fetched in fetched_tips(repo))


def _fetch(repo: Repo, tell: Callable[[str], None]) -> bool:
    """Returns whether every trusted remote answered."""
    from gitork.sync.joining import pull
    from gitork.sync.remote import read_remote

    has_asked_all = True
    for name in (name for name in remote_names(repo) if is_trusted(repo, name)):
        try:
            pulled = pull(repo, read_remote(repo, name))
        except OrkError as error:
            tell(f"warning: the ledger could not be fetched from {name}: {error.message}")
            has_asked_all = False
            continue
        if pulled.received:
            tell(f"Fetched {count(pulled.received, 'record')} from {name}.")
        for finding in pulled.findings:
            tell(f"warning: {finding.message}")
    return has_asked_all
