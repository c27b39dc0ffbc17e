"""Whether a skill can run under the seal that it is about to get.

Sealing again is a waiver, so what only another seal could mend stops the first one.
"""

from dataclasses import dataclass, replace
from functools import cached_property

from gitork.backends.declarations import AN_AGENT, SHELL, Declared
from gitork.backends.protocol import MCP_PREFIX, Backend, Export
from gitork.backends.spec import can_only_chat
from gitork.bakeoff.command_checks import command_checks_in
from gitork.bakeoff.declared_needs import admit_needs, for_runner, needs_of, unmet_needs
from gitork.bakeoff.panel import Backends, Panel, open_panel
from gitork.bakeoff.permissions import NotAllowed, Permissions, asking_leave_for
from gitork.cases.case_set import CaseSet
from gitork.errors import OrkError
from gitork.gate.seal_options import committed_export
from gitork.repo.settings import user_settings
from gitork.skills.layout import MOCKS
from gitork.skills.seal import Seal
from gitork.skills.state import SkillState
from gitork.text import some


@dataclass
class NeedsReview:
    """What the committed skill needs, held against its seal and the user's usual runner."""

    state: SkillState
    holdout: CaseSet
    backends: Backends

    def require_met(self, command: str, *, expects_default_runner: bool) -> None:
        """Without `ork.runner`, one skill may well be promoted with a `--runner` that has it."""
        lacks = self._unsealable
        if expects_default_runner or self._runner_spec:
            lacks = [*lacks, *self._beyond_the_runner]
        if lacks:
            without = f"to do without, which verdicts will say, run `{command} --tools available`"
            raise OrkError(
                f"{self.state.skill.name} needs {some(lacks)}, which its runs would lack",
                ". Or ".join([*self._ways_to_give(), without]),
            )

    def seal_that_does_without(self) -> Seal:
        seal, lacks = self.holdout.seal, [*self._unsealable, *self._beyond_the_runner]
        if not lacks:
            return seal
        tools = [tool for tool in seal.tools if tool not in lacks]
        for_scripts = seal.shell_for_scripts and SHELL in tools
        update = {"tools": tools, "gives_declared": False, "shell_for_scripts": for_scripts}
        return seal.model_copy(update=update)

    def warnings(self, seal: Seal) -> list[str]:
        """What would stop a bake-off under this seal, and what its runs will do without."""
        cases, lacks = replace(self.holdout, seal=seal), list[str]()
        try:
            if self._runner:
                cases = for_runner(cases, self._runner)
            lacks = admit_needs(self.state, cases, self._runner, "skill", self._export)
            if isinstance(self._panel, OrkError):
                raise self._panel
            if self._panel and self._runner:
                self._panel.permissions.grant(self.state.skill, cases, self._runner)
        except OrkError as error:
            fix = error.how_to_allow if isinstance(error, NotAllowed) else error.fix
            stops = [(error.message, fix), *self._stops_once_there_is_a_runner(cases)]
        else:
            stops = []
        stop = [f"no bake-off can start yet: {problem}; {fix}" for problem, fix in stops]
        return [f"runs will lack {some(lacks)}", *stop] if lacks else stop

    def _stops_once_there_is_a_runner(self, cases: CaseSet) -> list[tuple[str, str]]:
        if self._runner:
            return []
        permissions = Permissions.of_user(self.backends.sandboxes(self.state.repo))
        tools = permissions.web_tools_to_allow(cases.tools)
        return [asking_leave_for(tools)] if tools else []

    @cached_property
    def _export(self) -> Export:
        return committed_export(self.state, self.holdout.seal)

    @cached_property
    def _needs(self) -> Declared:
        return needs_of(self._export, self._runner)

    @cached_property
    def _panel(self) -> Panel | OrkError | None:
        """None for a skill that any runner can run, so that sealing it starts no program."""
        holdout, runs_programs = self.holdout, command_checks_in(self.holdout.cases)
        needs_nothing = needs_of(self._export, None) == Declared()
        if needs_nothing and not (holdout.tools or holdout.needs_an_agent or runs_programs):
            return None
        try:
            return open_panel(self.state.repo, self.backends, with_judge=False, seal=holdout.seal)
        except OrkError as error:
            return error

    @property
    def _runner_spec(self) -> str:
        return user_settings(self.state.repo).get("ork.runner") or ""

    @property
    def _runner(self) -> Backend | None:
        return self._panel.runner.backend if isinstance(self._panel, Panel) else None

    @property
    def _unsealable(self) -> list[str]:
        """MCP tools that have no mock, and an agent that is not in the repository."""
        return unmet_needs(self.holdout, None, self._needs).by_seal

    @property
    def _beyond_the_runner(self) -> list[str]:
        if not self.holdout.invokes_the_skill:
            return []
        if not isinstance(self._panel, Panel):  # as without a key, so only its kind is known
            tools = self.holdout.tools if can_only_chat(self._runner_spec) else []
            return [*tools, *self._needs.beyond_runs]
        runner = self._panel.runner.backend
        cases = for_runner(self.holdout, runner)
        tools = self._panel.permissions.out_of_reach(cases.tools, runner)
        return tools + unmet_needs(cases, runner, self._needs).by_runner

    def _ways_to_give(self) -> list[str]:
        ways = []
        if any(need.startswith(MCP_PREFIX) for need in self._unsealable):
            ways.append(f"mock each MCP tool in {self.state.skill.file(MOCKS)}")
        if (agent := self._needs.agent) and f"{AN_AGENT} {agent}" in self._unsealable:
            ways.append(f"commit {AN_AGENT} as agents/{agent.rpartition(':')[2]}.md")
        is_claude = self._runner and self._runner.label.startswith("claude")
        if not is_claude and set(self._beyond_the_runner) - set(self._needs.beyond_runs):
            ways.append("run `git config ork.runner claude`")
        return [", ".join(ways) + ", and seal again"] if ways else []
