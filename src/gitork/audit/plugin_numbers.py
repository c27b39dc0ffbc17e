"""Whether a plugin gets new text under a number that its users may already have.

Two branches that start from one number both take the next, and git merges that without a conflict.
Claude Code would then never fetch the text of the second.
"""

from contextlib import suppress

from gitork.errors import OrkError
from gitork.findings import Finding
from gitork.ledger.read import Ledger
from gitork.ledger.records import Record
from gitork.repo.git import Repo
from gitork.repo.main_branch import MainBranch
from gitork.repo.objects import Tree
from gitork.repo.refs import Head
from gitork.skills.commit_search import CommitSearch
from gitork.skills.discovery import skills_in
from gitork.skills.pin import read_pin
from gitork.skills.plugin_bump import is_bump_on, is_content, reaches_users
from gitork.skills.plugins import Plugin, plugins_shipping
from gitork.skills.state import Branch, SkillState
from gitork.skills.version_numbers import Number
from gitork.sync.listing import Update


def reused_by_push(repo: Repo, remote: str, updates: list[Update]) -> list[Finding]:
    """Findings for a push to the main branch, as git describes it to its pre-push hook."""
    main, objects = MainBranch.read(repo), repo.objects
    for _, new, ref, old in updates:
        if ref == f"refs/heads/{main.name}" and objects.has(new) and objects.has(old):
            pushed = Branch(repo, Head(ref, new), objects.tree(new), Ledger(repo))
            return reused_numbers(pushed, old, f"{remote}/{main.name}")
    return []


def reused_numbers(branch: Branch, commit: str, label: str) -> list[Finding]:
    """A finding for each plugin that ships a new version under the number that `commit` has."""
    published, history = branch.repo.objects.tree(commit), CommitSearch(branch.repo, [commit])
    findings = []
    with suppress(OrkError):  # the next version's command names a broken manifest or setting
        if not is_bump_on(branch.repo):
            return []
        states = (SkillState(branch, skill) for skill in skills_in(branch.repo, branch.tree))
        changed = [each.skill for each in states if _has_new_version(each, published, history)]
        for plugin in plugins_shipping(branch.tree, changed):
            if any(is_content(branch.tree, listing.path) for listing in plugin.listings):
                continue  # its number comes with the edit, which may be merged before its pin
            number = plugin.version_in(branch.tree)
            if number and number == plugin.version_in(published):
                findings.append(_finding(plugin, number, branch.tree, label))
    return findings


def _finding(plugin: Plugin, number: Number, tree: Tree, label: str) -> Finding:
    paths = list(dict.fromkeys(listing.path for listing in plugin.versions_in(tree)))
    message = (
        f"the plugin {plugin.name} has new text, but is {number} on {label} too, "
        "so `claude plugin update` would keep the old text"
    )
    fix = (
        f"once this branch is up to date with {label}, "
        f"commit {number.bumped('patch')} as its version in {' and '.join(paths)}"
    )
    return Finding("plugin", message, fix, path=paths[0])


def _has_new_version(state: SkillState, published: Tree, history: CommitSearch) -> bool:
    """Whether it has had a version since then of the kind that raises a plugin's number."""
    skill = state.skill
    if all(published.entry(path) == state.branch.tree.entry(path) for path in skill.places):
        return False
    with suppress(OrkError):  # other checks report a broken pin
        since = _records_since(state, published, history)
        return any(reaches_users(record) and record.path == skill.path for record in since)
    return False


def _records_since(state: SkillState, published: Tree, history: CommitSearch) -> list[Record]:
    """Those after the published pin's. Where it has none, those that newly bring this content."""
    pin, chain = read_pin(published, state.skill), [record.id for record in state.lineage]
    if pin and pin.record in chain:
        return state.lineage[: chain.index(pin.record)]
    if state.committed.id == state.content_in(published).id:
        return []
    records = [record for record in state.lineage if record.content == state.committed.id]
    # An edit by hand, such as a revert, may bring back what an earlier record brought.
    earlier = history.holding_content(record for record in records if record.mints)
    earlier += history.holding_work(state.ledger, records)
    return [record for record in records if record not in earlier]
