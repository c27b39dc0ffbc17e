"""Talking to remotes."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from gitork.errors import OrkError
from gitork.ref_names import OUTBOX
from gitork.repo.git import GitError, Repo, as_bytes
from gitork.repo.refs import ABSENT, resolve
from gitork.repo.resolver import start_afresh
from gitork.repo.settings import user_settings

# Set while gitork pushes, so that its own pre-push hook does not start another sync.
PUSHING_VARIABLE = "ORK_SYNCING"

_WHOLE_HISTORY = 10**9  # unlike --unshallow, a depth leaves other branches as they are
_FETCH = (
    "fetch",
    "--quiet",
    "--no-tags",
    "--no-prune",
    "--no-write-fetch-head",
    "--refmap=",
    "--no-recurse-submodules",
    "--no-auto-maintenance",
)


def remote_names(repo: Repo) -> list[str]:
    """In the order in which they were added. `git remote` could list a stranger's fork first."""
    keys = user_settings(repo).under("remote.")
    names = (key.removeprefix("remote.").rpartition(".")[0] for key in keys)
    return list(dict.fromkeys(filter(None, names)))


def default_remote(repo: Repo) -> str | None:
    """The remote to use: the branch's own, else origin, else the only one."""
    names = remote_names(repo)
    upstream = user_settings(repo).get(f"branch.{repo.text('branch', '--show-current')}.remote")
    preferred = [upstream, "origin", *(names if len(names) == 1 else ())]
    chosen = next((name for name in preferred if name in names), None)
    if names and not chosen:
        raise OrkError(
            f"there are several remotes: {', '.join(names)}", "name one: `git ork sync REMOTE`"
        )
    return chosen


def main_remote(repo: Repo) -> str | None:
    """The remote whose tags win when remotes disagree."""
    names = remote_names(repo)
    return next((name for name in ("upstream", "origin", *names) if name in names), None)


def is_team_remote(repo: Repo, remote: str) -> bool:
    """Any other remote may be a mirror, or a stranger's fork."""
    return remote in ("origin", main_remote(repo))


def shown_remote(remote: str) -> str:
    return "the remote" if "@" in remote else remote  # a URL may carry a password


def url_of(repo: Repo, remote: str) -> str:
    return repo.kept_text("ls-remote", "--get-url", "--end-of-options", remote)


def push_targets(repo: Repo, remote: str) -> list[str]:
    """The remote, or its push URLs if they are other places than it fetches from."""
    if remote not in remote_names(repo):
        return [remote]
    urls = repo.kept_text("remote", "get-url", "--push", "--all", "--", remote).splitlines()
    return [remote] if urls == [url_of(repo, remote)] else urls


def list_remote(repo: Repo, remote: str, *patterns: str) -> dict[str, str]:
    lines = repo.text("ls-remote", "--refs", "--end-of-options", remote, *patterns).splitlines()
    return {line[41:]: line[:40] for line in lines}


def fetch(repo: Repo, remote: str, refspecs: Iterable[str], *options: str) -> None:
    if wanted := "".join(f"{refspec}\n" for refspec in refspecs):
        start_afresh()
        repo.run(*_FETCH, *options, "--stdin", "--end-of-options", remote, stdin=as_bytes(wanted))


def fetch_objects(repo: Repo, remote: str, object_ids: Iterable[str]) -> None:
    """Fetches objects with all their history, even in a partial or shallow clone.

    It moves no ref.
    """
    wanted = sorted(set(object_ids))
    fetch(repo, remote, [each for each in wanted if not repo.objects.has(each)], "--no-filter")
    if wanted and (cut := repo.shallow_commits()):
        roots = repo.text(
            "rev-list", "--max-parents=0", "--stdin", stdin="\n".join(wanted).encode()
        )
        if not cut.isdisjoint(roots.split()):
            fetch(repo, remote, wanted, "--no-filter", f"--depth={_WHOLE_HISTORY}")


def fetch_history(repo: Repo, remote: str, revision: str | None) -> None:
    """Deepens a shallow clone, and gets a base revision that a single-branch clone lacks."""
    if repo.shallow_commits():
        # Any branch will do: every cut that the remote knows of is mended.
        fetch(repo, remote, list(list_remote(repo, remote, "refs/heads/*"))[:1], "--unshallow")
    if revision and not resolve(repo, f"{revision}^{{commit}}"):
        branch = revision.removeprefix("refs/remotes/").removeprefix(f"{remote}/")
        if list_remote(repo, remote, f"refs/heads/{branch}"):
            fetch(repo, remote, [f"+refs/heads/{branch}:refs/remotes/{remote}/{branch}"])
        elif len(revision) == 40:
            fetch(repo, remote, [revision])


def push(repo: Repo, remote: str, targets: dict[str, str], *options: str) -> None:
    """Sets these refs on the remote, and no others. A target of ABSENT deletes its ref."""
    mirroring = ("-c", f"remote.{remote}.mirror=false") if remote in remote_names(repo) else ()
    deletions = [f":{ref}" for ref, target in targets.items() if target == ABSENT]
    with _outbox(repo, {ref: new for ref, new in targets.items() if new != ABSENT}) as refspec:
        repo.run(
            *mirroring,
            "push",
            "--quiet",
            "--no-follow-tags",
            "--recurse-submodules=no",
            *options,
            "--end-of-options",
            remote,
            refspec,
            *deletions,
            env={PUSHING_VARIABLE: "1"},
        )


@contextmanager
def _outbox(repo: Repo, targets: dict[str, str]) -> Iterator[str]:
    """Yields one refspec for all of these refs, which it keeps in a folder of their own meanwhile.

    git compares each plain refspec with every ref, which takes minutes for thousands of versions.
    """
    folder = f"{OUTBOX}/{os.urandom(8).hex()}"
    staged = {folder + ref.removeprefix("refs"): target for ref, target in targets.items()}

    def update(commands: Iterable[str]) -> None:
        stdin = as_bytes("".join(commands))
        repo.run("-c", "core.fsync=none", "update-ref", "--stdin", stdin=stdin)

    update(f"create {ref} {target}\n" for ref, target in staged.items())
    try:
        yield f"{folder}/*:refs/*"
    finally:
        with suppress(GitError):  # another git has the packed refs locked, and they do no harm
            update(f"delete {ref}\n" for ref in staged)
