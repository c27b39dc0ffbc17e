"""Claude Code's shell in the sandbox. Claude Code itself stays outside, with its key."""

import os
import shlex
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from gitork.backends.agent_program import SECRET_NAME
from gitork.backends.claude_settings import UserSettings
from gitork.backends.declarations import SHELL
from gitork.backends.protocol import Spend
from gitork.backends.sandbox.bubblewrap import Launcher, Sandbox, write_script
from gitork.backends.sandbox.view import View
from gitork.backends.scratch import Scratch

# Claude Code takes this for bash. The command comes last, and any `-l` before it is dropped, since
# a login shell would replace PATH. A snapshot of the user's aliases is of no use in the sandbox.
_BASH = """\
#!/bin/sh
for command; do :; done
case $command in --version | *claude-code-snapshot-started*) exit 0 ;; esac
exec {launcher} bash -c "$command"
"""
# Claude Code asks git about the workspace, and a run can write a .git that leads git anywhere.
_GIT = """\
#!/bin/sh
case $(pwd -P)/ in {work}/*) exec {launcher} git "$@" ;; esac
exec {git} "$@"
"""
SETUP_VARIABLE = "CLAUDE_ENV_FILE"  # names a script that runs before each Bash command
_SHELL_VARIABLES = {"CLAUDECODE": "1", "GIT_EDITOR": "true", "SHELL": "/bin/bash"}
_FAILED_COMMAND = "Exit code"  # starts the result of a command that ran, unlike a refused one's
_FAILED_INLINE_SHELL = "Shell command failed"  # starts the result of a skill that did not load


@dataclass(frozen=True)
class ConfinedShell:
    """One run's shell: the variables that make Claude Code use it, and the check afterwards."""

    variables: dict[str, str]
    _launcher: Launcher

    @classmethod
    def set_up(cls, sandbox: Sandbox, scratch: Scratch, user: UserSettings) -> Self:
        search_path = scratch.environment(user.env).get("PATH", os.defpath)
        programs, shared = scratch.root / "bin", scratch.root / "shell"
        # A command leaves its working folder's name in `shared`. Claude Code's own files lie below.
        own_files = shared / f"claude-{os.getuid()}"
        launcher, for_git = (
            sandbox.around(
                scratch, _SHELL_VARIABLES, writable=[shared], covered=[own_files], name=name
            )
            for name in ("bash", "git")
        )
        own_files.chmod(0o700)
        write_script(programs / "bash", _BASH.format(launcher=_quoted(launcher.path)))
        git = shutil.which("git", path=search_path) or "false"
        places = {"work": scratch.work, "launcher": for_git.path, "git": Path(git)}
        script = _GIT.format_map({name: _quoted(path) for name, path in places.items()})
        write_script(scratch.root / "path" / "git", script)
        variables = {
            # Or Claude Code may do the work of a command itself, or start a shell in another way.
            "CLAUDE_CODE_DISABLE_IN_PROCESS_SHELL_READS": "1",
            "CLAUDE_CODE_DISABLE_SHELL_HEAD_START": "1",
            "CLAUDE_CODE_SHELL": str(programs / "bash"),
            "CLAUDE_CODE_SHELL_PREFIX": "",
            "CLAUDE_CODE_TMPDIR": str(shared),
            SETUP_VARIABLE: "",
            "PATH": os.pathsep.join([str(scratch.root / "path"), search_path]),
        }
        return cls(variables, launcher)

    def require_sound(self, events: Iterable[dict[str, Any]], spend: Spend | None = None) -> None:
        """Fails the run unless each command that it ran is one that the sandbox saw."""
        outputs = list(_command_outputs(events))
        self._launcher.require_sound(len(outputs), "\n".join(outputs), spend)

    def missed_the_network(self, events: Iterable[dict[str, Any]]) -> bool:
        failures = (each for each in _command_outputs(events) if each.startswith(_FAILED_COMMAND))
        return any(map(self._launcher.missed_the_network, failures))


@dataclass(frozen=True)
class OwnSandbox:
    """Claude Code's own sandbox at its strictest, for macOS. It hides only what it is told to."""

    view: View
    has_network: bool

    @property
    def fingerprint(self) -> list[object]:
        return ["Claude Code's own", {"network": self.has_network}, self.view.fingerprint]

    def settings(self, scratch: Scratch, user: UserSettings) -> dict[str, Any]:
        secrets = sorted(filter(SECRET_NAME.search, scratch.environment(user.variables)))
        readable = [scratch.work, scratch.export, *self.view.added]
        rules = {
            "enabled": True,
            "failIfUnavailable": True,  # or it warns, and runs the commands all the same
            "allowUnsandboxedCommands": False,
            "filesystem": {
                "denyRead": sorted(map(str, self.view.private)),
                "allowRead": list(map(str, readable)),
                "denyWrite": [str(scratch.export)],
            },
            "network": {"allowedDomains": ["*"] if self.has_network else []},
            "credentials": {"envVars": [{"name": name, "mode": "deny"} for name in secrets]},
        }
        return {"sandbox": rules}


def _quoted(path: Path) -> str:
    return shlex.quote(str(path))


def _command_outputs(events: Iterable[dict[str, Any]]) -> Iterator[str]:
    commands = set()
    for event in events:
        called_no_model = not event.get("modelUsage")
        if called_no_model and str(event.get("result")).startswith(_FAILED_INLINE_SHELL):
            yield event["result"]
        message = event.get("message")
        content = message.get("content") if isinstance(message, dict) else None
        for block in content if isinstance(content, list) else ():
            if block.get("type") == "tool_use" and block.get("name") == SHELL:
                commands.add(block.get("id"))
            elif block.get("type") == "tool_result" and block.get("tool_use_id") in commands:
                output = str(block.get("content"))
                if not block.get("is_error") or output.startswith(_FAILED_COMMAND):
                    yield output
