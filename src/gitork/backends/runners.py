"""What the gate asks of a runner that has tools, besides what it asks of every backend."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from gitork.backends.protocol import Ability, Backend
from gitork.backends.sandbox.bubblewrap import Sandbox
from gitork.backends.sandbox.view import View


@runtime_checkable
class Confinable(Protocol):
    """A runner whose commands can be put in the sandbox."""

    def confined(self, sandbox: Sandbox) -> Backend:
        """A backend like this one, with a fingerprint of its own."""


@runtime_checkable
class SelfConfining(Protocol):
    """An agent with a sandbox of its own, for a system where ours does not run."""

    def in_own_sandbox(self, view: View, *, has_network: bool) -> Backend: ...


@runtime_checkable
class AlwaysConfined(Protocol):
    """An agent whose tools work only inside a sandbox of its own."""

    def require_sandbox_for(self, tools: Sequence[str]) -> None:
        """Raises if these need it and it does not work. No model is called."""


@runtime_checkable
class Delegating(Protocol):
    """An agent that could hand its work to a subagent on another model."""

    def on_one_model(self) -> Backend: ...


@runtime_checkable
class Selective(Protocol):
    """A runner that has only some tools."""

    def lacks(self, needs: Sequence[str]) -> list[str]:
        """Those that it cannot give. No model is called."""


def is_a_command(runner: Backend) -> bool:
    return runner.label.startswith("command:")


def lacked_by(runner: Backend, needs: Sequence[str]) -> list[str]:
    """What a command gives a run is up to its program, so it lacks nothing."""
    if Ability.USES_TOOLS not in runner.abilities:
        return list(needs)
    return runner.lacks(needs) if needs and isinstance(runner, Selective) else []
