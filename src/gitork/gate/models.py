"""The models that a seal requires."""

import re

from gitork.errors import OrkError

_SNAPSHOT = r"([-@]\d{4}-?\d\d-?\d\d)?"  # an API answers for a model under a dated name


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
