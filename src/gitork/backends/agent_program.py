"""An agent's CLI on this machine, asked about itself without a call to a model."""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path

from gitork.backends.scratch import Scratch, fresh_scratch
from gitork.errors import OrkError
from gitork.text import shell_word

SECRET_NAME = re.compile(r"auth|credential|header|key|pass|secret|sig|token", re.IGNORECASE)

_ENQUIRY_SECONDS = 60
_RELEASE = re.compile(r"\d+\.\d+")
_ALTERNATIVE = "or choose another backend with the git settings ork.runner and ork.judge"


class AgentProgram:
    """The `claude` or `codex` on PATH."""

    def __init__(self, name: str, product: str) -> None:
        self._name, self._product = name, product
        found = shutil.which(name)
        if found is None:
            fix = f"install {product}, {_ALTERNATIVE}"
            raise OrkError(f"the program '{name}' was not found", fix)
        self.path = Path(found).absolute()
        version = self.enquire("--version")
        if version.returncode != 0:
            raise self.unusable(version.stderr)
        # Patches come almost daily, and must not cost a bake-off its finished calls or a try.
        release = _RELEASE.search(version.stdout.strip().rpartition("\n")[2])
        self.release = release[0] if release else version.stdout.strip()

    def enquire(
        self,
        *arguments: str,
        stdin: str = "",
        variables: Mapping[str, str] = {},
        within: Scratch | None = None,
    ) -> subprocess.CompletedProcess[str]:
        with nullcontext(within) if within else fresh_scratch() as scratch:
            try:
                return subprocess.run(
                    [self.path, *arguments],
                    input=stdin,
                    capture_output=True,
                    encoding="utf-8",
                    errors="replace",
                    cwd=scratch.work,
                    env=scratch.environment(variables) | {"DISABLE_AUTOUPDATER": "1"},
                    timeout=_ENQUIRY_SECONDS,
                )
            except (OSError, subprocess.TimeoutExpired) as error:
                raise self.unusable(str(error)) from None

    def unusable(self, reason: str) -> OrkError:
        fix = f"run `{self._name} update`, {_ALTERNATIVE}"
        return OrkError(f"{self._product} does not work here: {reason.strip()[-500:]}", fix)


def own_folder(variable: str, usual_name: str) -> Path:
    """Where an agent keeps the user's settings."""
    folder = Path(os.environ.get(variable) or Path.home() / usual_name)
    if not folder.is_absolute():
        meant = shell_word(os.path.abspath(os.path.expanduser(folder)))  # noqa: PTH100, PTH111
        raise OrkError(
            f"{variable} is a relative path, so a repository's files could choose the settings",
            f"if you mean that folder, run `export {variable}={meant}`",
        )
    return folder
