"""Raising the version of each plugin that ships a changed skill.

Claude Code updates an installed plugin only when that version changes.
"""

from dataclasses import dataclass, field
from pathlib import PurePosixPath

from gitork.ledger.records import Kind, Record, Verdict
from gitork.repo.git import Repo
from gitork.repo.objects import Entry, Tree
from gitork.repo.settings import SHARED_FILE, shared_settings
from gitork.repo.worktree import staged_files, working_files
from gitork.skills.content import is_repository_own
from gitork.skills.journal import Replacement
from gitork.skills.layout import ENTRY, Skill
from gitork.skills.plugins import (
    MARKETPLACE,
    PLUGIN,
    Listing,
    Manifest,
    Plugin,
    is_below_a_manifest,
    plugins_shipping,
)
from gitork.skills.version_numbers import Number, number_after

BUMP_SETTING = "ork.bumpPlugins"


@dataclass
class PluginBump:
    """New versions for the manifests in a commit, and for the user's own copies of them.

    A copy that kept the old number would take the new one back with the user's next commit.
    """

    repo: Repo
    tree: Tree  # the commit's, before the bump
    staged: dict[str, Entry] = field(default_factory=dict)
    on_disk: dict[str, Entry] = field(default_factory=dict)
    numbers: dict[Listing, Number] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)

    def add(self, plugin: Plugin, head: Tree) -> None:
        """Gives a plugin its next patch number, or a higher one that the user has typed."""
        paths = [listing.path for listing in plugin.listings]
        if not (taken := plugin.version_in(head)):
            return  # Claude Code then goes by the commit
        if graded := [path for path in paths if is_content(self.tree, path)]:
            self.remarks.append(
                f"warning: {graded[0]} is part of a skill's content, so gitork cannot change it. "
                "Raise its version in the edit itself."
            )
            return
        copies = (self.tree, self.tree.edited(self.staged), self.tree.edited(self.on_disk))
        typed = max(filter(None, map(plugin.version_in, copies)), default=None)
        number = number_after(taken, typed, "patch")
        self.numbers |= dict.fromkeys(plugin.listings, number)
        self.remarks.append(f"The plugin {plugin.name} is now {number}.")

    def files(self) -> dict[str, Entry]:
        """The manifests as they go into the commit."""
        manifests = {listing.path: self.tree.entry(listing.path) for listing in self.numbers}
        return {path: self._bumped(path, entry) for path, entry in manifests.items() if entry}

    def replacements(
        self, head: Tree, committed: Tree
    ) -> tuple[dict[str, Replacement], dict[str, Replacement]]:
        """What the index and the work tree get. A copy with the user's edits keeps them."""

        def replacement(path: str, copy: Entry | None) -> Replacement:
            if copy in (head.entry(path), self.tree.entry(path)):
                return Replacement(old=copy, new=committed.entry(path))
            return Replacement(old=copy, new=self._bumped(path, copy) if copy else None)

        paths = {listing.path for listing in self.numbers}
        index = {path: replacement(path, self.staged.get(path)) for path in paths}
        on_disk = {path: replacement(path, self.on_disk.get(path)) for path in paths}
        return index, {path: step for path, step in on_disk.items() if step.old != step.new}

    def _bumped(self, path: str, entry: Entry) -> Entry:
        data = self.repo.objects.blob(entry.id)
        for listing, number in self.numbers.items():
            if listing.path == path:
                data = Manifest(data, path).with_version(listing, number)
        return self.repo.objects.add_file(data, entry)


def plan_plugin_bump(repo: Repo, head: Tree, tree: Tree, skills: list[Skill]) -> PluginBump:
    """The bump for a commit of `tree` that changes these skills. It is empty unless asked for."""
    if not (is_below_a_manifest(tree, skills) and is_bump_on(repo)):
        return PluginBump(repo, tree)
    if not (plugins := plugins_shipping(tree, skills)):
        return PluginBump(repo, tree)
    paths = {listing.path for plugin in plugins for listing in plugin.listings}
    on_disk = working_files(repo, paths, even_ignored=True)
    bump = PluginBump(repo, tree, staged_files(repo, paths), on_disk)
    for plugin in plugins:
        bump.add(plugin, head)
    return bump


def reaches_users(record: Record) -> bool:
    """Whether a record puts other text into effect. A seal only adopts what is there."""
    is_win = isinstance(record, Verdict) and record.version is not None
    return is_win or record.kind in (Kind.RELEASE, Kind.ROLLBACK)


def is_bump_on(repo: Repo) -> bool:
    return shared_settings(repo).enabled(BUMP_SETTING)


def is_bump_undecided(repo: Repo) -> bool:
    """Whether the repository has a plugin, and no setting that says whether to bump it."""
    patterns = [f":(glob)**/{name}" for name in (PLUGIN, MARKETPLACE)]
    manifests = repo.fields("ls-files", "-zco", "--exclude-standard", "--", *patterns)
    return bool(manifests) and shared_settings(repo).get(BUMP_SETTING.lower()) is None


def turn_bump_on(repo: Repo) -> bool:
    """Returns whether it was off."""
    shared = ("config", "--file", SHARED_FILE, BUMP_SETTING)
    if repo.attempt(*shared).stdout.strip() == b"true":
        return False
    repo.run(*shared, "true")
    return True


def is_content(tree: Tree, path: str) -> bool:
    """Content is pinned byte for byte. A skill at the root leaves out its dot-folders."""
    return any(
        tree.entry(str(folder / ENTRY)) and (folder.parts or not is_repository_own(path))
        for folder in PurePosixPath(path).parents
    )
