"""What a remote has, and what a push is sending it. Nothing slow is imported."""

from collections.abc import Iterable
from typing import NamedTuple

from gitork.ref_names import GUARD_REF, KEPT_VERSIONS, LEDGER_REF, REASONS_REF, TAGS
from gitork.repo.git import Repo, as_text
from gitork.repo.refs import ABSENT, is_ancestor, known_commits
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

    @property
    def deletes_gitorks(self) -> bool:
        return self.new == ABSENT and self.is_under(*_OUR_PREFIXES)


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
    work = [update for update in updates if not update.is_gitorks]
    fetched = set(known_commits(repo, (update.old for update in work)))

    def needs_force(update: Update) -> bool:
        """Such an update reaches the hook even when git is about to refuse it."""
        if update.ref.startswith("refs/tags/"):
            return update.old != ABSENT
        tip = branches.get(update.ref, update.old)
        if tip != update.old:  # the update is for another push URL, or someone has just pushed
            return not is_ancestor(repo, tip, update.new)
        return tip != ABSENT and tip not in fetched

    tips = branches | {update.ref: ABSENT if needs_force(update) else update.new for update in work}
    return sorted(set(known_commits(repo, tips.values())))
