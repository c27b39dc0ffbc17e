"""What users are told of untracked files: which ones go into a commit, and which are left out."""

from collections.abc import Iterable
from pathlib import Path

from gitork.errors import FileError
from gitork.repo.folders import strays_in_folder
from gitork.repo.git import Repo
from gitork.repo.worktree import first_obstacle, untracked_files
from gitork.skills.content import is_repository_own
from gitork.skills.layout import Skill
from gitork.stray_files import is_litter, is_stray
from gitork.text import shell_word, some


def left_out_notes(repo: Repo, places: list[str]) -> list[str]:
    """Names the files at these places that were left out for the secrets that they may hold.

    Nobody misses litter, or a file that they told git to ignore.
    """
    folders = tuple(f"{place}/" for place in places)
    strays = [
        path
        for path in untracked_files(repo, places)
        # A skill at the root could not include the repository's own .env anyway.
        if (path.startswith(folders) or not is_repository_own(path)) and is_stray(repo.root, path)
    ]
    if not (secrets := [path for path in strays if not is_litter(path)]):
        return []
    return [_left_out(secrets, f"run `{_add_command(repo, secrets[0])}`")]


def left_out_of(repo: Repo, skill: Skill, source: str | None) -> list[str]:
    """The same for the skill in the work tree, or for a draft if `source` names a folder."""
    if not source:
        return left_out_notes(repo, skill.places)
    if not (folder := Path(source).resolve()).is_dir():
        return []
    strays = strays_in_folder(repo, folder, skill.path)
    if not (secrets := [str(Path(source, path)) for path in strays if not is_litter(path)]):
        return []
    if folder.is_relative_to(repo.root):
        return [_left_out(secrets, f"run `git add -f {shell_word(secrets[0])}`")]
    return [_left_out(secrets, f"copy it to {skill.shown_path} and `git add` it there")]


def require_not_left_out(repo: Repo, path: str) -> None:
    """Says how to include a file that is needed, if it is missing only for being a stray."""
    if is_stray(repo.root, path) and untracked_files(repo, [path], even_ignored=True):
        problem = "is left out, since it is untracked and looks like a secret or litter"
        raise FileError(path, None, problem, f"to include it, run `{_add_command(repo, path)}`")


def require_no_stray_in_the_way(repo: Repo, paths: Iterable[str]) -> None:
    """Refuses to write these files over an untracked stray one, which no backup may hold."""
    suspects = [
        obstacle
        for obstacle in filter(None, (first_obstacle(repo, path) for path in paths))
        if (repo.root / obstacle).is_dir() or is_stray(repo.root, obstacle)
    ]
    for path in untracked_files(repo, suspects, even_ignored=True):
        if is_stray(repo.root, path):
            problem = "is an untracked file of yours, which this would overwrite"
            raise FileError(path, None, problem, "move it out of the skill's folder first")


def _left_out(paths: list[str], way_in: str) -> str:
    if len(paths) == 1:
        return f"{paths[0]} is left out, since it may hold secrets. To include it, {way_in}."
    return f"{some(paths)} are left out, since they may hold secrets. To include one, {way_in}."


def _add_command(repo: Repo, path: str) -> str:
    return f"git add -f {shell_word(repo.as_typed(path))}"
