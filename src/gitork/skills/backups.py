"""Local copies of work that would otherwise be lost. They are never pushed."""

from collections.abc import Sequence

from gitork.ref_names import BACKUPS
from gitork.repo.commits import Author
from gitork.repo.git import Repo
from gitork.repo.objects import Tree
from gitork.repo.refs import Move, move_refs, resolve
from gitork.text import shell_word


def back_up(repo: Repo, files: Tree, what: str, absent: Sequence[str] = ()) -> str:
    """Keeps these files. Returns the command that puts them back, and removes the `absent`."""
    commit = Author(repo).commit(files.id, [], f"Back up {what}\n", sign=False)
    ref = f"{BACKUPS}/{commit[:12]}"
    if not resolve(repo, ref):
        move_refs(repo, [Move(ref, commit)], "back up")
    command = f"git restore --overlay --source={ref} :/"
    if absent:
        paths = " ".join(shell_word(f":(top,literal){path}") for path in absent)
        command = f"git restore --source={ref} {paths} && {command}"
    return command
