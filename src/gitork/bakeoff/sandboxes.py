"""The sandbox for one repository, as the user's own git config sets it up."""

import os
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from pathlib import Path

from gitork.backends.sandbox.bubblewrap import Sandbox
from gitork.backends.sandbox.view import View
from gitork.errors import OrkError
from gitork.repo.git import Repo, pathspec
from gitork.repo.settings import user_settings
from gitork.skills.layout import EVALS
from gitork.text import shell_word

_AGENTS_FOLDERS = ("CLAUDE_CONFIG_DIR", "CODEX_HOME")


class Mode(StrEnum):
    """The values of `ork.sandbox`."""

    AUTO = "auto"
    REQUIRED = "required"
    OFF = "off"

    @classmethod
    def of_user(cls, repo: Repo) -> "Mode":
        written = user_settings(repo).get("ork.sandbox") or cls.AUTO
        with suppress(ValueError):
            return cls(written.lower())
        fix = "give auto, required or off, as in `git config ork.sandbox required`"
        raise OrkError(f"ork.sandbox is '{written}'", fix)


@dataclass
class Sandboxes:
    """Proves a sandbox when it is first needed, and once however many skills use it."""

    repo: Repo
    _proven: dict[bool, Sandbox | OrkError] = field(default_factory=dict)

    @cached_property
    def mode(self) -> Mode:
        return Mode.of_user(self.repo)

    @cached_property
    def view(self) -> View:
        private = _private_places(self.repo)
        written = filter(None, user_settings(self.repo).all("ork.sandboxpath"))
        return View(tuple(_added_path(self.repo, each, private) for each in written), private)

    def proven(self, *, has_network: bool) -> Sandbox | OrkError:
        """The sandbox, or why there is none."""
        if self.mode is Mode.OFF:
            return OrkError("ork.sandbox is off", "run `git config ork.sandbox auto`")
        if has_network not in self._proven:
            view = self.view  # a bad setting is an error, and no reason to do without
            try:
                self._proven[has_network] = Sandbox.proven(view, has_network=has_network)
            except OrkError as error:
                self._proven[has_network] = error
        return self._proven[has_network]


def _private_places(repo: Repo) -> tuple[Path, ...]:
    """All that holds the holdout, the user's own files, or other runs."""
    places = [*_work_trees(repo), repo.git_dir, repo.common_dir, repo.objects_dir]
    with suppress(FileNotFoundError):
        borrowed = (repo.objects_dir / "info" / "alternates").read_bytes().splitlines()
        places += [repo.objects_dir / os.fsdecode(line) for line in borrowed]
    places += [Path.home(), Path(tempfile.gettempdir())]
    places += [Path(os.environ[name]) for name in _AGENTS_FOLDERS if os.environ.get(name)]
    return tuple({place.resolve() for place in places} - {Path("/")})


def _work_trees(repo: Repo) -> list[Path]:
    listed = repo.fields("worktree", "list", "--porcelain", "-z")
    others = [line.removeprefix("worktree ") for line in listed if line.startswith("worktree ")]
    return [repo.root, *map(Path, others)]


def _added_path(repo: Repo, written: str, private: tuple[Path, ...]) -> Path:
    path = Path(os.path.normpath(repo.root / os.path.expanduser(written)))  # noqa: PTH111
    real = path.resolve()
    if not real.exists():
        problem = "does not exist"
    elif real in private or real == Path("/") or _holds_cases(repo, real):
        problem = "is what the sandbox is there to hide. Add only a toolchain's own folder"
    else:
        return path
    fix = f"run `git config --fixed-value --unset-all ork.sandboxPath {shell_word(written)}`"
    raise OrkError(f"ork.sandboxPath has {written}, which {problem}", fix)


def _holds_cases(repo: Repo, path: Path) -> bool:
    if path.is_relative_to(repo.common_dir):
        return True
    inner = [path.relative_to(root) for root in _work_trees(repo) if path.is_relative_to(root)]
    tracked = repo.fields("ls-files", "-z", "--", *map(pathspec, map(str, inner))) if inner else []
    return any(EVALS in file.split("/") for file in tracked)
