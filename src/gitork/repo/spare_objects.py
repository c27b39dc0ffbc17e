"""A spare copy of objects that no ref holds yet, and that `git gc` may therefore prune."""

from collections.abc import Iterable
from pathlib import Path

from gitork.files import replace_file
from gitork.repo.git import Repo


def save_spares(repo: Repo, object_ids: Iterable[str], pack: Path) -> None:
    """Packs these objects, and all that they need beyond what the refs hold."""
    options = ("--objects", "--no-object-names", "--missing=allow-any", "--ignore-missing")
    wanted = "".join(f"{object_id}\n" for object_id in object_ids).encode()
    new = repo.run("rev-list", *options, "--stdin", "--not", "--all", stdin=wanted)
    replace_file(pack, repo.run("pack-objects", "--quiet", "--window=0", "--stdout", stdin=new))


def restore_spares(repo: Repo, pack: Path) -> None:
    """Puts back those that were pruned."""
    repo.run("unpack-objects", "-q", stdin=pack.read_bytes())
