"""Finding a repository and running the git CLI in it."""

import os
import subprocess
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from gitork.errors import OrkError
from gitork.translation import tr, with_quote

if TYPE_CHECKING:
    from gitork.repo.objects import Objects

_SETTINGS = (
    "core.fsync=committed,reference",
    "core.filesRefLockTimeout=2000",
    "core.safecrlf=false",
    "i18n.commitEncoding=UTF-8",
    "i18n.logOutputEncoding=UTF-8",
)
_OPTIONS = (
    "--no-replace-objects",  # `git replace` could hide records
    *(word for setting in _SETTINGS for word in ("-c", setting)),
)
_LOCATING_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE")
# `git --literal-pathspecs push`, which Magit runs, passes these on to its hooks.
_PATHSPEC_VARIABLES = [f"GIT_{how}_PATHSPECS" for how in ("LITERAL", "GLOB", "NOGLOB", "ICASE")]
_KEPT_ANSWERS = 32
OWN_COMMIT_VARIABLE = "ORK_COMMITTING"  # for the hooks of a commit that gitork makes


class GitError(OrkError):
    """A git command failed."""

    def __init__(self, verb: str, complaint: str) -> None:
        super().__init__(with_quote(tr("git {verb} failed", verb=verb), complaint))
        self.verb, self.complaint = verb, complaint


class NoRepository(OrkError):
    """This folder is not in a git work tree."""


class Repo:
    """A git repository with a work tree: where its parts are, and how to run git in it."""

    def __init__(self, where: Path | None = None) -> None:
        """Opens the repository at `where`, or the one that git itself would use here."""
        self.environment = dict(os.environ)
        for name in [*_PATHSPEC_VARIABLES, *(_LOCATING_VARIABLES if where else ())]:
            self.environment.pop(name, None)
        self._kept_text = lru_cache(maxsize=_KEPT_ANSWERS)(self.text)
        self.root = where or Path.cwd()
        places = ("--show-toplevel", "--git-dir", "--git-common-dir")
        inside = ("--git-path", "objects", "--git-path", "index")
        found = self.attempt(
            "rev-parse", "--show-object-format", "--path-format=absolute", *places, *inside
        )
        if found.returncode:
            raise NoRepository(
                with_quote(tr("cannot work here"), _complaint(found)),
                tr("go to the work tree of a git repository, or make one with `git init`"),
            )
        object_format, *paths = as_text(found.stdout).splitlines()
        if object_format != "sha1":
            raise OrkError(
                tr("repositories with {format} object ids are not supported", format=object_format)
            )
        self.root, self.git_dir, self.common_dir, self.objects_dir, self.index_file = map(
            Path, paths
        )
        if "GIT_DIR" in self.environment:  # it may be relative, and git will run in the root
            self.environment.update(GIT_DIR=str(self.git_dir), GIT_WORK_TREE=str(self.root))
        self.is_read_only = not os.access(self.objects_dir, os.W_OK)
        if self.is_read_only:
            self._write_to_scratch()

    def _write_to_scratch(self) -> None:
        """Sends new objects to a temporary folder. Even reading makes some, such as a content."""
        import shutil  # slow to load for hooks
        import tempfile

        self._scratch = tempfile.TemporaryDirectory()
        objects, index = Path(self._scratch.name, "objects"), Path(self._scratch.name, "index")
        (objects / "info").mkdir(parents=True)
        (objects / "info" / "alternates").write_bytes(bytes(self.objects_dir))
        with suppress(FileNotFoundError):
            shutil.copy2(self.index_file, index)
        self.objects_dir, self.index_file = objects, index
        # In quarantine git moves no ref, so none can come to name an object that will be gone.
        self.environment.update(
            GIT_OBJECT_DIRECTORY=str(objects),
            GIT_QUARANTINE_PATH=str(objects),
            GIT_INDEX_FILE=str(index),
        )

    def require_writable(self) -> None:
        if self.is_read_only:
            raise OrkError(
                tr("{path} is read-only, and this command must write to it", path=self.common_dir),
                tr("run it in a clone that you can write to"),
            )

    @property
    def state_dir(self) -> Path:
        """The folder of gitork's local files, which all work trees share."""
        return self.common_dir / "ork"

    @property
    def loan_dir(self) -> Path:
        """The folder that holds the user's files while commit hooks see others in their place."""
        return self.git_dir / "ork-loan-1"

    @property
    def is_in_own_commit(self) -> bool:
        """Whether a hook started this program, for a commit that gitork is making here."""
        return self.environment.get(OWN_COMMIT_VARIABLE) == str(self.common_dir)

    def as_typed(self, path: str) -> str:
        """A path of the repository as a command that the user pastes must have it."""
        relative = os.path.relpath(self.root / path)
        return f"./{relative}" if relative.startswith(("-", ":")) else relative

    def shallow_commits(self) -> set[str]:
        """The commits whose parents a shallow clone or fetch has cut off."""
        path = self.common_dir / "shallow"
        listed = path.read_text().split() if path.exists() else []
        commits = (self.objects.commit(each) for each in listed if self.objects.has(each))
        return {commit.id for commit in commits if commit and commit.parents}

    @cached_property
    def objects(self) -> "Objects":
        from gitork.repo.objects import Objects  # pygit2 is too slow to load for hooks

        return Objects(self)

    def start(
        self,
        *arguments: str,
        env: Mapping[str, str] | None = None,
        stderr: int = subprocess.PIPE,
        uninterruptible: bool = False,
    ) -> subprocess.Popen[bytes]:
        """Starts git with pipes.

        An uninterruptible git outlives a signal to us, so it never leaves a lock behind.
        """
        try:
            return subprocess.Popen(
                ["git", *_OPTIONS, *arguments],
                cwd=self.root,
                env={**self.environment, **(env or {})},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
                start_new_session=uninterruptible,
            )
        except FileNotFoundError as error:
            raise OrkError(f"cannot run git: {error.filename} was not found") from None

    def attempt(
        self,
        *arguments: str,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        uninterruptible: bool = False,
    ) -> subprocess.CompletedProcess[bytes]:
        """Runs git, and leaves its exit code to the caller."""
        if _verb(arguments) in ("config", "fetch") and "--list" not in arguments:
            self._kept_text.cache_clear()  # a setting may change, or a shallow history grow
        with self.start(*arguments, env=env, uninterruptible=uninterruptible) as process:
            stdout, stderr = process.communicate(stdin)
        return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)

    def run(
        self,
        *arguments: str,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        uninterruptible: bool = False,
    ) -> bytes:
        """Runs git and returns its output, or raises GitError."""
        done = self.attempt(*arguments, stdin=stdin, env=env, uninterruptible=uninterruptible)
        if done.returncode:
            raise GitError(_verb(arguments), _complaint(done))
        return done.stdout

    def show(self, *arguments: str) -> int:
        """Lets git print for itself, with the user's pager and colours."""
        return subprocess.call(["git", *arguments], cwd=self.root, env=self.environment)

    def text(
        self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None
    ) -> str:
        return as_text(self.run(*arguments, stdin=stdin, env=env)).rstrip("\n")

    def kept_text(self, *arguments: str) -> str:
        """The same, asked only once. It must follow from git's settings and object ids alone."""
        return self._kept_text(*arguments)

    def fields(
        self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None
    ) -> list[str]:
        """The output of a command that was given `-z`."""
        return as_text(self.run(*arguments, stdin=stdin, env=env)).split("\0")[:-1]


def as_text(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def as_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def nul_separated(items: Iterable[str]) -> bytes:
    return as_bytes("".join(f"{item}\0" for item in items))


def pathspec(path: str) -> str:
    return f":(literal){path}" if path else "."


def _verb(arguments: tuple[str, ...]) -> str:
    if arguments[0].startswith("-"):
        return _verb(arguments[2 if arguments[0] in ("-c", "-C") else 1 :])
    return arguments[0]


def _complaint(done: subprocess.CompletedProcess[bytes]) -> str:
    lines = as_text(done.stderr).strip().splitlines() or [f"exit code {done.returncode}"]
    if _verb(done.args) == "push":
        lines[:0] = as_text(done.stdout).splitlines()[-5:]  # what a hook had to say
    said = [line.removeprefix("fatal: ").removeprefix("error: ").strip() for line in lines]
    return "; ".join(line for line in said[-8:] if line and not line.startswith("hint:"))
