"""The folders and the environment of one call, which say nothing of its side or repository."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from gitork.backends.protocol import CallFailed, Failure, File

SKILL_DIR_VARIABLE = "ORK_SKILL_DIR"
SKILL_FILE_VARIABLE = "ORK_SKILL_FILE"

_LOCATING_VARIABLES = frozenset(
    {
        "CLAUDE_PLUGIN_ROOT",
        "CLAUDE_PROJECT_DIR",
        "GIT_ALTERNATE_OBJECT_DIRECTORIES",
        "GIT_COMMON_DIR",
        "GIT_CONFIG",
        "GIT_DIR",
        "GIT_GRAFT_FILE",
        "GIT_INDEX_FILE",
        "GIT_NAMESPACE",
        "GIT_OBJECT_DIRECTORY",
        "GIT_PREFIX",
        "GIT_QUARANTINE_PATH",
        "GIT_SHALLOW_FILE",
        "GIT_WORK_TREE",
        "OLDPWD",
        "PWD",
        SKILL_DIR_VARIABLE,
        SKILL_FILE_VARIABLE,
    }
)


def unlocated_environment(added: Mapping[str, str] = {}) -> dict[str, str]:
    """Ours, without what would point a program that runs elsewhere back at this repository."""
    variables = {**os.environ, **added}
    return {name: variables[name] for name in variables.keys() - _LOCATING_VARIABLES}


@dataclass(frozen=True)
class Scratch:
    """One call's temporary folders: the skill's files, and where the call works."""

    export: Path
    work: Path

    @property
    def root(self) -> Path:
        """The folder that holds both. What else is put there, a confined command cannot reach."""
        return self.work.parent

    def environment(self, added: Mapping[str, str] = {}) -> dict[str, str]:
        # The temporary folder may itself lie in a repository, which git must not climb to.
        return unlocated_environment(added) | {"GIT_CEILING_DIRECTORIES": str(self.root)}


@contextmanager
def fresh_scratch(export: Sequence[File] = (), work: Sequence[File] = ()) -> Iterator[Scratch]:
    with TemporaryDirectory(ignore_cleanup_errors=True) as name:
        root = Path(name).resolve()
        scratch = Scratch(root / "export", root / "work")
        try:
            write_files(scratch.export, export)
            write_files(scratch.work, work)
        except (OSError, ValueError) as error:
            raise CallFailed(Failure.BAD_REQUEST, f"cannot lay out the files: {error}") from None
        yield scratch


def write_files(root: Path, files: Sequence[File]) -> None:
    root.mkdir()
    placed = {_place(root, file): file for file in files}
    # Every folder exists before any symlink does, so nothing is ever written through one.
    for folder in {path.parent for path in placed}:
        folder.mkdir(parents=True, exist_ok=True)
    for path, file in placed.items():
        if file.kind == "symlink":
            path.symlink_to(os.fsdecode(file.data))
        else:
            with path.open("xb") as stream:
                stream.write(file.data)
            path.chmod(0o755 if file.kind == "executable" else 0o644)
    for path, file in placed.items():
        if file.kind == "symlink" and not Path(os.path.realpath(path)).is_relative_to(root):
            raise ValueError(f"the symlink {file.path} leads outside its folder")


def _place(root: Path, file: File) -> Path:
    path = PurePosixPath(file.path)
    if path.is_absolute() or ".." in path.parts:
        raise ValueError(f"{file.path} lies outside its folder")
    return root / path
