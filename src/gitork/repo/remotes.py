"""Talking to remotes."""

from collections.abc import Iterable

from gitork.errors import OrkError
from gitork.repo.git import Repo, as_bytes
from gitork.repo.refs import resolve
from gitork.repo.settings import user_settings

# Set while gitork pushes, so that its own pre-push hook does not start another sync.
PUSHING_VARIABLE = "ORK_SYNCING"

_FETCH = (
    *("fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head", "--refmap="),
    *("--no-recurse-submodules", "--no-auto-maintenance"),
)


def remote_names(repo: Repo) -> list[str]:
    return repo.text("remote").splitlines()


def default_remote(repo: Repo) -> str | None:
    """The branch's own, else origin, else the only one."""
    names = remote_names(repo)
    upstream = user_settings(repo).get(f"branch.{repo.text('branch', '--show-current')}.remote")
    preferred = [upstream, "origin", *(names if len(names) == 1 else ())]
    chosen = next((name for name in preferred if name in names), None)
    if names and not chosen:
        raise OrkError(
            f"there are several remotes: {', '.join(names)}", "name one: `git ork sync REMOTE`"
        )
    return chosen


def list_remote(repo: Repo, remote: str, *patterns: str) -> dict[str, str]:
    lines = repo.text("ls-remote", "--refs", "--end-of-options", remote, *patterns).splitlines()
    return {line[41:]: line[:40] for line in lines}


def fetch(repo: Repo, remote: str, refspecs: Iterable[str], *options: str) -> None:
    if wanted := "".join(f"{refspec}\n" for refspec in refspecs):
        repo.run(*_FETCH, *options, "--stdin", "--end-of-options", remote, stdin=as_bytes(wanted))


def fetch_objects(repo: Repo, remote: str, object_ids: Iterable[str]) -> None:
    """Whole, even in a partial clone. It moves no ref, so it can overwrite nothing."""
    missing = {object_id for object_id in object_ids if not repo.objects.has(object_id)}
    fetch(repo, remote, sorted(missing), "--no-filter")


def fetch_history(repo: Repo, remote: str, revision: str | None) -> None:
    """Deepens a shallow clone, and gets a base revision that a single-branch clone lacks."""
    if repo.text("rev-parse", "--is-shallow-repository") == "true":
        fetch(repo, remote, ["HEAD"], "--unshallow")
    if revision and not resolve(repo, f"{revision}^{{commit}}"):
        branch = revision.removeprefix("refs/remotes/").removeprefix(f"{remote}/")
        if list_remote(repo, remote, f"refs/heads/{branch}"):
            fetch(repo, remote, [f"+refs/heads/{branch}:refs/remotes/{remote}/{branch}"])
        elif len(revision) == 40:
            fetch(repo, remote, [revision])


def push(repo: Repo, remote: str, refspecs: Iterable[str], *options: str) -> None:
    """All of the refs or none."""
    repo.run(
        *("-c", f"remote.{remote}.mirror=false"),
        *("push", "--quiet", "--atomic", "--no-follow-tags", "--recurse-submodules=no"),
        *(*options, "--end-of-options", remote, *refspecs),
        # The pre-commit framework takes a second run under its own mark for a loop, and fails.
        env={PUSHING_VARIABLE: "1", "PRE_COMMIT_RUNNING_LEGACY": ""},
    )
