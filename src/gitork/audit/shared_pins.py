"""Whether the main branch here keeps the champions that it has on the remote.

A wrong way out of a pin conflict replaces one with a version that never beat it. CI sees that only
after the push, so the hooks and plain `verify` look for it too.
"""

from gitork.audit.lineage import pins_in
from gitork.audit.pins import steps_since
from gitork.audit.succession import astray, retirement, successor
from gitork.findings import Finding
from gitork.ledger.read import Ledger, fetched_tips
from gitork.repo.git import Repo
from gitork.repo.main_branch import MainBranch, short_name
from gitork.repo.objects import Tree
from gitork.repo.refs import merge_base
from gitork.skills.layout import PIN_PATHSPEC
from gitork.skills.pin import Pin
from gitork.sync.listing import Update


def dropped_here(ledger: Ledger, tree: Tree, commits: list[str]) -> list[Finding]:
    """Findings for `tree`, as the next state of the current branch after these commits."""
    repo = ledger.repo
    main = MainBranch.read(repo)
    if not (commits and main.upstream and repo.text("branch", "--show-current") == main.name):
        return []
    return _dropped(ledger, main, tree, commits, main.upstream, short_name(main.upstream))


def dropped_by_push(repo: Repo, remote: str, updates: list[Update]) -> list[Finding]:
    """Findings for the push that git describes to its pre-push hook."""
    main = MainBranch.read(repo)
    for _, new, ref, old in updates:
        if ref == f"refs/heads/{main.name}" and repo.objects.has(new) and repo.objects.has(old):
            ledger, label = Ledger(repo, fetched_tips(repo)), f"{remote}/{main.name}"
            return _dropped(ledger, main, repo.objects.tree(new), [new], old, label)
    return []


def _dropped(
    ledger: Ledger, main: MainBranch, tree: Tree, commits: list[str], shared: str, label: str
) -> list[Finding]:
    repo = ledger.repo
    # What the remote has gained since then is still to be merged, and not dropped.
    base = merge_base(repo, shared, *commits)
    if not (base and repo.text("diff-tree", "-r", base, tree.id, "--", PIN_PATHSPEC)):
        return []
    base_tree = repo.objects.tree(base)
    before, after = pins_in(repo, base_tree), pins_in(repo, tree)
    findings = []
    for name, (place, then) in before.items():
        found = after.get(name) or successor(repo, place, before, after, base_tree, tree)
        if not found or found[1] == then or not _has_parted(ledger, found[1], then):
            continue
        if not _comes_from_another_remote(ledger, main, found[1], then):
            findings.append(astray(ledger, found, (place, then), label, base[:12]))
    return findings


def _has_parted(ledger: Ledger, now: Pin, then: Pin) -> bool:
    """Whether `now` surely does not follow from `then`. With a record missing, nobody can say."""
    chain = list(ledger.chain(now.record))
    if not chain or chain[-1].replaces or steps_since(ledger, now.record, then) is not None:
        return False
    return now.name == then.name or not retirement(ledger, then)


def _comes_from_another_remote(ledger: Ledger, main: MainBranch, now: Pin, then: Pin) -> bool:
    """A fork may give up its own champion for its upstream's."""
    repo = ledger.repo
    own = {record.id for record in ledger.chain(now.record)}
    own -= {record.id for record in ledger.chain(then.record)}
    for ref in main.remote:
        theirs = pins_in(repo, repo.objects.tree(repo.text("rev-parse", ref))).get(now.name)
        if theirs and any(record.id in own for record in ledger.chain(theirs[1].record)):
            return True
    return False
