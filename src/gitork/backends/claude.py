"""The Claude Code CLI, which loads a skill the way that its users do."""

import json
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path
from weakref import WeakKeyDictionary

from gitork.backends import answers, claude_plugin, claude_route, claude_tools, judging, workspace
from gitork.backends.agent_program import AgentProgram
from gitork.backends.claude_conversation import Dialogue
from gitork.backends.claude_probes import Probes
from gitork.backends.claude_rivals import RivalsPlugin
from gitork.backends.claude_settings import UserSettings
from gitork.backends.claude_shell import OwnSandbox
from gitork.backends.claude_stream import Stream
from gitork.backends.claude_tools import (
    ISOLATION,
    Approves,
    Toolbox,
    denied_writes,
    settings_flag,
    tool_flags,
)
from gitork.backends.claude_traces import leaving_no_traces
from gitork.backends.memory import agents_that_fit
from gitork.backends.mock_servers import serving
from gitork.backends.model_names import model_asked_for_by, publishable
from gitork.backends.process import Respond, run_program
from gitork.backends.protocol import (
    AGENT_TIMEOUT_SECONDS,
    ASKING_TOOL,
    READING_TOOLS,
    Ability,
    CallFailed,
    Export,
    Failure,
    Question,
    Reply,
    Route,
    Script,
    Submission,
    Task,
)
from gitork.backends.quoting import quoted
from gitork.backends.sandbox.bubblewrap import Sandbox
from gitork.backends.sandbox.view import View
from gitork.backends.scratch import Scratch, fresh_scratch
from gitork.backends.workspace_git import fresh_workspace
from gitork.reading.json import digest

_SHARED_FLAGS = (
    "--print",
    *ISOLATION,
    "--strict-mcp-config",
    "--permission-mode=dontAsk",
    "--no-session-persistence",
    "--output-format=stream-json",
    "--verbose",
    "--max-budget-usd=5",
)
_RUNNER_FLAGS = ("--max-turns=50", "--forward-subagent-text")
_TRIGGER_FLAGS = ("--max-turns=3",)  # it may look at a file or two before it chooses
_QUESTION_FLAGS = ("--safe-mode", "--tools=", "--disable-slash-commands", "--max-turns=8")
_ENVIRONMENT = {
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # or `@path` in a prompt pulls in that file
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",  # or a run may end before its work does
    "CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD": "",
    "DISABLE_AUTOUPDATER": "1",  # or the program could change during a bake-off
}
_LOAD_INSTRUCTIONS = {
    "CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD": "1",
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "",
}
_LIST_SKILLS = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": ""}  # the listing is an attachment
# Only the CLI sees Retry-After, and its own retry saves the turns already paid for.
_DEFAULT_ENVIRONMENT = {"CLAUDE_CODE_MAX_RETRIES": "2"}
_INITIALIZE = {"type": "control_request", "request_id": "1", "request": {"subtype": "initialize"}}
_FILES_HEADING = "The files for this task are in the working directory:"


class ClaudeBackend:
    """`claude --print`, with the user's model and sign-in and none of their other settings."""

    timeout = AGENT_TIMEOUT_SECONDS
    named_files: tuple[Path, ...] = ()
    abilities = frozenset(Ability)

    def __init__(self, program: AgentProgram, model: str, user: UserSettings) -> None:
        shared = [*_SHARED_FLAGS, f"--model={model}"] if model else list(_SHARED_FLAGS)
        settings = settings_flag(user.public)
        status = claude_route.require_sign_in(program, [*ISOLATION, settings], user)
        resolved = claude_route.resolve(
            program, [*shared, settings_flag(user.choices)], user, status
        )
        self.route: Route | None = resolved.route
        self._words, self._user = [str(program.path), *shared, settings], user
        self._toolbox = Toolbox(Probes(program, user), shared)
        self._names: WeakKeyDictionary[Export, str] = WeakKeyDictionary()
        self.jobs = agents_that_fit()
        self.label = f"claude:{publishable(model)}" if model else "claude"
        flags = [_SHARED_FLAGS, _RUNNER_FLAGS, _TRIGGER_FLAGS, _QUESTION_FLAGS, _ENVIRONMENT]
        flags += [claude_tools.FINGERPRINT, READING_TOOLS, _LOAD_INSTRUCTIONS, _LIST_SKILLS]
        prompts = [
            answers.FINGERPRINT,
            claude_plugin.MANIFEST,
            _FILES_HEADING,
            judging.FINGERPRINT,
            workspace.FINGERPRINT,
        ]
        chosen = resolved.changes_answers
        self.fingerprint = digest(["claude", program.release, model, chosen, flags, prompts])

    def lacks(self, needs: Sequence[str]) -> list[str]:
        return self._toolbox.lacks(needs)

    def confined(self, sandbox: Sandbox | OwnSandbox) -> "ClaudeBackend":
        confined = copy(self)
        confined._toolbox = self._toolbox.within(sandbox)
        confined.fingerprint = digest([self.fingerprint, sandbox.fingerprint])
        return confined

    def on_one_model(self) -> "ClaudeBackend":
        held = copy(self)
        held._toolbox = self._toolbox.on_one_model()
        return held

    def in_own_sandbox(self, view: View, *, has_network: bool) -> "ClaudeBackend":
        return self.confined(OwnSandbox(view, has_network))

    async def run(self, export: Export, task: Task) -> Reply:
        with fresh_workspace(claude_plugin.plugin_files(export), task.workspace) as scratch:
            tools = _tools_of(task)
            flags = [*claude_plugin.install(export, scratch.export), *tool_flags(tools)]
            name, message = await self._name(export, flags, scratch), _task_message(task)
            environment, skill_model = {}, model_asked_for_by(export)
            if export.kind == "instructions":
                environment = _LOAD_INSTRUCTIONS
            elif export.kind == "subagent":
                flags.append(f"--agent={name}")
                if skill_model:  # as in real use; under --agent, our own --model would win
                    flags.append(f"--model={skill_model}")
            else:
                message = f"/{name} {message}"
            equipment = self._toolbox.equip(export, task.tools, scratch)
            flags, environment = [*flags, *equipment.flags], environment | equipment.variables
            flags += _RUNNER_FLAGS
            stream, sent = await self._work_on(
                task, flags, message, scratch, environment, equipment.approves
            )
            equipment.require_sound(stream.events, stream.spend)
            if export.kind != "subagent":  # whose frontmatter may take tools away
                stream.require_tools([*tools, *(mock.name for mock in task.mocks)])
            run = workspace.with_changes(stream.answer(name, sent), task, scratch.work)
        run = replace(
            run,
            skill_model=skill_model,
            denied=denied_writes(stream.events),
            missed_the_network=equipment.missed_the_network(stream.events),
        )
        return answers.require_words_or_work(run)

    async def trigger(self, export: Export, task: Task) -> Reply:
        tools = ["Agent" if export.kind == "subagent" else "Skill"]
        with fresh_scratch(claude_plugin.plugin_files(export), task.workspace) as scratch:
            flags = [*claude_plugin.install(export, scratch.export), *tool_flags(tools)]
            name = await self._name(export, flags, scratch)
            rivals = RivalsPlugin(task.rivals, export.kind)
            flags += [*rivals.install(scratch.root / "skills"), *_TRIGGER_FLAGS]
            task = replace(task, script=Script(task.script.earlier), tools=())
            stream, _ = await self._work_on(task, flags, _task_message(task), scratch, _LIST_SKILLS)
        return stream.trigger(name, rivals)

    async def grade(self, submission: Submission) -> Reply:
        return await self.answer(judging.question(submission))

    async def answer(self, question: Question) -> Reply:
        flags = [*_QUESTION_FLAGS, f"--system-prompt={question.instructions}"]
        flags.append(f"--json-schema={json.dumps(question.schema)}")
        with fresh_scratch() as scratch:
            stream = await self._call(flags, question.message, scratch)
        return stream.structured()

    async def close(self) -> None:
        pass

    async def _name(self, export: Export, flags: Sequence[str], scratch: Scratch) -> str | None:
        """Asks, with no model call: the name depends on how the CLI reads broken frontmatter."""
        if export.kind != "instructions" and export not in self._names:
            request = json.dumps(_INITIALIZE) + "\n"
            stream = await self._call([*flags, "--input-format=stream-json"], request, scratch)
            ours = stream.names_in(claude_plugin.NAME)
            if len(ours) != 1:
                problem = f"Claude Code found {len(ours)} {export.kind}s in the export"
                raise CallFailed(Failure.NOT_LOADED, problem)
            self._names[export] = ours[0]
        return self._names.get(export)

    async def _work_on(
        self,
        task: Task,
        flags: list[str],
        message: str,
        scratch: Scratch,
        variables: Mapping[str, str],
        approves: Approves | None = None,
    ) -> tuple[Stream, list[str]]:
        """A call with the task's mock tools and scripted user, and that user's later messages."""
        async with serving(task.mocks) as servers:
            if task.mocks:
                allowed = ",".join(mock.name for mock in task.mocks)
                flags = [*flags, f"--mcp-config={servers.config}", f"--allowedTools={allowed}"]
            dialogue, respond = Dialogue(task.script, approves), None
            if approves or task.script or ASKING_TOOL in task.tools:
                flags = [*flags, *dialogue.flags(scratch.root)]
                message, respond = dialogue.opening(message), dialogue.respond
            with leaving_no_traces(self._user, scratch) as own:
                stream = await self._call(flags, message, scratch, {**variables, **own}, respond)
        stream.require_servers(servers.commands)
        return stream, dialogue.sent()

    async def _call(
        self,
        flags: Sequence[str],
        stdin: str,
        scratch: Scratch,
        variables: Mapping[str, str] = {},
        respond: Respond | None = None,
    ) -> Stream:
        inherited = scratch.environment(self._user.variables)
        environment = {**_DEFAULT_ENVIRONMENT, **inherited, **_ENVIRONMENT, **variables}
        words = [*self._words, *flags]
        return Stream(await run_program(words, stdin, scratch.work, environment, respond=respond))


def open_from(argument: str, base: Path) -> ClaudeBackend:
    program, user = AgentProgram("claude", "Claude Code"), UserSettings.read()
    if argument:  # so that choosing another model for daily work expires no call of this one
        user = replace(user, choices={k: v for k, v in user.choices.items() if k != "model"})
    return ClaudeBackend(program, argument, user)


def _tools_of(task: Task) -> list[str]:
    """A case that has answers lets the skill ask for them."""
    tools = [*task.tools, ASKING_TOOL] if task.script.answers else task.tools
    return list(dict.fromkeys(tools))


def _task_message(task: Task) -> str:
    parts = [task.prompt]
    if task.files:
        parts.append("\n".join([_FILES_HEADING, *(f"- {file.path}" for file in task.files)]))
    if task.repository and "Bash" not in task.tools:
        parts.append(quoted("git-repository", task.repository.summary))
    return "\n\n".join(parts)
