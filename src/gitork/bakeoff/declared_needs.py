"""Holding a side to what it declares. Without its tools, a skill that guesses would beat it."""

import fnmatch
from dataclasses import replace

from gitork.backends.declarations import (
    AN_AGENT,
    INLINE_SHELL,
    SHELL,
    Declared,
    declared_by,
    defines_agent,
)
from gitork.backends.protocol import Backend, Export, File
from gitork.backends.runners import lacked_by
from gitork.bakeoff.permissions import sealing_only
from gitork.cases.case_set import CaseSet
from gitork.errors import OrkError
from gitork.skills.layout import MOCKS, PRACTICE
from gitork.skills.state import SkillState
from gitork.text import shell_word, some


def admit_needs(
    state: SkillState, case_set: CaseSet, runner: Backend | None, side: str, export: Export
) -> list[str]:
    """What the side declares and its runs will lack. Raises unless the seal lets them lack it."""
    declared = declared_by(export)
    unsealed = [tool for tool in declared.tools if not _is_given(tool, case_set)]
    features: list[str] = []  # which only some runners have
    if declared.has_inline_shell:
        (unsealed if SHELL in unsealed else features).append(INLINE_SHELL)
    if declared.agent:
        (features if declared.agent_file else unsealed).append(f"{AN_AGENT} {declared.agent}")
    beyond_runner = lacked_by(runner, features) if runner else []
    if not case_set.seal.gives_declared:
        return unsealed + beyond_runner
    without = f"to do without, run `{sealing_only(state.skill, case_set.seal.tools)}`"
    if runner and beyond_runner:
        problem = f"the {side} needs {some(beyond_runner)}, which {runner.label} cannot give"
        raise OrkError(problem, f"use the runner claude. Or {without}")
    if unsealed:
        problem = f"the {side} needs {some(unsealed)}, which the seal does not give"
        raise OrkError(problem, f"{_how_to_give(state, case_set, export, declared)}. Or {without}")
    return []


def _is_given(tool: str, case_set: CaseSet) -> bool:
    """A mock in any case gives an MCP tool. A skill may name a whole server, or use a `*`."""
    mocked = {mock.name for case in case_set.cases for mock in case.mock_tools}
    patterns = (tool, f"{tool}__*")
    return tool in case_set.seal.tools or any(fnmatch.filter(mocked, each) for each in patterns)


def _how_to_give(state: SkillState, case_set: CaseSet, export: Export, declared: Declared) -> str:
    seal, options = case_set.seal, []
    if declared.agent and not declared.agent_file:
        if not (file := _agent_in_head(state, declared.agent)):
            return f"commit {AN_AGENT} as agents/{declared.agent.rpartition(':')[2]}.md"
        options = [f"--context {shell_word(path)}" for path in (*seal.context, file.path)]
        declared = declared_by(replace(export, files=(*export.files, file)))
    if (tools := {*seal.tools, *declared.sealable_tools}) != set(seal.tools):
        options.append(f"--tools {','.join(sorted(tools))}")
    if not (options or case_set.is_holdout):
        return f"add each MCP tool to the mock_tools of a case in {state.skill.file(PRACTICE)}"
    if not options:
        return f"mock each MCP tool in {state.skill.file(MOCKS)}, and seal again"
    return f"run `git ork seal {shell_word(state.skill.name)} {' '.join(options)} -m REASON`"


def _agent_in_head(state: SkillState, agent: str) -> File | None:
    """Of several plugins' agents of that name, the one nearest to the skill."""
    tree, folders = state.branch.tree, set(state.skill.path.split("/"))
    paths = [path for path in tree.files() if "agents/" in path and path.endswith(".md")]
    paths.sort(key=lambda path: -len(folders.intersection(path.split("/"))))
    files = (File(path, tree.read(path) or b"") for path in paths)
    return next((file for file in files if defines_agent(file, agent)), None)
