"""What a merge would give, without touching a ref, the index or the work tree."""

from gitork.repo.git import Repo, as_text
from gitork.repo.objects import Tree


def merged_tree(repo: Repo, ours: str, theirs: str) -> Tree | None:
    """The tree of these two commits' merge, or None if they conflict or share no history."""
    done = repo.attempt("merge-tree", "--write-tree", "--no-messages", ours, theirs)
    return None if done.returncode else repo.objects.tree(as_text(done.stdout).strip())
