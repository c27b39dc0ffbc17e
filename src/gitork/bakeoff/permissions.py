"""What a seal may ask of this machine. Only the user's own git config can grant it.

What is confined needs no leave: file tools, and commands in a proven sandbox.
"""

import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gitork.backends.declarations import NETWORK, SHELL
from gitork.backends.mock_servers import require_sdk
from gitork.backends.protocol import ASKING_TOOL, MCP_PREFIX, READING_TOOLS, Ability, Backend
from gitork.backends.runners import (
    AlwaysConfined,
    Confinable,
    SelfConfining,
    is_a_command,
    lacked_by,
)
from gitork.backends.sandbox.bubblewrap import Sandbox
from gitork.bakeoff.command_checks import command_checks_in, program_hashes
from gitork.bakeoff.sandboxes import Mode, Sandboxes
from gitork.cases.case_set import CaseSet
from gitork.cases.checks import tool_key
from gitork.errors import OrkError
from gitork.repo.settings import user_settings
from gitork.skills.layout import Skill
from gitork.text import shell_word, some

# These stay within a run's folders. A subagent has only the run's own tools.
_CONFINED_TOOLS = (
    *("Edit", "NotebookEdit", "Write", "Agent", "Skill", "Task", "ToolSearch", ASKING_TOOL),
    *("TaskCreate", "TaskGet", "TaskList", "TaskStop", "TaskUpdate"),
)
_WEB_TOOLS = ("WebFetch", "WebSearch")


class NotAllowed(OrkError):
    """The seal gives runs tools that the user has yet to allow."""

    def __init__(self, message: str, how_to_allow: str, without: str) -> None:
        super().__init__(message, f"{how_to_allow}. Or to do without, run `{without}`")
        self.how_to_allow = how_to_allow


class Grant(NamedTuple):
    """How a set of cases may run here."""

    runner: Backend  # in its sandbox, if it gets one
    checks_sandbox: Sandbox | None
    warnings: list[str]


@dataclass(frozen=True)
class Permissions:
    """The tools and the programs that this user lets a seal's cases use."""

    sandboxes: Sandboxes
    tools: frozenset[str]
    command_checks: bool
    network: bool

    @classmethod
    def of_user(cls, sandboxes: Sandboxes) -> "Permissions":
        settings = user_settings(sandboxes.repo)
        tools = re.findall(r"[^\s,]+", " ".join(settings.all("ork.allowedtools")))
        allowed = map(settings.enabled, ("ork.allowCommandChecks", "ork.allowNetwork"))
        return cls(sandboxes, frozenset(tools), *allowed)

    def grant(self, skill: Skill, case_set: CaseSet, runner: Backend) -> Grant:
        """Refuses to run with less than the seal asks for, which would be another test."""
        _require_able(runner, skill, case_set)
        runner, about_runs = self._for_runs(skill, case_set, runner)
        checks_sandbox, about_checks = self._for_checks(case_set)
        return Grant(runner, checks_sandbox, about_runs + about_checks)

    def _for_runs(
        self, skill: Skill, case_set: CaseSet, runner: Backend
    ) -> tuple[Backend, list[str]]:
        """The runner in its sandbox, or else as it is, with any warning that it has none."""
        tools, network = case_set.tools, case_set.seal.network
        if not self._confines(runner, tools):
            self._require_leave(skill, tools, runner, None)
            if isinstance(runner, AlwaysConfined):
                runner.require_sandbox_for(tools)
            return runner, []
        sandbox = self._sandbox(has_network=network)
        self._require_leave(skill, tools, runner, sandbox)
        if isinstance(sandbox, Sandbox):
            assert isinstance(runner, Confinable)
            return runner.confined(sandbox), []
        if self._is_on_macos and isinstance(runner, SelfConfining):
            self._require_network_leave(network)
            return runner.in_own_sandbox(self.sandboxes.view, has_network=network), []
        return runner, self._unconfined("the agent's commands", sandbox)

    def _for_checks(self, case_set: CaseSet) -> tuple[Sandbox | None, list[str]]:
        """Their sandbox, or else any warning that they have none."""
        if not command_checks_in(case_set.cases):
            return None, []
        sandbox = self._sandbox(has_network=case_set.seal.network)
        if isinstance(sandbox, Sandbox):
            program_hashes(case_set.cases, sandbox)  # which refuses a program that is missing
            return sandbox, []
        if not self.command_checks:
            raise OrkError(
                f"these cases have command checks, which run programs, and {sandbox.message}",
                f"{sandbox.fix}. Or if you trust them, "
                "run `git config ork.allowCommandChecks true`",
            )
        program_hashes(case_set.cases, None)
        return None, self._unconfined("command checks", sandbox)

    def _unconfined(self, what: str, why: OrkError) -> list[str]:
        """A warning, unless the user has switched the sandbox off."""
        if self.sandboxes.mode is Mode.OFF:
            return []
        return [f"{what} run without a sandbox, since {why.message}"]

    def tools_to_be_had(self, wanted: Sequence[str], runner: Backend) -> list[str]:
        """Those that this runner can give, and that need no leave or have it."""
        has_sandbox = (
            SHELL in wanted
            and self._confines(runner, wanted)
            and isinstance(self._sandbox(has_network=False), Sandbox)
        )
        allowed = [tool for tool in wanted if self._allows(tool, has_sandbox)]
        lacked = lacked_by(runner, allowed)
        return [tool for tool in allowed if tool not in lacked]

    def web_tools_to_allow(self, tools: Sequence[str]) -> list[str]:
        """No sandbox spares them the user's leave, so this is known without a runner."""
        return [tool for tool in tools if tool in _WEB_TOOLS and tool not in self.tools]

    def out_of_reach(self, tools: Sequence[str], runner: Backend) -> list[str]:
        """Those that this runner cannot be given, whatever the user installs or allows."""
        lacked, confines = lacked_by(runner, tools), self._confines(runner, tools)
        return [
            tool
            for tool in tools
            if tool in lacked or (self._is_ruled_out(tool) and not self._allows(tool, confines))
        ]

    @property
    def _is_on_macos(self) -> bool:
        return sys.platform == "darwin" and self.sandboxes.mode is Mode.AUTO

    def _confines(self, runner: Backend, tools: Sequence[str]) -> bool:
        """A command runner is the user's own and may need their key, so only if they ask."""
        if is_a_command(runner):
            return self.sandboxes.mode is Mode.REQUIRED
        return SHELL in tools and isinstance(runner, Confinable)

    def _sandbox(self, *, has_network: bool) -> Sandbox | OrkError:
        """The sandbox, or else why there is none."""
        found = self.sandboxes.proven(has_network=has_network)
        if isinstance(found, Sandbox):
            self._require_network_leave(has_network)
        elif self.sandboxes.mode is Mode.REQUIRED:
            raise OrkError(f"ork.sandbox is required, and {found.message}", found.fix)
        return found

    def _require_network_leave(self, is_sealed: bool) -> None:
        if is_sealed and not self.network:
            raise OrkError(
                "the seal gives runs the network, which you have not allowed",
                "if you trust the skill and its cases, run `git config ork.allowNetwork true`",
            )

    def _allows(self, tool: str, has_sandbox: bool) -> bool:
        if tool in _CONFINED_TOOLS or (tool == SHELL and has_sandbox):
            return True
        return tool in self.tools and not self._is_ruled_out(tool)

    def _is_ruled_out(self, tool: str) -> bool:
        return self.sandboxes.mode is Mode.REQUIRED and tool not in _WEB_TOOLS

    def _require_leave(
        self,
        skill: Skill,
        tools: Sequence[str],
        runner: Backend,
        sandbox: Sandbox | OrkError | None,
    ) -> None:
        """`sandbox` is the runner's, or why it has none, or None if it is not meant to have one."""
        missing = [tool for tool in tools if not self._allows(tool, isinstance(sandbox, Sandbox))]
        without = sealing_only(skill, [tool for tool in tools if tool not in missing])
        if ruled_out := list(filter(self._is_ruled_out, missing)):
            fix = f"to do without, run `{without}`"
            raise OrkError(
                f"ork.sandbox is required, and it cannot confine {some(ruled_out)} "
                f"under {runner.label}",
                f"use the runner claude. Or {fix}" if ruled_out == [SHELL] else fix,
            )
        if not missing:
            return
        problem, fix = asking_leave_for(missing)
        if isinstance(sandbox, OrkError) and SHELL in missing:
            problem, fix = f"{problem}, and {sandbox.message}", f"{sandbox.fix}. Or {fix}"
        elif SHELL in missing and is_a_command(runner):
            fix += ". Or to confine the runner, run `git config ork.sandbox required`"
        raise NotAllowed(problem, fix, without)


def asking_leave_for(tools: Sequence[str]) -> tuple[str, str]:
    """The problem and its fix."""
    return (
        f"the seal gives runs {', '.join(tools)}, which you have not allowed",
        "if you trust the skill and its cases, run "
        f"`git config --add ork.allowedTools {','.join(tools)}`",
    )


def _require_able(runner: Backend, skill: Skill, case_set: CaseSet) -> None:
    tools = [tool for tool in case_set.tools if tool != ASKING_TOOL]  # any runner can ask
    if (tools or case_set.needs_an_agent) and Ability.USES_TOOLS not in runner.abilities:
        fix = "use the runner claude, codex or command"
        if not case_set.needs_an_agent:
            fix += f". Or to gate its text alone, run `{sealing_only(skill, [])}`"
        raise OrkError(f"these cases need files or tools, and {runner.label} can only chat", fix)
    if Ability.USES_TOOLS in runner.abilities and any(case.mock_tools for case in case_set.cases):
        require_sdk()
    _require_asking_tool(runner, case_set)
    needs = [*tools, NETWORK] if case_set.seal.network and SHELL in tools else tools
    if lacked := lacked_by(runner, needs):
        rest = [tool for tool in tools if tool not in lacked]
        without = sealing_only(skill, rest, *(["--forbid-network"] if NETWORK in lacked else []))
        raise OrkError(
            f"the seal gives runs {some(lacked)}, which {runner.label} does not have",
            f"use another runner. Or to do without, run `{without}`",
        )


def _require_asking_tool(runner: Backend, case_set: CaseSet) -> None:
    """A runner that asks in its reply makes no call for a check to see."""
    checks = (check for case in case_set.cases if case.scripted_answers for check in case.checks)
    is_checked = any(tool_key(ASKING_TOOL) in check.tools for check in checks)
    if is_checked and lacked_by(runner, [ASKING_TOOL]):
        raise OrkError(
            f"checks look for calls of {ASKING_TOOL}, which {runner.label} does not have",
            "use the runner claude, or say in the cases' `must` what should be asked",
        )


def sealing_only(skill: Skill, tools: Sequence[str], *options: str) -> str:
    """The command that seals these tools, and lets runs do without whatever else is declared."""
    chosen = f"only:{','.join(tools)}" if tools else "none"
    words = ["git ork seal", shell_word(skill.name), "--tools", chosen, *options, "-m REASON"]
    return " ".join(words)


def tool_warnings(cases: CaseSet) -> list[str]:
    """Names checks that need a tool which runs lack. Both sides would fail, and look tied."""
    checks = [(case, check) for case in cases.cases for check in case.checks]
    given = set(map(tool_key, [*READING_TOOLS, *cases.seal.tools]))
    warnings = []
    named = {tool for case, check in checks for tool in set(check.tools) - case.own_tools} - given
    if absent := sorted(tool for tool in named if not tool.startswith(MCP_PREFIX)):
        warnings.append(f"checks name tools that --tools does not give: {some(absent)}")
    if absent := sorted(tool for tool in named if tool.startswith(MCP_PREFIX)):
        warnings.append(f"checks name tools that their case has no mock for: {some(absent)}")
    if SHELL not in cases.seal.tools and any(check.type == "commit" for _, check in checks):
        warnings.append("checks count commits, and an agent can make none without --tools Bash")
    new = {
        check.path
        for case, check in checks
        if check.path
        and check.exists
        and check.type != "commit"
        and all(file.path != check.path for file in cases.placed_files(case))
    }
    if not cases.seal.tools and (paths := sorted(new)):
        warnings.append(
            f"checks look for {some(paths, 3)}, and an agent can write no file until the "
            "skill is sealed with --tools Write,Edit"
        )
    return warnings
