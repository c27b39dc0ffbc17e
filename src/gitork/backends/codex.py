"""The Codex CLI."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from gitork.backends import answers, inline_skill, judging, triggering, workspace
from gitork.backends.agent_program import AgentProgram
from gitork.backends.codex_stream import read_turn
from gitork.backends.endpoints import base_url, publishable
from gitork.backends.process import run_program
from gitork.backends.protocol import (
    AGENT_TIMEOUT_SECONDS,
    Ability,
    CallFailed,
    Export,
    Failure,
    Question,
    Reply,
    Submission,
    Task,
)
from gitork.backends.quoting import quoted, quoted_file
from gitork.backends.scratch import Scratch, fresh_scratch
from gitork.errors import OrkError
from gitork.reading.json import digest, sha256

_SETTINGS = {
    "approval_policy": "never",
    "web_search": "disabled",
    "agents.enabled": False,
    "skills.include_instructions": False,
    "project_doc_max_bytes": 0,
    "analytics.enabled": False,
    # Other runs have their folders there.
    "sandbox_workspace_write.exclude_slash_tmp": True,
    "sandbox_workspace_write.exclude_tmpdir_env_var": True,
}
_FEATURES_OFF = (
    *("apps", "goals", "hooks", "image_generation", "memories", "plugins", "view_image"),
    "unbounded_connection_retries",  # or a server that is not there looks like a slow run
)
_SHARED_FLAGS = (
    *("exec", "--json", "--ephemeral", "--skip-git-repo-check"),
    *("--ignore-user-config", "--ignore-rules"),
    *(f"--config={key}={json.dumps(value)}" for key, value in _SETTINGS.items()),
    *(f"--config=features.{feature}=false" for feature in _FEATURES_OFF),
)
# Its sandbox lets a command read any file, the holdout too.
_NO_SHELL = "--config=features.shell_tool=false"
_KNOWN_TOOLS = frozenset({"Bash", "Edit", "Write"})
_RUN_HEADING = "Follow these instructions for the task below. Their files are in {folder}."
_KEY_VARIABLE = "CODEX_API_KEY"


class CodexBackend:
    jobs = 4
    timeout = AGENT_TIMEOUT_SECONDS
    named_files: tuple[Path, ...] = ()
    abilities = frozenset({Ability.USES_TOOLS, Ability.COUNTS_TOKENS})

    def __init__(self, program: AgentProgram, model: str, url: str) -> None:
        chosen = [*([f"--model={model}"] if model else []), *_provider_flags(url)]
        self._words = [str(program.path), *_SHARED_FLAGS, *chosen]
        self.label = f"codex:{publishable(model)}" if model else "codex"
        self._model = publishable(model) or self.label  # its events never name one
        prompts = [_RUN_HEADING, inline_skill.FINGERPRINT, judging.FINGERPRINT]
        prompts += [answers.FINGERPRINT, triggering.FINGERPRINT, workspace.FINGERPRINT]
        settings = [_SHARED_FLAGS, _NO_SHELL, model, url, _personal_instructions()]
        self.fingerprint = digest(["codex", program.version, settings, prompts])

    async def run(self, export: Export, task: Task) -> Reply:
        if unknown := set(task.tools) - _KNOWN_TOOLS:
            raise CallFailed(Failure.BAD_REQUEST, f"Codex has no tool {min(unknown)}")
        flags = [f"--sandbox={'workspace-write' if task.tools else 'read-only'}"]
        with fresh_scratch(export.files, task.files) as scratch:
            # `$name` would load nothing, and say nothing, if the name were taken or unreadable.
            sections = [
                _RUN_HEADING.format(folder=scratch.export / export.folder),
                quoted("instructions", inline_skill.skill_message(export)),
            ]
            if "Bash" in task.tools:
                sections += [task.prompt, *(quoted_file(file, file.path) for file in task.files)]
            else:
                flags.append(_NO_SHELL)
                sections.append(inline_skill.task_message(task))
            reply = await self._call(flags, "\n\n".join(sections), scratch)
            run = workspace.with_changes(reply, task, scratch.work)
        return answers.require_words_or_work(run)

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
        finished = await run_program(words, prompt, scratch.work, scratch.environment())
        return read_turn(finished, self._model)


def open_from(argument: str, base: Path) -> CodexBackend:
    program, url = AgentProgram("codex", "Codex"), base_url("OPENAI_BASE_URL")
    has_access = url or os.environ.get(_KEY_VARIABLE)
    if not has_access and program.enquire("login", "status").returncode != 0:
        raise OrkError("Codex is not signed in", f"run `codex login`, or export {_KEY_VARIABLE}")
    return CodexBackend(program, argument, url)


def _provider_flags(url: str) -> list[str]:
    """The user's config file is not read, so the environment names any other server."""
    if not url:
        return []
    provider: dict[str, object] = {"name": "ork", "base_url": url, "wire_api": "responses"}
    provider |= {"request_max_retries": 0, "stream_max_retries": 0}
    if key := next(filter(os.environ.get, (_KEY_VARIABLE, "OPENAI_API_KEY")), None):
        provider["env_key"] = key
    settings = {f"model_providers.ork.{name}": value for name, value in provider.items()}
    settings["model_provider"] = "ork"
    return [f"--config={name}={json.dumps(value)}" for name, value in settings.items()]


def _personal_instructions() -> dict[str, str]:
    """Codex has no switch for these, so they are among the things that change its answers."""
    home, hashes = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex"), {}
    for name in ("AGENTS.md", "AGENTS.override.md"):
        with suppress(OSError):
            hashes[name] = sha256((home / name).read_bytes())
    return hashes
