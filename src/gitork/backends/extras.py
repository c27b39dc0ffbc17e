"""SDKs that a default install leaves out."""

import sys
from importlib.metadata import requires
from importlib.util import find_spec
from pathlib import Path

from gitork.errors import OrkError
from gitork.text import shell_word


def require_extra(name: str) -> None:
    """An extra is named after its backend, and holds the one package of that name."""
    if find_spec(name) is None:
        problem = f"the {name} backend needs the {name} package, which is an extra"
        raise OrkError(problem, f"run `{_install_command(name)}`")


def _install_command(name: str) -> str:
    """It names the SDK and not gitork, so it works wherever gitork came from."""
    declared = next(each for each in requires("gitork") or [] if each.startswith(name))
    package, python = shell_word(declared.partition(";")[0].strip()), shell_word(sys.executable)
    if Path(sys.prefix, "pipx_metadata.json").exists():
        return f"pipx inject {shell_word(Path(sys.prefix).name)} {package}"
    if find_spec("pip") is None:  # uv leaves pip out of its environments
        return f"uv pip install --python {python} {package}"
    return f"{python} -m pip install {package}"
