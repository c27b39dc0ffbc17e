"""A workspace's git repository: building it from a case, and reading what a run did to it."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from itertools import permutations
from pathlib import Path, PurePosixPath
from tempfile import TemporaryFile
from threading import Timer

from gitork.backends.disarming import SETTINGS, with_empty_folders
from gitork.backends.protocol import CallFailed, Commit, Failure, File, Reply, Repository, Task
from gitork.backends.scratch import Scratch, fresh_scratch
from gitork.backends.workspace import files_after, files_in, is_gits_own
from gitork.size_limits import MEGABYTE

_FIRST_BRANCH = "main"
_FIRST_DAY = datetime(2025, 1, 1, 12, tzinfo=UTC)  # fixed, so that all runs meet the same ids
_SECONDS = 60
_LISTING_BYTES = 4 * MEGABYTE
_SHOWN_CHARACTERS = 200_000  # of one part of a summary
_CUT = "\n[The rest is left out.]"
_GIT_ENVIRONMENT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_DIR": ".git",
    "GIT_DEFAULT_REF_FORMAT": "files",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_ALLOC_LIMIT": "256m",  # a small object can inflate to gigabytes
    "LC_ALL": "C",
}
# Or a run's .gitattributes could have its patches shown as "Binary files differ".
_PLAIN_PATCHES = File(".git/info/attributes", b"* !diff\n")
_DIFF = ("--no-ext-diff", "--no-textconv", "--ignore-submodules=all")
_TIPS = ("--ignore-missing", "HEAD", "--branches", "--tags")


@dataclass(frozen=True)
class Layer:
    """One step in laying out a workspace: files to write and delete, and what git then does."""

    files: tuple[File, ...]
    deleted: tuple[str, ...] = ()  # files or folders
    staged: bool = False
    message: str = ""  # of a commit
    branch: str = ""  # that starts before this step
    tag: str = ""

    @property
    def needs_git(self) -> bool:
        return bool(self.staged or self.message or self.branch)


class _Unreadable(Exception):
    """git refused the repository."""


def laid_out(layers: Sequence[Layer]) -> tuple[File, ...]:
    """The files after the last layer. Raises ValueError if the layers do not fit together."""
    files: dict[str, File] = {}
    for layer in layers:
        for deleted in layer.deleted:
            if not (paths := [p for p in files if PurePosixPath(p).is_relative_to(deleted)]):
                raise ValueError(f"there is no {deleted} to delete")
            for path in paths:
                del files[path]
        files |= {file.path: file for file in layer.files}
        # git is run here outside the sandbox, and a .git can name programs.
        if own := [file.path for file in layer.files if is_gits_own(file.path.lower())]:
            raise ValueError(f"{min(own)} is git's own")
        folders = {str(folder) for path in files for folder in PurePosixPath(path).parents}
        if both := folders & files.keys():
            raise ValueError(f"{min(both)} would be both a file and a folder")
    branches = [layer.branch for layer in layers if layer.branch]
    if not next((layer.branch for layer in layers if layer.branch or layer.message), ""):
        branches.append(_FIRST_BRANCH)
    for names in (branches, [layer.tag for layer in layers if layer.tag]):
        for short, long in permutations(names, 2):
            if f"{long}/".startswith(f"{short}/"):
                raise ValueError(f"the name {short} is used twice")
    return tuple(files.values())


def build_repository(layers: Sequence[Layer]) -> Repository:
    """Takes the steps with git itself, in a folder that no setting of the user's reaches."""
    with fresh_scratch() as scratch:
        folder, days = scratch.work, 0
        try:
            _git(folder, "init", "--template=", "--object-format=sha1", "-b", _FIRST_BRANCH)
            with (folder / ".git/config").open("ab") as config:
                config.write(SETTINGS)
            for layer in layers:
                _apply(layer, folder, _FIRST_DAY + timedelta(days=days))
                days += bool(layer.message)
            ids = _git(folder, "rev-list", *_TIPS).split()
            summary = _summary(folder, "Commits", [])
        except (_Unreadable, OSError) as error:
            problem = f"cannot make the case's repository: {error}"
            raise CallFailed(Failure.BAD_REQUEST, problem) from None
        files = [file for file in files_in(folder) if file.path.startswith(".git/")]
    return Repository(tuple(with_empty_folders(files, ".git/")), summary, tuple(ids))


@contextmanager
def fresh_workspace(export: Sequence[File], work: Sequence[File]) -> Iterator[Scratch]:
    """A scratch for a program that may run git. Any repository in `work` must be disarmed."""
    with fresh_scratch(export, work) as scratch:
        if _has_repository(work):
            # Or to plumbing such as `git diff-index`, every file would look changed.
            with suppress(_Unreadable):
                _git(scratch.work, "update-index", "-q", "--ignore-submodules", "--refresh")
        yield scratch


def with_commits(reply: Reply, task: Task) -> Reply:
    """Adds what the run did with git, as read from a disarmed copy of its workspace."""
    files = files_after(task, reply)
    if not _has_repository(files):
        return replace(reply, git="The repository is gone.") if task.repository else reply
    earlier = task.repository.commit_ids if task.repository else ()
    kept = [file for file in files if not f"{file.path}/".startswith(".git/info/")]
    with fresh_scratch(work=[*kept, _PLAIN_PATCHES]) as scratch:
        try:
            commits = _commits(scratch.work, earlier)
            return replace(
                reply, commits=commits, git=_summary(scratch.work, "New commits", earlier)
            )
        except _Unreadable as error:
            if not task.repository:  # a broken one may be what the case is about
                return reply
            problem = f"cannot read the repository that the run left: {error}"
            raise CallFailed(Failure.UNREADABLE, problem, spend=reply.spend, is_own=True) from None


def _has_repository(files: Sequence[File]) -> bool:
    return any(file.path == ".git/HEAD" for file in files)


def _apply(layer: Layer, folder: Path, date: datetime) -> None:
    if layer.branch:
        _git(folder, "checkout", "-B", layer.branch)
    is_added = layer.staged or layer.message
    for deleted in layer.deleted:
        if is_added:
            _git(folder, "rm", "-rf", "--cached", "--ignore-unmatch", "--", deleted)
        for place in folder.iterdir() if deleted == "./" else [folder / deleted]:
            if not place.is_dir():
                place.unlink()
            elif place.name != ".git":
                shutil.rmtree(place)
    for file in layer.files:
        place = folder / file.path
        place.parent.mkdir(parents=True, exist_ok=True)
        place.write_bytes(file.data)
        place.chmod(0o755 if file.kind == "executable" else 0o644)
    if is_added:
        paths = "".join(f"{file.path}\0" for file in layer.files)
        _git(folder, "update-index", "--add", "--replace", "-z", "--stdin", stdin=paths)
    if layer.message:
        dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), date.isoformat())
        _git(folder, "commit", "--allow-empty", "--file=-", stdin=layer.message, added=dates)
        if layer.tag:
            _git(folder, "tag", "--message", layer.tag, layer.tag, added=dates)


def _commits(folder: Path, earlier: Sequence[str]) -> tuple[Commit, ...]:
    """Those on HEAD, a branch or a tag, oldest first."""
    listing = _log(folder, earlier, "-z", "--name-only", "--no-renames", "--format=%x00%x00%B")
    if listing.endswith(_CUT):
        raise _Unreadable(f"its new commits take more than {_LISTING_BYTES // MEGABYTE} MB to list")
    commits = []
    for record in re.finditer(r"\0\0([^\0]*)\0\n?((?:[^\0]+\0)*)", listing):
        commits.append(Commit(record[1].strip(), tuple(record[2].split("\0")[:-1])))
    return tuple(commits)


def _summary(folder: Path, heading: str, earlier: Sequence[str]) -> str:
    """The repository in words, without the `earlier` commits."""
    refs = (
        "--format=%(HEAD) %(refname) at %(if)%(*subject)%(then)%(*subject)%(else)%(subject)%(end)"
    )
    commit = "--format=commit %h%d%n%w(0,4,4)%B"
    # A first commit's patch would only repeat the files.
    patches = ("--patch", "--min-parents=1", "--format=commit %h")
    parts = {
        f"{heading}, oldest first": _log(folder, earlier, "--name-status", commit),
        "Their patches": _log(folder, earlier, *patches),
        "Branches and tags": _git(folder, "for-each-ref", refs, "refs/heads", "refs/tags"),
        "Staged changes": _git(folder, "diff", "--cached", *_DIFF),
        "Changes that are not staged": _git(folder, "diff", *_DIFF),
        "Untracked files": _git(folder, "ls-files", "--others", "--exclude-standard"),
    }
    return "\n\n".join(f"{title}:\n{_shortened(text) or '(none)'}" for title, text in parts.items())


def _shortened(text: str) -> str:
    return text[:_SHOWN_CHARACTERS] + _CUT if len(text) > _SHOWN_CHARACTERS else text.rstrip()


def _log(folder: Path, earlier: Sequence[str], *options: str) -> str:
    left_out = "".join(f"^{commit_id}\n" for commit_id in earlier)
    order = ("--topo-order", "--reverse")
    return _git(folder, "log", *options, *order, *_DIFF, *_TIPS, "--stdin", "--", stdin=left_out)


def _git(folder: Path, *arguments: str, stdin: str = "", added: Mapping[str, str] = {}) -> str:
    """What git prints, cut off where it gets long. It sees nothing of our environment."""
    environment = {"PATH": os.environ.get("PATH", os.defpath), **_GIT_ENVIRONMENT, **added}
    with TemporaryFile() as source, TemporaryFile() as errors:
        source.write(os.fsencode(stdin))
        source.seek(0)
        with subprocess.Popen(
            ["git", "-c", "core.quotePath=false", *arguments],
            cwd=folder,
            env=environment,
            stdin=source,
            stdout=subprocess.PIPE,
            stderr=errors,
        ) as process:
            assert process.stdout
            (deadline := Timer(_SECONDS, process.kill)).start()
            printed = process.stdout.read(_LISTING_BYTES)
            deadline.cancel()
            if len(printed) == _LISTING_BYTES:
                process.kill()
                return printed.decode(errors="replace") + _CUT
        if process.returncode < 0:
            raise CallFailed(Failure.TIMEOUT, f"git {arguments[0]} did not finish in a workspace")
        if process.returncode:
            errors.seek(0)
            raise _Unreadable(errors.read(500).decode(errors="replace").strip())
    return printed.decode(errors="replace")
