"""The remotes whose records this clone takes without being asked.

A record is never dropped again, and goes on to every other remote. So the ledger of a stranger's
fork, whose scores could be made up, is joined only when the user names it.
"""

from gitork.errors import OrkError
from gitork.reading.json import digest
from gitork.ref_names import SYNCED
from gitork.repo.git import Repo
from gitork.repo.refs import resolve_all
from gitork.repo.remotes import is_team_remote, push_targets, shown_remote, url_of
from gitork.text import shell_word


def synced_ref(repo: Repo, remote: str) -> str:
    """The ref that holds the ledger tip last seen on a remote.

    It goes by URL, because a name can be given to another repository.
    """
    return f"{SYNCED}/{digest(url_of(repo, remote))[-16:]}"


def synced_tips(repo: Repo, remote: str) -> list[str]:
    """The ledger tips last seen where a remote fetches from and pushes to."""
    places = dict.fromkeys([remote, *push_targets(repo, remote)])
    return list(filter(None, resolve_all(repo, [synced_ref(repo, place) for place in places])))


def is_trusted(repo: Repo, remote: str) -> bool:
    """Whether it is the team's own, or this clone has synced with it before."""
    return is_team_remote(repo, remote) or bool(synced_tips(repo, remote))


def require_trusted(repo: Repo, remote: str) -> None:
    if not is_trusted(repo, remote):
        name = shell_word(remote) if shown_remote(remote) == remote else "URL"
        raise OrkError(
            f"this clone has never synced with {shown_remote(remote)}",
            f"a stranger's scores could be made up. If you trust it, run `git ork sync {name}`",
        )
