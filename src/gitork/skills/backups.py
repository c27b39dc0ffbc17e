"""Local copies of work that would otherwise be lost. They are never pushed."""

from gitork.repo.commits import Author
from gitork.repo.git import Repo
from gitork.repo.objects import Tree
from gitork.repo.refs import Move, move_refs, resolve

BACKUPS = "refs/ork/local/backups"
DRAFTS = "refs/ork/local/drafts"


def back_up(repo: Repo, files: Tree, what: str) -> str:
    """Keeps these files, and returns the command that puts them back in the work tree."""
    commit = Author(repo).commit(files.id, [], f"Back up {what}\n", sign=False)
    ref = f"{BACKUPS}/{commit[:12]}"
    if not resolve(repo, ref):
        move_refs(repo, [Move(ref, commit)], "back up")
    return f"git restore --overlay --source={ref} :/"
