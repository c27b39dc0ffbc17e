"""The Codex CLI."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from gitork.backends import answers, inline_skill, judging, triggering, workspace
from gitork.backends.agent_program import AgentProgram
from gitork.backends.codex_config import (
    KEY_VARIABLE,
    SECRET_PREFIX,
    UserConfig,
    codex_home,
    config_flags,
)
from gitork.backends.codex_stream import read_turn
from gitork.backends.conversation import converse, how_to_ask, retold
from gitork.backends.endpoints import host_of
from gitork.backends.memory import agents_that_fit
from gitork.backends.mock_servers import MockServers, serving
from gitork.backends.model_names import publishable
from gitork.backends.process import run_program
from gitork.backends.protocol import (
    AGENT_TIMEOUT_SECONDS,
    ASKING_TOOL,
    Ability,
    CallFailed,
    Export,
    Failure,
    Question,
    Reply,
    Route,
    Step,
    Submission,
    Task,
)
from gitork.backends.quoting import quoted, quoted_file, require_room_for
from gitork.backends.scratch import Scratch, fresh_scratch
from gitork.backends.workspace_git import fresh_workspace
from gitork.errors import OrkError
from gitork.reading.json import digest, sha256
from gitork.text import one_line

# At each start Codex runs `git status` outside its sandbox, and with it any filter that an
# earlier turn wrote into .git/config. So its own git finds no repository, and its shell's does.
_NO_REPOSITORY = {"GIT_DIR": os.devnull}
_SETTINGS = {
    "approval_policy": "never",
    "web_search": "disabled",
    "agents.enabled": False,
    "skills.include_instructions": False,
    "project_doc_max_bytes": 0,
    "analytics.enabled": False,
    "shell_environment_policy.exclude": [f"{SECRET_PREFIX}*", *_NO_REPOSITORY],
    # Other runs have their folders there.
    "sandbox_workspace_write.exclude_slash_tmp": True,
    "sandbox_workspace_write.exclude_tmpdir_env_var": True,
}
_FEATURES_OFF = (
    "apps",
    "goals",
    "hooks",
    "image_generation",
    "memories",
    "plugins",
    "view_image",
    "shell_snapshot",  # which writes the environment to a file, and gives it back to the shell
    "unbounded_connection_retries",  # or a server that is not there looks like a slow run
)
_SHARED_FLAGS = (
    "exec",
    "--json",
    "--ephemeral",
    "--skip-git-repo-check",
    "--ignore-user-config",
    "--ignore-rules",
    *config_flags(_SETTINGS),
    *(f"--config=features.{feature}=false" for feature in _FEATURES_OFF),
)
# Its sandbox lets a command read any file, the holdout too.
_NO_SHELL = "--config=features.shell_tool=false"
_GIT_FOLDER = ".git"  # read-only to commands unless added, and no event says that a commit failed
_KNOWN_TOOLS = frozenset({"Bash", "Edit", "Write"})
_RUN_HEADING = "Follow these instructions for the task below. Their files are in {folder}."


class CodexBackend:
    """`codex exec`, with the user's model and provider and none of their other settings."""

    timeout = AGENT_TIMEOUT_SECONDS
    named_files: tuple[Path, ...] = ()
    abilities = frozenset({Ability.USES_TOOLS, Ability.COUNTS_TOKENS})

    def __init__(self, program: AgentProgram, model: str, user: UserConfig) -> None:
        self._words, self._secrets = [str(program.path), *_SHARED_FLAGS, *user.flags], user.secrets
        self._program, self._is_sandbox_proven = program, False
        self.jobs = agents_that_fit()
        self.label = f"codex:{publishable(model)}" if model else "codex"
        self._model = publishable(user.model) or self.label  # its events never name one
        service = host_of(user.url) or user.provider_name.replace("openai", "OpenAI")
        self.route: Route | None = Route(
            user.model or "Codex's default model", service, _access(program, user)
        )
        prompts = [_RUN_HEADING, inline_skill.FINGERPRINT, judging.FINGERPRINT]
        prompts += [answers.FINGERPRINT, triggering.FINGERPRINT, workspace.FINGERPRINT]
        settings: list[object] = [_SHARED_FLAGS, _NO_SHELL, _GIT_FOLDER]
        settings += [user.changes_answers, _personal_instructions()]
        self.fingerprint = digest(["codex", program.release, settings, prompts])

    async def run(self, export: Export, task: Task) -> Reply:
        tools = set(task.tools) - {ASKING_TOOL}
        if unknown := tools - _KNOWN_TOOLS:
            raise CallFailed(Failure.BAD_REQUEST, f"Codex has no tool {min(unknown)}")
        flags = [f"--sandbox={'workspace-write' if tools else 'read-only'}"]
        with fresh_workspace(export.files, task.workspace) as scratch:
            # `$name` would load nothing, and say nothing, if the name were taken or unreadable.
            sections = [
                _RUN_HEADING.format(folder=scratch.export / export.folder),
                quoted("instructions", inline_skill.skill_message(export)),
                *how_to_ask(task),
            ]
            if "Bash" in task.tools:
                if (scratch.work / _GIT_FOLDER).is_dir():
                    flags.append(f"--add-dir={scratch.work / _GIT_FOLDER}")
                require_room_for(task.files)
                files = (quoted_file(file, file.path) for file in task.files)
                opening = "\n\n".join([task.prompt, *files])
            else:
                flags.append(_NO_SHELL)
                opening = inline_skill.task_message(task)

            # Codex can resume only a session that it has saved, with the holdout, in its home.
            async def take_turn(earlier: Sequence[Step], message: str) -> Reply:
                prompt = "\n\n".join([*sections, retold(earlier, message)])
                return await self._call(flags, prompt, scratch)

            async with serving(task.mocks) as servers:
                flags += _server_flags(servers)
                reply = await converse(task.script, opening, take_turn)
            run = workspace.with_changes(reply, task, scratch.work)
        return answers.require_words_or_work(run)

    def lacks(self, needs: Sequence[str]) -> list[str]:
        return [need for need in needs if need not in _KNOWN_TOOLS]

    def require_sandbox_for(self, tools: Sequence[str]) -> None:
        """Without its sandbox every command and patch fails, and only the model is told why."""
        if _KNOWN_TOOLS.intersection(tools) and not self._is_sandbox_proven:
            _prove_sandbox(self._program)
            self._is_sandbox_proven = True

    async def trigger(self, export: Export, task: Task) -> Reply:
        return await triggering.by_description(self.answer, export, task)

    async def grade(self, submission: Submission) -> Reply:
        return await self.answer(judging.question(submission))

    async def answer(self, question: Question) -> Reply:
        with fresh_scratch() as scratch:
            schema = scratch.export / "schema.json"
            schema.write_text(json.dumps(question.schema))
            flags = ["--sandbox=read-only", _NO_SHELL, f"--output-schema={schema}"]
            reply = await self._call(flags, str(question), scratch)
        last = reply.messages[-1] if reply.messages else reply.text
        return answers.unfenced(Reply(last, reply.model, reply.spend))

    async def close(self) -> None:
        pass

    async def _call(self, flags: Sequence[str], prompt: str, scratch: Scratch) -> Reply:
        words = [*self._words, *flags, "-"]
        environment = scratch.environment(self._secrets) | _NO_REPOSITORY
        log = bytearray()
        finished = await run_program(words, prompt, scratch.work, environment, log.extend)
        return read_turn(finished, bytes(log), self._model)


def open_from(argument: str, base: Path) -> CodexBackend:
    return CodexBackend(AgentProgram("codex", "Codex"), argument, UserConfig.read(argument))


def _prove_sandbox(program: AgentProgram) -> None:
    """`codex sandbox` starts a command as a run would, given the same folders and variables."""
    # Unlike a run, it reads the user's config, which may make the temporary folder writable.
    as_in_a_run = {"sandbox_mode": "workspace-write", "sandbox_workspace_write.writable_roots": []}
    flags = config_flags(_SETTINGS | as_in_a_run)
    with fresh_scratch() as scratch:
        writing = ("sh", "-c", "echo > inside; echo > ../outside")
        tried = program.enquire("sandbox", *flags, "--", *writing, within=scratch)
        if not (scratch.work / "inside").exists():
            problem = f"does not start: {one_line(tried.stderr)[-500:]}"
        elif (scratch.root / "outside").exists():
            problem = "lets a command write outside its workspace"
        else:
            return
    raise OrkError(
        f"Codex's sandbox {problem}",
        "on Linux it needs bubblewrap and user namespaces, which containers and Ubuntu's AppArmor "
        "may forbid. Or use the runner claude",
    )


def _server_flags(servers: MockServers) -> list[str]:
    """`required`, or a run whose server did not start would go on without its tools."""
    rules = {"required": True, "default_tools_approval_mode": "approve"}
    table = {
        name: {"command": words[0], "args": words[1:], **rules}
        for name, words in servers.commands.items()
    }
    return config_flags({"mcp_servers": table}) if table else []


def _access(program: AgentProgram, user: UserConfig) -> str:
    """Who pays for calls. Raises if Codex needs a sign-in and has none."""
    if variable := user.provider.get("env_key"):
        source = "config.toml" if variable in user.secrets else variable
        return f"billed to the key in {source}"
    if not user.uses_openai_sign_in:
        return "without your OpenAI sign-in"
    if os.environ.get(KEY_VARIABLE):
        return f"billed to the key in {KEY_VARIABLE}"
    status = program.enquire("login", "status", *user.flags)
    if status.returncode != 0:
        raise OrkError("Codex is not signed in", f"run `codex login`, or export {KEY_VARIABLE}")
    if "using ChatGPT" in status.stdout + status.stderr:
        return "on your ChatGPT subscription"
    return "billed to the key from `codex login`"


def _personal_instructions() -> dict[str, str]:
    """Codex has no switch for these, so they are among the things that change its answers."""
    home, hashes = codex_home(), {}
    for name in ("AGENTS.md", "AGENTS.override.md"):
        with suppress(OSError):
            hashes[name] = sha256((home / name).read_bytes())
    return hashes
