"""The pre-commit framework's pre-push hooks, which it runs only after ours has sent versions."""

import subprocess

from gitork.errors import OrkError
from gitork.repo.git import Repo, as_bytes
from gitork.repo.remotes import PUSHING_VARIABLE, url_of
from gitork.sync.listing import Update

_FRAMEWORK_VARIABLE = "PRE_COMMIT_RUNNING_LEGACY"  # set while the framework runs our hook


def require_later_hooks_to_pass(repo: Repo, remote: str, updates: list[Update]) -> None:
    """Runs them now too, so that a push which a secret scanner refuses sends nothing."""
    environment = {**repo.environment, PUSHING_VARIABLE: "1"}
    if not (environment.pop(_FRAMEWORK_VARIABLE, None) and updates):
        return
    hook = repo.root / repo.text("rev-parse", "--git-path", "hooks/pre-push")
    lines = as_bytes("".join(" ".join(update) + "\n" for update in updates))
    command = [str(hook), remote, url_of(repo, remote)]
    if subprocess.run(command, cwd=repo.root, env=environment, input=lines).returncode:
        raise OrkError("your pre-push hooks refused this push, so no record was sent")
