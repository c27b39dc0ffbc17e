"""The branch that a team merges into, whose champions everyone else must build on."""

from collections.abc import Iterator
from dataclasses import dataclass

from gitork.repo.git import Repo
from gitork.repo.remotes import remote_names
from gitork.repo.settings import shared_settings

_USUAL_NAMES = ("main", "master")


@dataclass(frozen=True)
class MainBranch:
    """Its name, and the copies of it that this clone has. Every ref here exists."""

    name: str
    local: str | None
    upstream: str | None  # of the local one
    remote: list[str]  # the copy that wins when they disagree comes first

    @classmethod
    def read(cls, repo: Repo, name: str | None = None) -> "MainBranch":
        """Without a name, it is the one that a remote's HEAD names, or else a usual one."""
        fields = "--format=%(refname) %(symref) %(upstream)"
        rows = repo.text("for-each-ref", fields, "refs/heads", "refs/remotes").splitlines()
        # Only a branch has an upstream, and only a remote's HEAD is symbolic.
        leads_to = {ref: other.strip() for ref, _, other in (row.partition(" ") for row in rows)}
        remotes = dict.fromkeys(["upstream", "origin", *remote_names(repo)])
        places = [f"refs/remotes/{remote}/" for remote in remotes]
        name = name or next(_likely_names(repo, places, leads_to), _USUAL_NAMES[0])
        local, upstream = f"refs/heads/{name}", leads_to.get(f"refs/heads/{name}")
        return cls(
            name,
            local if local in leads_to else None,
            upstream if upstream in leads_to else None,
            [place + name for place in places if place + name in leads_to],
        )

    @property
    def copies(self) -> list[str]:
        """All of them, the most widely shared first."""
        return list(dict.fromkeys(filter(None, [*self.remote, self.upstream, self.local])))


def _likely_names(repo: Repo, places: list[str], leads_to: dict[str, str]) -> Iterator[str]:
    def existing(*names: str | None) -> Iterator[str]:
        for place in [*places, "refs/heads/"]:
            yield from (name for name in names if name and place + name in leads_to)

    for place in places:
        if head := leads_to.get(f"{place}HEAD"):
            yield head.removeprefix(place)
    yield from existing(*_USUAL_NAMES)
    yield from existing("trunk", shared_settings(repo).get("init.defaultbranch"))


def short_name(ref: str) -> str:
    return ref.removeprefix("refs/heads/").removeprefix("refs/remotes/")
