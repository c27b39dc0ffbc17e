"""An agent's CLI on this machine, asked about itself without a call to a model."""

import shutil
import subprocess
from pathlib import Path

from gitork.backends.scratch import fresh_scratch
from gitork.errors import OrkError

_ENQUIRY_SECONDS = 60
_ALTERNATIVE = "or choose another backend with --runner and --judge"


class AgentProgram:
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
        self.version = version.stdout.strip()

    def enquire(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        with fresh_scratch() as scratch:
            try:
                return subprocess.run(
                    [self.path, *arguments],
                    stdin=subprocess.DEVNULL,
                    capture_output=True,
                    encoding="utf-8",
                    errors="replace",
                    cwd=scratch.work,
                    env=scratch.environment() | {"DISABLE_AUTOUPDATER": "1"},
                    timeout=_ENQUIRY_SECONDS,
                )
            except (OSError, subprocess.TimeoutExpired) as error:
                raise self.unusable(str(error)) from None

    def unusable(self, reason: str) -> OrkError:
        fix = f"run `{self._name} update`, {_ALTERNATIVE}"
        return OrkError(f"{self._product} does not work here: {reason.strip()[-500:]}", fix)
