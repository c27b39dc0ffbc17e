"""What Claude Code may do in a call: its tools, its settings and its shell."""

import json
import os
import shlex
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from gitork.backends.claude_probes import Probes
from gitork.backends.claude_settings import UserSettings
from gitork.backends.claude_shell import SETUP_VARIABLE, ConfinedShell, OwnSandbox
from gitork.backends.declarations import (
    IN_NO_RUN,
    SHELL,
    declared_by,
    tool_names,
    value_of,
    values_of,
)
from gitork.backends.protocol import ASKING_TOOL, READING_TOOLS, Export, Spend
from gitork.backends.sandbox.bubblewrap import Sandbox
from gitork.backends.scratch import Scratch
from gitork.reading.frontmatter import Document
from gitork.reading.json import digest

# Without --restricted, `allowed-tools: Read` lets a skill read any file, the holdout too.
ISOLATION = ("--restricted", "--setting-sources=")
SETTINGS = {
    "disableAllHooks": True,
    "disableBundledSkills": True,
    "disableSkillShellExecution": True,
}
_WITH_A_SHELL = {"disableSkillShellExecution": False}
_ASK_US = "--permission-mode=default"
_STAY_HERE = "--disallowedTools=Agent(isolation:remote)"
_ONE_MODEL = {"CLAUDE_CODE_SUBAGENT_MODEL": "", "CLAUDE_CODE_SUBAGENT_MODEL_FORCE": "1"}
FINGERPRINT = digest([SETTINGS, _WITH_A_SHELL, _ASK_US, _STAY_HERE, _ONE_MODEL])

_PATH_ARGUMENTS = {"Edit": "file_path", "NotebookEdit": "notebook_path", "Write": "file_path"}
_WRITING_TOOLS = (SHELL, *_PATH_ARGUMENTS)
_ALWAYS_THERE = (*_WRITING_TOOLS, ASKING_TOOL, "Agent", "Skill", "Task")


Approves = Callable[[Any, Any], bool]  # given a tool's name and its arguments


@dataclass(frozen=True)
class Equipment:
    """What one run gets besides its tools."""

    flags: list[str]
    variables: dict[str, str]
    _writable: Path | None = None  # the workspace, if a tool can write
    _shell: ConfinedShell | None = None

    @property
    def approves(self) -> Approves | None:
        """What answers when Claude Code asks a person, as before a write to `.claude/`."""
        return self._is_confined if self._writable else None

    def require_sound(self, events: Iterable[dict[str, Any]], spend: Spend | None) -> None:
        if self._shell:
            self._shell.require_sound(events, spend)

    def missed_the_network(self, events: Iterable[dict[str, Any]]) -> bool:
        return self._shell is not None and self._shell.missed_the_network(events)

    def _is_confined(self, tool: Any, arguments: Any) -> bool:
        if tool == SHELL:
            return self._shell is not None
        if not (self._writable and tool in _PATH_ARGUMENTS and isinstance(arguments, dict)):
            return False
        written = str(arguments.get(_PATH_ARGUMENTS[tool]))
        if "\0" in written or not Path(written).is_absolute():
            return False
        path = Path(os.path.realpath(written))
        # A .git can name programs, and only a run with a sandbox has Claude Code's own git in it.
        is_safe = self._shell is not None or ".git" not in map(str.lower, path.parts)
        return is_safe and path.is_relative_to(self._writable)


@dataclass(frozen=True)
class Toolbox:
    """The tools that this Claude Code can give, and the sandbox that its shell is put in."""

    _probes: Probes
    _flags: Sequence[str]  # of every call
    _sandbox: Sandbox | OwnSandbox | None = None
    _variables: dict[str, str] = field(default_factory=dict)
    _proven: set[Sandbox] = field(default_factory=set)
    _offered: dict[str, bool] = field(default_factory=lambda: dict.fromkeys(_ALWAYS_THERE, True))

    def lacks(self, needs: Sequence[str]) -> list[str]:
        """The CLI passes over a tool that it does not know, so it is asked which it offers."""
        tools = [need for need in needs if need[0].isupper()]
        if unknown := [tool for tool in tools if tool not in self._offered]:
            offered = self._probes.tools_offered(self._probe_flags(unknown))
            self._offered.update({tool: offered is None or tool in offered for tool in unknown})
        lacked = {*IN_NO_RUN, *(tool for tool in tools if not self._offered[tool])}
        return [need for need in needs if need in lacked]

    def within(self, sandbox: Sandbox | OwnSandbox) -> Self:
        if isinstance(sandbox, Sandbox) and sandbox not in self._proven:
            self._probes.require_shell_in(sandbox, self._probe_flags([SHELL]))
            self._proven.add(sandbox)
        return replace(self, _sandbox=sandbox)

    def on_one_model(self) -> Self:
        return replace(self, _variables=_ONE_MODEL)

    def equip(self, export: Export, tools: Sequence[str], scratch: Scratch) -> Equipment:
        user, flags = self._probes.user, [_STAY_HERE, *_agent_flags(export)]
        if not any(tool in _WRITING_TOOLS for tool in tools):
            return Equipment(flags, self._variables)
        flags.append(_ASK_US)
        if SHELL not in tools:
            return Equipment(flags, self._variables, scratch.work)
        own = self._sandbox.settings(scratch, user) if isinstance(self._sandbox, OwnSandbox) else {}
        flags.append(settings_flag(user.public | own, tools))  # the last such flag counts
        if not isinstance(self._sandbox, Sandbox):
            return Equipment(flags, self._variables | _shell_setup(scratch, user), scratch.work)
        shell = ConfinedShell.set_up(self._sandbox, scratch, user)
        return Equipment(flags, self._variables | shell.variables, scratch.work, shell)

    def _probe_flags(self, tools: Sequence[str]) -> list[str]:
        """They name no helper, which Claude Code would run at once."""
        return [*self._flags, settings_flag(self._probes.user.choices, tools), *tool_flags(tools)]


def settings_flag(users: dict[str, Any], tools: Sequence[str] = ()) -> str:
    """A skill's inline shell runs where its agent has a shell anyway."""
    shell = _WITH_A_SHELL if SHELL in tools else {}
    return f"--settings={json.dumps(users | SETTINGS | shell)}"


def tool_flags(tools: Sequence[str]) -> list[str]:
    """A tool that `--tools` leaves out does not exist, whatever the skill's frontmatter says."""
    offered = ",".join(dict.fromkeys([*READING_TOOLS, *tools]))
    return [f"--tools={offered}", *([f"--allowedTools={','.join(tools)}"] if tools else [])]


def denied_writes(events: Iterable[dict[str, Any]]) -> tuple[str, ...]:
    """The tool of each. A command counts, since what Claude Code refuses of one is its writing."""
    denials = (denial for event in events for denial in event.get("permission_denials") or ())
    tools = {denial.get("tool_use_id"): denial.get("tool_name") for denial in denials}
    return tuple(tool for tool in tools.values() if tool in _WRITING_TOOLS)


def _agent_flags(export: Export) -> list[str]:
    """The agent that a skill forks into. Its hooks, MCP servers and permissions are left out."""
    declared = declared_by(export)
    if not declared.agent_file:
        return []
    document = Document(declared.agent_file.data)
    agent: dict[str, object] = {
        "description": value_of(document, "description") or declared.agent,
        "prompt": document.text[document.body_start :].strip() or declared.agent,
        "model": value_of(document, "model") or "inherit",
    }
    for key in ("tools", "disallowedTools"):
        if tools := tool_names(values_of(document, key)):
            agent[key] = tools
    return [f"--agents={json.dumps({declared.agent: agent})}"]


def _shell_setup(scratch: Scratch, user: UserSettings) -> dict[str, str]:
    """Keeps the settings' secrets from an unconfined shell, whose output is cached and graded."""
    if not (names := user.private_names):
        return {}
    lines = [f"unset {' '.join(names)}"]
    if theirs := scratch.environment(user.env).get(SETUP_VARIABLE):
        lines.insert(0, f". {shlex.quote(theirs)}")
    script = scratch.root / "shell-setup.sh"
    script.write_text("\n".join(lines) + "\n")
    return {SETUP_VARIABLE: str(script)}
