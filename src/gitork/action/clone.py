"""A job's own clone of the base branch. A pull request's files never reach its disk."""

import subprocess
import sys
from base64 import b64encode
from collections.abc import Iterable
from pathlib import Path

from gitork.action.inputs import Inputs
from gitork.audit.verify import Report, verify
from gitork.files import replace_file
from gitork.ref_names import LEDGER_REF
from gitork.repo.git import GitError, Repo
from gitork.repo.remotes import fetch, list_remote
from gitork.sync.exchange import Sending, sync

REMOTE = "origin"

_DEFAULT_SETTINGS = {"user.name": "gitork", "user.email": "gitork@example.invalid"}
# They come after the workflow's own, since the skills that run here are strangers' code.
_FIXED_SETTINGS = {"core.hooksPath": "/dev/null", "ork.sandbox": "required"}


class Clone:
    """The base branch with the base repository's ledger, and the token to push with."""

    def __init__(self, inputs: Inputs, branch: str, scratch: Path) -> None:
        root = scratch / inputs.repository.rpartition("/")[2]  # a skill at the root is named so
        subprocess.run(["git", "init", "--quiet", f"--initial-branch={branch}", root], check=True)
        self.branch = branch
        self.base = f"{REMOTE}/{branch}"
        self.repo = Repo(root)
        for key, value in [*_DEFAULT_SETTINGS.items(), *inputs.git_settings]:
            self.repo.run("config", "--add", "--", key, value)
        for key, value in _FIXED_SETTINGS.items():
            self.repo.run("config", "--replace-all", key, value)
        # A file that was uploaded with other line endings would look edited, and get no replay.
        replace_file(self.repo.git_dir / "info" / "attributes", b"* -text\n")
        self.repo.run("remote", "add", REMOTE, f"{inputs.repository_url}.git")
        # So that the base counts as the main branch, whatever its name.
        self.repo.run("symbolic-ref", f"refs/remotes/{REMOTE}/HEAD", f"refs/remotes/{self.base}")
        # Only the git that this process starts has the token. No file does, and no runner.
        login = b64encode(f"x-access-token:{inputs.token}".encode()).decode()
        self.repo.environment |= {
            "GIT_CONFIG_COUNT": "1",
            "GIT_CONFIG_KEY_0": f"http.{inputs.repository_url}.git.extraHeader",
            "GIT_CONFIG_VALUE_0": f"Authorization: Basic {login}",
            "GIT_TERMINAL_PROMPT": "0",
        }
        self.refresh()

    def refresh(self) -> None:
        """Takes the branch and the ledger as the remote has them now."""
        self._seen = self._remote_tips()
        fetch(self.repo, REMOTE, [f"+refs/heads/{self.branch}:refs/remotes/{self.base}"])
        self.repo.run("reset", "--quiet", "--hard", f"refs/remotes/{self.base}")
        sync(self.repo, REMOTE, None)

    def is_behind(self) -> bool:
        """Whether the remote's branch or ledger has moved since the last refresh."""
        return self._remote_tips() != self._seen

    def _remote_tips(self) -> dict[str, str]:
        return list_remote(self.repo, REMOTE, f"refs/heads/{self.branch}", LEDGER_REF)

    def fetch_commits(self, commits: Iterable[str]) -> None:
        fetch(self.repo, REMOTE, [each for each in commits if not self.repo.objects.has(each)])

    def verify(self, commit: str, *, allow_waivers: bool, base: str | None = None) -> Report:
        """Only HEAD moves, so the settings on disk stay the base's."""
        self.fetch_commits([commit])
        self.repo.run("update-ref", "--no-deref", "HEAD", commit)
        try:
            return verify(self.repo, base or self.base, allow_waivers=allow_waivers)
        finally:
            self.repo.run("symbolic-ref", "HEAD", f"refs/heads/{self.branch}")

    def ork(self, *arguments: str, capture: bool = False) -> subprocess.CompletedProcess[str]:
        """Runs a command of gitork's in a process that has the model's key, but not the token."""
        return subprocess.run(
            [sys.executable, "-I", "-m", "gitork", *arguments],
            cwd=self.repo.root,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE if capture else None,
            encoding="utf-8",
        )

    def share_records(self) -> None:
        sync(self.repo, REMOTE, Sending())

    def push(self, branch: str, *options: str, commit: str = "HEAD") -> GitError | None:
        """Gives the refusal, if there is one."""
        try:
            self.repo.run("push", "--quiet", *options, REMOTE, f"{commit}:refs/heads/{branch}")
        except GitError as refusal:
            return refusal
        return None
