"""From the words that a user gives as `--runner` or `--judge` to a backend and its model."""

from importlib import import_module
from pathlib import Path

from gitork.backends.model_names import is_model
from gitork.backends.prices import is_listed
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


def spec_forms() -> str:
    *others, last = _USAGE.values()
    return f"{', '.join(others)} or {last}"


def open_backend(spec: str, base: Path) -> Backend:
    """Checks all that can be known without calling a model. Paths are relative to `base`."""
    kind, _, argument = spec.strip().partition(":")
    if kind not in _USAGE:
        raise OrkError(f"there is no backend '{kind}'", f"use {spec_forms()}")
    backend: Backend = import_module(f"{__package__}.{kind}").open_from(argument.strip(), base)
    return backend


def can_only_chat(spec: str) -> bool:
    return spec.strip().partition(":")[0] in ("anthropic", "openai")


def is_plainly_another(asked: str, required: str) -> bool:
    """Whether no call is needed to tell. An unknown name may be a deployment of the model."""
    may_be_it = is_model(asked, required) or is_model(required, asked)
    return is_listed(asked) and is_listed(required) and not may_be_it


def with_model(spec: str, required: str | None, role: str) -> str:
    """The spec, with the required model if it names none. The user still chooses the backend.

    What counts is the model that answers, so a spec is refused only if that cannot be the one.
    """
    if required is None:
        return spec
    kind, _, named = spec.strip().partition(":")
    model = named.strip() or required
    if kind == "codex":  # which never says what answered
        may_fit = is_model(model, required)
    else:
        may_fit = kind != "command" and not is_plainly_another(model, required)
    if may_fit:
        return f"{kind}:{model}"
    given = "a command" if kind == "command" else named
    raise OrkError(
        f"the seal requires {required} as the {role}, not {given}",
        f"pass --{role} {'BACKEND' if kind == 'command' else kind}:{required}",
    )
