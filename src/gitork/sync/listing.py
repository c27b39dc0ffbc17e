"""What a remote has, and what a push is sending it. Nothing slow is imported."""

from collections.abc import Iterable
from typing import NamedTuple

from gitork.ref_names import GUARD_REF, KEPT_VERSIONS, LEDGER_REF, REASONS_REF, TAGS
from gitork.repo.git import Repo, as_text
from gitork.repo.refs import ABSENT, known_commits
from gitork.repo.remotes import list_remote

REPLACEMENTS = "refs/replace"

_BRANCHES = "refs/heads"
_OUR_PREFIXES = ("refs/ork/", LEDGER_REF, f"{TAGS}/")


class Update(NamedTuple):
    """One ref that a `git push` in progress will set, as git tells its pre-push hook."""

    source: str
    new: str
    ref: str
    old: str

    def is_under(self, *prefixes: str) -> bool:
        return self.source.startswith(prefixes) or self.ref.startswith(prefixes)

    @property
    def is_gitorks(self) -> bool:
        return self.new != ABSENT and self.is_under(*_OUR_PREFIXES)


def read_updates(hook_input: bytes) -> list[Update]:
    lines = (line.rsplit(" ", 3) for line in as_text(hook_input).split("\n"))
    return [Update(*words) for words in lines if len(words) == 4]


def work_being_sent(repo: Repo, updates: Iterable[Update]) -> list[str]:
    return known_commits(repo, (update.new for update in updates if not update.is_gitorks))


def list_refs_and_branches(repo: Repo, remote: str) -> tuple[dict[str, str], dict[str, str]]:
    """The remote's refs that concern gitork, and its branches."""
    folders = (KEPT_VERSIONS, TAGS, REPLACEMENTS, _BRANCHES)
    patterns = (LEDGER_REF, GUARD_REF, REASONS_REF, *(f"{folder}/*" for folder in folders))
    refs = list_remote(repo, remote, *patterns)
    branches = {ref: refs.pop(ref) for ref in list(refs) if ref.startswith(f"{_BRANCHES}/")}
    return refs, branches


def published_commits(repo: Repo, branches: dict[str, str], updates: list[Update]) -> list[str]:
    """The tips of the remote's branches once the push is through, as far as this clone has them.

    Remote-tracking branches do not count: they outlive a branch that was deleted or rewritten.
    """
    tips = branches | {update.ref: update.new for update in updates if not update.is_gitorks}
    # git will refuse to push a branch over commits that it has not fetched, unless it is forced.
    replaced = {each.ref: each.old for each in updates if each.ref in branches}
    fetched = set(known_commits(repo, replaced.values()))
    doomed = {ref for ref, old in replaced.items() if old not in fetched}
    return sorted(set(known_commits(repo, (tip for ref, tip in tips.items() if ref not in doomed))))
