"""Running the user's commit hooks on a commit that is not in the index.

As under `git commit --only`, a hook gets an index of its own that holds exactly the commit.
"""

import re
import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from os import X_OK, access
from typing import NamedTuple

from gitork.repo.commits import identity
from gitork.repo.git import OWN_COMMIT_VARIABLE, Repo, as_text, nul_separated
from gitork.repo.loan import give_back, lend
from gitork.repo.objects import Entry, Tree
from gitork.repo.settings import user_settings
from gitork.repo.worktree import changes_between, update_index

_COLOUR = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")


class HookResult(NamedTuple):
    """How one of the user's hooks ended, and what it printed."""

    passed: bool
    output: str


def has_hook(repo: Repo, name: str) -> bool:
    """Whether git would run anything: a file, or from git 2.54 on a command in its config."""
    if access(repo.root / repo.kept_text("rev-parse", "--git-path", "hooks") / name, X_OK):
        return True
    settings = user_settings(repo)
    events = (key for key in settings.under("hook.") if key.endswith(".event"))
    return any(name in settings.all(key) for key in events)


class ShownCommit:
    """A commit in the making, laid out for hooks in an index of its own and in the work tree."""

    def __init__(self, repo: Repo, base: Tree, tree: Tree) -> None:
        self._repo = repo
        self._index = {"GIT_INDEX_FILE": str(repo.loan_dir / "index")}
        self.files = changes_between(repo, base, tree)
        self.tree = tree
        self.others: list[str] = []  # that a hook staged, and that are no part of the commit
        self.has_unread_edits = False

    def lay_out(self) -> None:
        repo = self._repo
        with suppress(FileNotFoundError):  # its record of each file spares hooks reading them all
            shutil.copy2(repo.index_file, self._index["GIT_INDEX_FILE"])
        repo.run("read-tree", "--reset", "--no-recurse-submodules", self.tree.id, env=self._index)
        update_index(repo, self.files, self._index)  # takes them into a sparse checkout
        lend(repo, self.files, self._index)

    def run(self, name: str, *arguments: str) -> HookResult:
        repo = self._repo
        repo.attempt("update-index", "-q", "--refresh", env=self._index)
        self.has_unread_edits = True
        # Not through `Repo`, whose settings for its own git calls a hook would inherit.
        with subprocess.Popen(
            ["git", "hook", "run", name, "--", *arguments],
            cwd=repo.root,
            env=self._environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        ) as process:
            assert process.stdout
            try:
                output = as_text(process.stdout.read())
            except KeyboardInterrupt:
                process.stdout.read()  # the hook may be putting back files that it had stashed
                raise
        return HookResult(process.returncode == 0, _COLOUR.sub("", output).strip())

    def take_edits(self) -> bool:
        """Makes what a hook did to the commit's files part of it. Says if that is news to the hook.

        Some formatters stage their edits, and others fail and leave the staging to a person.
        """
        repo, staged = self._repo, self._staged()
        untouched = [
            path for path, entry in self.files.items() if entry and staged.entry(path) == entry
        ]
        options = ("--remove", "-z", "--stdin")
        repo.run("update-index", *options, stdin=nul_separated(untouched), env=self._index)
        edited = self._staged()
        edits: dict[str, Entry | None] = {}
        for path, entry in changes_between(repo, self.tree, edited).items():
            if path in self.files:
                edits[path] = entry
            elif path not in self.others:
                self.others.append(path)
        self.files |= edits
        self.tree = self.tree.edited(edits)
        self.has_unread_edits = False
        return edited.id != staged.id

    def _staged(self) -> Tree:
        return self._repo.objects.tree(self._repo.text("write-tree", env=self._index))

    def _environment(self) -> dict[str, str]:
        """What `git commit` gives a hook, and what keeps gitork's own hook out of the way."""
        repo = self._repo
        name, email, date = re.split(r" <|> ", identity(repo, "AUTHOR"))
        # The pre-commit framework installs its own copy of gitork, of whatever version.
        skipped = filter(None, [repo.environment.get("SKIP"), "ork-verify"])
        return {
            **repo.environment,
            **self._index,
            "GIT_AUTHOR_NAME": name,
            "GIT_AUTHOR_EMAIL": email,
            "GIT_AUTHOR_DATE": f"@{date}",
            "GIT_EDITOR": ":",
            "SKIP": ",".join(skipped),
            OWN_COMMIT_VARIABLE: str(repo.common_dir),
        }


@contextmanager
def showing(
    repo: Repo, base: Tree, tree: Tree, tell: Callable[[str], None]
) -> Iterator[ShownCommit]:
    """Lays out the commit of `tree` on `base`, for as long as hooks need it.

    The caller must be the sole writer.
    """
    shown = ShownCommit(repo, base, tree)
    repo.loan_dir.mkdir()
    are_edits_taken = False
    try:
        shown.lay_out()
        yield shown
        are_edits_taken = not shown.has_unread_edits
    finally:
        for remark in give_back(repo, discard_edits=are_edits_taken):
            tell(remark)
