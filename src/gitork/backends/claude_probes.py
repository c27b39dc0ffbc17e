"""Asking Claude Code about its tools and its shell, by skills that call no model."""

import json
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from gitork.backends import claude_plugin
from gitork.backends.agent_program import AgentProgram
from gitork.backends.claude_route import NO_CLOUD_CALLS
from gitork.backends.claude_settings import UserSettings
from gitork.backends.claude_shell import ConfinedShell
from gitork.backends.process import json_lines
from gitork.backends.protocol import Export, File
from gitork.backends.sandbox.bubblewrap import Sandbox
from gitork.backends.scratch import Scratch, fresh_scratch
from gitork.errors import OrkError

_INVOCATION = {"role": "user", "content": f"/{claude_plugin.NAME}:probe"}
# Should a release go on to call a model all the same, this name makes that call free.
_FLAGS = ("--input-format=stream-json", "--model=no-model", "--max-turns=1")


@dataclass(frozen=True)
class Probes:
    """Each is given the flags of a real run, apart from those that load its skill."""

    program: AgentProgram
    user: UserSettings

    def tools_offered(self, flags: Sequence[str]) -> list[str] | None:
        with fresh_scratch() as scratch:
            events = self._invoke(scratch, "user-invocable: false\n---\n", flags, {})
        return next((each["tools"] for each in events if isinstance(each.get("tools"), list)), None)

    def require_shell_in(self, sandbox: Sandbox, flags: Sequence[str]) -> None:
        """Noticing afterwards would be too late for a key that a command has read."""
        with fresh_scratch() as scratch:
            shell = ConfinedShell.set_up(sandbox, scratch, self.user)
            outside = scratch.root / "mark"
            command = f"touch {shlex.quote(str(outside))}; exit 3"
            self._invoke(scratch, f"---\n!`{command}`\n", flags, shell.variables)
            if outside.exists():
                raise OrkError(
                    "Claude Code runs its commands outside the sandbox",
                    "remove CLAUDE_CODE_SHELL from ~/.claude.json and from managed settings",
                )

    def _invoke(
        self, scratch: Scratch, ending: str, flags: Sequence[str], variables: Mapping[str, str]
    ) -> list[dict[str, Any]]:
        text = f"---\nname: probe\ndescription: A probe.\n{ending}"
        export = Export("probe", "probe", (File("probe/SKILL.md", text.encode()),))
        with fresh_scratch(claude_plugin.plugin_files(export)) as skill:
            printed = self.program.enquire(
                *flags,
                *claude_plugin.install(export, skill.export),
                *_FLAGS,
                stdin=json.dumps({"type": "user", "message": _INVOCATION}) + "\n",
                variables={**self.user.env, **NO_CLOUD_CALLS, **variables},
                within=scratch,
            )
        return list(json_lines(printed.stdout.encode()))
