"""From the words that a user gives as `--runner` or `--judge` to a backend and its model."""

import re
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
_SNAPSHOT = r"([-@]\d{4}-?\d\d-?\d\d)?"  # an API answers for a model under a dated name


def open_backend(spec: str, base: Path) -> Backend:
    """Checks all that can be known without calling a model. Paths are relative to `base`."""
    kind, _, argument = spec.strip().partition(":")
    if kind not in _USAGE:
        raise OrkError(f"there is no backend '{kind}'", f"use one of {', '.join(_USAGE.values())}")
    backend: Backend = import_module(f"{__package__}.{kind}").open_from(argument.strip(), base)
    return backend


def is_model(answered: str, required: str | None) -> bool:
    return required is None or bool(re.fullmatch(re.escape(required) + _SNAPSHOT, answered))


def with_model(spec: str, required: str | None, role: str) -> str:
    """The spec, with the required model if it names none. The user still chooses the backend."""
    if required is None:
        return spec
    kind, _, named = spec.strip().partition(":")
    if kind != "command" and is_model(named.strip() or required, required):
        return f"{kind}:{named.strip() or required}"
    given = "a command" if kind == "command" else named
    raise OrkError(
        f"the seal requires {required} as the {role}, not {given}",
        f"pass --{role} {'BACKEND' if kind == 'command' else kind}:{required}",
    )
