"""The Claude Code CLI, which loads a skill the way that its users do."""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from gitork.backends import claude_plugin, judging
from gitork.backends.claude_stream import Stream
from gitork.backends.process import run_program
from gitork.backends.protocol import CallFailed, Export, Failure, Question, Reply, Submission, Task
from gitork.backends.scratch import Scratch, fresh_scratch
from gitork.errors import OrkError
from gitork.formats import digest

# Without --restricted, `allowed-tools: Read` lets a skill read any file, the holdout too.
_ISOLATION = ("--restricted", "--setting-sources=")
_SETTINGS = {
    "disableAllHooks": True,
    "disableBundledSkills": True,
    "disableSkillShellExecution": True,
}
_SHARED_FLAGS = (
    "--print",
    *_ISOLATION,
    f"--settings={json.dumps(_SETTINGS)}",
    "--strict-mcp-config",
    "--permission-mode=dontAsk",
    "--no-session-persistence",
    "--output-format=stream-json",
    "--verbose",
    "--max-budget-usd=5",
)
_RUNNER_FLAGS = ("--tools=Read,Glob,Grep", "--max-turns=50", "--forward-subagent-text")
_QUESTION_FLAGS = ("--safe-mode", "--tools=", "--disable-slash-commands", "--max-turns=8")
_ENVIRONMENT = {
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # or `@path` in a prompt pulls in that file
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "DISABLE_AUTOUPDATER": "1",  # the version is in the fingerprint
}
# Only the CLI sees Retry-After, and its own retry saves the turns already paid for.
_DEFAULT_ENVIRONMENT = {"CLAUDE_CODE_MAX_RETRIES": "2"}
_CHANGES_ANSWERS = re.compile(
    r"ANTHROPIC_\w*(URL|MODEL)|MAX_THINKING_TOKENS"
    r"|CLAUDE_CODE_(USE_\w+|\w+_MODEL|\w*THINKING|EFFORT_LEVEL|MAX_OUTPUT_TOKENS|SIMPLE)"
)
_INITIALIZE = {"type": "control_request", "request_id": "1", "request": {"subtype": "initialize"}}
_FILES_HEADING = "The files for this task are in the working directory:"
_ENQUIRY_SECONDS = 60


class ClaudeBackend:
    jobs = 4
    named_files: tuple[Path, ...] = ()

    def __init__(self, program: Path, version: str, model: str) -> None:
        self._words = [str(program), *_SHARED_FLAGS, *([f"--model={model}"] if model else [])]
        self._commands: dict[Export, str] = {}
        self.label = f"claude:{model}" if model else "claude"
        flags = [_SHARED_FLAGS, _RUNNER_FLAGS, _QUESTION_FLAGS, _ENVIRONMENT]
        prompts = [claude_plugin.MANIFEST, _FILES_HEADING, judging.FINGERPRINT]
        chosen = {name: os.environ[name] for name in filter(_CHANGES_ANSWERS.fullmatch, os.environ)}
        self.fingerprint = digest(["claude", version, model, chosen, flags, prompts])

    async def run(self, export: Export, task: Task) -> Reply:
        with fresh_scratch(claude_plugin.plugin_files(export), task.files) as scratch:
            claude_plugin.expand_plugin_root(export, scratch.export)
            plugin = scratch.export / export.folder
            flags = [*_RUNNER_FLAGS, f"--plugin-dir={plugin}", f"--add-dir={scratch.export}"]
            if export not in self._commands:
                self._commands[export] = await self._skill_command(flags, scratch)
            command = self._commands[export]
            stream = await self._call(flags, f"/{command} {_task_message(task)}", scratch)
        return stream.answer(command)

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

    async def _skill_command(self, flags: Sequence[str], scratch: Scratch) -> str:
        """Asks, with no model call: the name depends on how the CLI reads broken frontmatter."""
        request = json.dumps(_INITIALIZE) + "\n"
        stream = await self._call([*flags, "--input-format=stream-json"], request, scratch)
        ours = stream.commands_of(claude_plugin.NAME)
        if len(ours) != 1:
            problem = f"Claude Code found {len(ours)} skills in the skill's folder"
            raise CallFailed(Failure.NOT_LOADED, problem)
        return ours[0]

    async def _call(self, flags: Sequence[str], stdin: str, scratch: Scratch) -> Stream:
        words = [*self._words, *flags]
        return Stream(await run_program(words, stdin, scratch.work, _environment(scratch)))


def open_from(argument: str, base: Path) -> ClaudeBackend:
    found = shutil.which("claude")
    if found is None:
        fix = "install Claude Code, or choose another backend with --runner and --judge"
        raise OrkError("the program 'claude' was not found", fix)
    program = Path(found).absolute()
    version = _enquire(program, "--version")
    if version.returncode != 0:
        raise _unusable(version.stderr)
    # With the flags of a real call, so that it does not count a key that such a call ignores.
    status = _enquire(program, *_ISOLATION, "auth", "status")
    if re.search(r'"loggedIn":\s*false', status.stdout):
        raise OrkError(
            "Claude Code is not signed in (its settings files are not read here)",
            "run `claude auth login`, or export ANTHROPIC_API_KEY or your provider's variables",
        )
    if status.returncode != 0:
        raise _unusable(status.stderr)
    return ClaudeBackend(program, version.stdout.strip(), argument)


def _enquire(program: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    with fresh_scratch() as scratch:
        try:
            return subprocess.run(
                [program, *arguments],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                cwd=scratch.work,
                env=_environment(scratch),
                timeout=_ENQUIRY_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise _unusable(str(error)) from None


def _unusable(reason: str) -> OrkError:
    fix = "run `claude update`, or choose another backend with --runner and --judge"
    return OrkError(f"Claude Code does not work here: {reason.strip()[-500:]}", fix)


def _environment(scratch: Scratch) -> dict[str, str]:
    return _DEFAULT_ENVIRONMENT | scratch.environment() | _ENVIRONMENT


def _task_message(task: Task) -> str:
    if not task.files:
        return task.prompt
    return "\n".join([task.prompt, "", _FILES_HEADING, *(f"- {file.path}" for file in task.files)])
