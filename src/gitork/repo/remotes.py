"""Talking to remotes."""

from collections.abc import Iterable

from gitork.errors import OrkError
from gitork.ref_names import KEPT_VERSIONS
from gitork.repo.git import Repo, as_bytes
from gitork.repo.refs import ABSENT, resolve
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
    return repo.text("remote").splitlines()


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


def url_of(repo: Repo, remote: str) -> str:
    return repo.text("ls-remote", "--get-url", "--end-of-options", remote)


def push_target(repo: Repo, remote: str) -> str:
    """The remote, or its push URL if that is another place than it fetches from."""
    if remote not in remote_names(repo):
        return remote
    url = repo.text("remote", "get-url", "--push", "--", remote)
    return remote if url == url_of(repo, remote) else url


def list_remote(repo: Repo, remote: str, *patterns: str) -> dict[str, str]:
    lines = repo.text("ls-remote", "--refs", "--end-of-options", remote, *patterns).splitlines()
    return {line[41:]: line[:40] for line in lines}


def fetch(repo: Repo, remote: str, refspecs: Iterable[str], *options: str) -> None:
    if wanted := "".join(f"{refspec}\n" for refspec in refspecs):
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


def push(repo: Repo, remote: str, refspecs: Iterable[str], *options: str) -> None:
    """Pushes all of the refs or none."""
    mirroring = ("-c", f"remote.{remote}.mirror=false") if remote in remote_names(repo) else ()
    repo.run(
        *mirroring,
        "push",
        "--quiet",
        "--atomic",
        "--no-follow-tags",
        "--recurse-submodules=no",
        *options,
        "--end-of-options",
        remote,
        *refspecs,
        env={PUSHING_VARIABLE: "1"},
    )


def push_large_files(repo: Repo, remote: str, commits: list[str]) -> None:
    """Uploads what the hook of Git LFS would, for a push that skips hooks."""
    if commits and (repo.common_dir / "lfs" / "objects").is_dir():
        lines = "".join(f"{commit} {commit} {KEPT_VERSIONS}/new {ABSENT}\n" for commit in commits)
        repo.run("lfs", "pre-push", remote, url_of(repo, remote), stdin=lines.encode())
