"""From the words that a user gives as `--runner` or `--judge` to a backend."""

from importlib import import_module
from pathlib import Path

from gitork.backends.protocol import Backend
from gitork.errors import OrkError

# Each kind is a module of this package with a function `open_from(argument, base)`.
_USAGE = {
    "claude": "claude[:MODEL]",
    "codex": "codex[:MODEL]",
    "anthropic": "anthropic:MODEL",
    "openai": "openai:MODEL",
    "command": "command:CMDLINE",
}


def open_backend(spec: str, base: Path) -> Backend:
    """Checks all that can be known without calling a model. Paths are relative to `base`."""
    kind, _, argument = spec.strip().partition(":")
    if kind not in _USAGE:
        raise OrkError(f"there is no backend '{kind}'", f"use one of {', '.join(_USAGE.values())}")
    backend: Backend = import_module(f"{__package__}.{kind}").open_from(argument.strip(), base)
    return backend
