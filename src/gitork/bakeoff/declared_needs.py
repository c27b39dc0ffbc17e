"""Holding a side to what it declares. Without its tools, a skill that guesses would beat it."""

import fnmatch
from dataclasses import replace
from typing import NamedTuple

from gitork.backends.declarations import (
    AN_AGENT,
    INLINE_SHELL,
    NETWORK,
    SHELL,
    Declared,
    declared_by,
    defines_agent,
    names_a_script,
    tool_names,
)
from gitork.backends.protocol import Backend, CallFailed, Export, Failure, File, Reply
from gitork.backends.runners import is_a_command, lacked_by
from gitork.bakeoff.permissions import sealing_only
from gitork.cases.case_set import CaseSet
from gitork.errors import OrkError
from gitork.skills.layout import MOCKS, PRACTICE, Skill
from gitork.skills.state import SkillState
from gitork.text import shell_word, some


def needs_of(export: Export, runner: Backend | None) -> Declared:
    """An agent needs a shell for the skill's scripts. A command runner starts them by itself."""
    declared = declared_by(export)
    starts_them = runner and is_a_command(runner)
    if not starts_them and SHELL not in declared.tools and names_a_script(export):
        return replace(declared, tools=(*declared.tools, SHELL), runs_scripts=True)
    return declared


def for_runner(case_set: CaseSet, runner: Backend) -> CaseSet:
    """Without a shell that only an agent needs, for which a command would need the user's leave."""
    if case_set.seal.shell_for_scripts and is_a_command(runner):
        return replace(case_set, withheld=(SHELL,))
    return case_set


class Unmet(NamedTuple):
    """What a side needs and its runs would lack, in the words of messages and verdicts."""

    by_seal: list[str]
    by_runner: list[str]


def unmet_needs(case_set: CaseSet, runner: Backend | None, declared: Declared) -> Unmet:
    if not case_set.invokes_the_skill:
        return Unmet([], [])
    unsealed = [tool for tool in declared.tools if not _is_given(tool, case_set)]
    features = list(declared.beyond_runs)  # which are up to the runner, and not to the seal
    if declared.runs_scripts and SHELL in unsealed:
        unsealed[unsealed.index(SHELL)] = f"{SHELL} for its scripts"
    if declared.has_inline_shell:
        (unsealed if SHELL in unsealed else features).append(INLINE_SHELL)
    if declared.agent:
        (features if declared.agent_file else unsealed).append(f"{AN_AGENT} {declared.agent}")
    return Unmet(unsealed, lacked_by(runner, features) if runner else [])


def admit_needs(
    state: SkillState, case_set: CaseSet, runner: Backend | None, side: str, export: Export
) -> list[str]:
    """What the side needs and its runs will lack. Raises unless the seal lets them lack it."""
    declared = needs_of(export, runner)
    unsealed, beyond_runner = unmet_needs(case_set, runner, declared)
    if not case_set.seal.gives_declared:
        return unsealed + beyond_runner
    without = f"to do without, run `{sealing_only(state.skill, case_set.tools)}`"
    if unsealed:  # first, since doing without what the runner lacks would do without these too
        problem = f"the {side} needs {some(unsealed)}, which the seal does not give"
        raise OrkError(problem, f"{_how_to_give(state, case_set, export, declared)}. Or {without}")
    if runner and beyond_runner:
        problem = f"the {side} needs {some(beyond_runner)}, which {runner.label} cannot give"
        would_claude_do = not declared.beyond_runs
        raise OrkError(
            problem, f"use the runner claude. Or {without}" if would_claude_do else without
        )
    return []


def admit_run(skill: Skill, case_set: CaseSet, runner: Backend, run: Reply) -> None:
    """No text declares the network, so only a run can show that a side needs it."""
    if run.missed_the_network and case_set.seal.gives_declared:
        allow = f"run `git ork seal {shell_word(skill.name)} --allow-network -m REASON`"
        if lacked_by(runner, [NETWORK]):
            allow = f"use the runner claude and {allow}"
        problem = (
            f"a command needed the network; to give it, {allow}. "
            f"Or to do without, run `{sealing_only(skill, case_set.tools)}`"
        )
        raise CallFailed(Failure.SANDBOX, problem, spend=run.spend)


def _is_given(tool: str, case_set: CaseSet) -> bool:
    """A mock in any case gives an MCP tool. A skill may name a whole server, or use a `*`."""
    mocked = {mock.name for case in case_set.cases for mock in case.mock_tools}
    patterns = (tool, f"{tool}__*")
    sealed = tool_names(case_set.tools)  # by today's names
    return tool in sealed or any(fnmatch.filter(mocked, each) for each in patterns)


def _how_to_give(state: SkillState, case_set: CaseSet, export: Export, declared: Declared) -> str:
    seal, options = case_set.seal, []
    tools = {*case_set.tools, *declared.sealable_tools}
    if declared.agent and not declared.agent_file:
        if not (file := agent_in_head(state, declared.agent)):
            return f"commit {AN_AGENT} as agents/{declared.agent.rpartition(':')[2]}.md"
        options = [f"--context {shell_word(path)}" for path in (*seal.context, file.path)]
        tools.update(declared_by(replace(export, files=(*export.files, file))).sealable_tools)
    if tools != set(case_set.tools):
        options.append(f"--tools {','.join(sorted(tools))}")
    if not (options or case_set.is_holdout):
        return f"add each MCP tool to the mock_tools of a case in {state.skill.file(PRACTICE)}"
    if not options:
        return f"mock each MCP tool in {state.skill.file(MOCKS)}, and seal again"
    return f"run `git ork seal {shell_word(state.skill.name)} {' '.join(options)} -m REASON`"


def agent_in_head(state: SkillState, agent: str) -> File | None:
    """Of several plugins' agents of that name, the one nearest to the skill."""
    tree, folders = state.branch.tree, set(state.skill.path.split("/"))
    paths = [path for path in tree.files() if "agents/" in path and path.endswith(".md")]
    paths.sort(key=lambda path: -len(folders.intersection(path.split("/"))))
    files = (File(path, tree.read(path) or b"") for path in paths)
    return next((file for file in files if defines_agent(file, agent)), None)
