"""What a seal may ask of this machine. Only the user's own git config can grant it."""

import re
from dataclasses import dataclass

from gitork.backends.mock_servers import require_sdk
from gitork.backends.protocol import ASKING_TOOL, MCP_PREFIX, READING_TOOLS, Ability, Backend
from gitork.bakeoff.command_checks import command_checks_in, program_hashes
from gitork.cases.case_set import CaseSet
from gitork.cases.checks import tool_key
from gitork.errors import OrkError
from gitork.repo.git import Repo
from gitork.repo.settings import user_settings
from gitork.text import some


@dataclass(frozen=True)
class Permissions:
    """The tools and the programs that this user lets a seal's cases use."""

    tools: frozenset[str] = frozenset()
    command_checks: bool = False

    @classmethod
    def of_user(cls, repo: Repo) -> "Permissions":
        settings = user_settings(repo)
        tools = re.findall(r"[^\s,]+", " ".join(settings.all("ork.allowedtools")))
        return cls(frozenset(tools), settings.enabled("ork.allowcommandchecks"))

    def require_for(self, case_set: CaseSet, runner: Backend) -> None:
        """Refuses to run with less than the seal asks for, which would be another test."""
        tools = [tool for tool in case_set.seal.tools if tool != ASKING_TOOL]  # any runner can ask
        checks = [check for case in case_set.cases for check in case.checks]
        needs_an_agent = tools or any(check.needs_an_agent for check in checks)
        needs_an_agent = needs_an_agent or any(case.needs_tool_calls for case in case_set.cases)
        if needs_an_agent and Ability.USES_TOOLS not in runner.abilities:
            raise OrkError(
                f"these cases need files or tools, and {runner.label} can only chat",
                "use the runner claude, codex or command",
            )
        if Ability.USES_TOOLS in runner.abilities and any(c.mock_tools for c in case_set.cases):
            require_sdk()
        if missing := [tool for tool in tools if tool not in self.tools]:
            raise OrkError(
                f"the seal gives runs {', '.join(missing)}, which you have not allowed",
                f"if you trust the skill and its cases, run "
                f"`git config --add ork.allowedTools {','.join(missing)}`",
            )
        if command_checks_in(case_set.cases) and not self.command_checks:
            raise OrkError(
                "these cases have command checks, which run programs on this machine",
                "if you trust them, run `git config ork.allowCommandChecks true`",
            )
        program_hashes(case_set.cases)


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
    if "Bash" not in cases.seal.tools and any(check.type == "commit" for _, check in checks):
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
