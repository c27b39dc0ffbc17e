"""Any program as a runner or a judge: the question on stdin, the answer on stdout."""

import json
import os
import re
import shlex
import shutil
import signal
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

from pydantic import BaseModel, JsonValue, ValidationError

from gitork.backends import answers, triggering, workspace
from gitork.backends.command_turns import turn_variables, with_mock_calls
from gitork.backends.conversation import converse, retold
from gitork.backends.judging import command_request
from gitork.backends.mock_servers import MockServers, serving
from gitork.backends.process import Finished, run_program
from gitork.backends.protocol import (
    AGENT_TIMEOUT_SECONDS,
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
    ToolCall,
)
from gitork.backends.sandbox.bubblewrap import Sandbox
from gitork.backends.sandbox.toolchains import require_program
from gitork.backends.scratch import SKILL_DIR_VARIABLE, SKILL_FILE_VARIABLE, Scratch, fresh_scratch
from gitork.backends.workspace_git import fresh_workspace
from gitork.errors import OrkError
from gitork.reading.json import describe_invalid, digest, sha256

_VARIABLES = f"({SKILL_DIR_VARIABLE}|{SKILL_FILE_VARIABLE})"
_SKILL_PLACE = re.compile(rf"\${_VARIABLES}\b|\$\{{{_VARIABLES}\}}")
_OPTION_PREFIX = re.compile(r"--?[\w-]+=")
_LOG_FOLDER, _GIVEN_FOLDER = "log", "given"  # a confined run can write only to the first
_HASH_LIMIT = 32 * 2**20
_SERVICE_FAILED = 75  # EX_TEMPFAIL
_TIMED_OUT = 124  # as `timeout` exits
_SHELLS_SIGNAL_BASE = 128  # a shell whose child a signal ended exits with this and its number
_CRASHES = (signal.SIGABRT, signal.SIGBUS, signal.SIGFPE, signal.SIGILL, signal.SIGSEGV)


@dataclass(frozen=True)
class _Word:
    """A word of the command line: plain text, or a file with any `--option=` before it."""

    text: str
    file: Path | None = None

    def __str__(self) -> str:
        return f"{self.text}{self.file or ''}"

    def identity(self, base: Path) -> object:
        """What the word means, in terms that another clone shares."""
        if self.file is None:
            return self.text
        name = self.file.relative_to(base) if self.file.is_relative_to(base) else self.file
        stat = self.file.stat()
        if stat.st_size > _HASH_LIMIT:
            return [self.text, str(name), stat.st_size, stat.st_mtime_ns]
        return [self.text, str(name), sha256(self.file.read_bytes())]


class _LoggedCall(BaseModel):
    name: str
    input: JsonValue = None


class CommandBackend:
    """A program of the user's own, started once for each call."""

    route: Route | None = None
    jobs = 4
    timeout = AGENT_TIMEOUT_SECONDS
    abilities = frozenset({Ability.USES_TOOLS})

    def __init__(self, words: Sequence[_Word], base: Path) -> None:
        self._words = [str(word) for word in words]
        self.label = f"command:{Path(self._words[0]).name}"
        reading = [answers.FINGERPRINT, workspace.FINGERPRINT]
        self.fingerprint = digest(["command", reading, *(word.identity(base) for word in words)])
        self.named_files = tuple(word.file for word in words if word.file)
        self._sandbox: Sandbox | None = None

    def confined(self, sandbox: Sandbox) -> "CommandBackend":
        """Its runs see the files that the command names, and the rest of the sandbox."""
        confined, files = copy(self), list(self.named_files)
        if files and str(program := files[0]) == self._words[0]:
            confined._words = [str(_program_in(sandbox, program)), *self._words[1:]]
            files[0] = Path(confined._words[0])
        hidden = {str(file): _plain_path(file) for file in files if not sandbox.view.shows(file)}
        for written, real in hidden.items():  # the folder before a `..` is not there
            confined._words = [word.replace(written, str(real)) for word in confined._words]
        confined._sandbox = sandbox.showing(list(hidden.values()))
        confined.fingerprint = digest([self.fingerprint, sandbox.fingerprint])
        return confined

    async def run(self, export: Export, task: Task) -> Reply:
        with fresh_workspace(export.files, task.workspace) as scratch:
            async with serving(task.mocks) as servers:
                take_turn = partial(self._take_turn, export, task, scratch, servers)
                reply = await converse(task.script, task.prompt, take_turn)
            return workspace.with_changes(reply, task, scratch.work)

    async def _take_turn(
        self,
        export: Export,
        task: Task,
        scratch: Scratch,
        servers: MockServers,
        earlier: Sequence[Step],
        message: str,
    ) -> Reply:
        log = scratch.root / _LOG_FOLDER / "tools.jsonl"
        log.parent.mkdir(exist_ok=True)
        log.unlink(missing_ok=True)
        variables = {"ORK_TOOLS": ",".join(task.tools), "ORK_TOOL_LOG": str(log), "ORK_TRIGGER": ""}
        given = scratch.root / _GIVEN_FOLDER
        given.mkdir(exist_ok=True)
        readable = [given, *self._share(servers)]
        variables |= turn_variables(given, task, servers, earlier, message)
        turn = replace(task, prompt=retold(earlier, message))
        reply = await self._apply(export, turn, scratch, variables, readable)
        return with_mock_calls(replace(reply, tool_calls=_logged_calls(log)), servers)

    async def trigger(self, export: Export, task: Task) -> Reply:
        task = replace(task, prompt=retold(task.script.earlier, task.prompt))
        with fresh_scratch(export.files, task.workspace) as scratch:
            rivals = scratch.root / "rivals.json"
            rivals.write_text(json.dumps(list(map(asdict, task.rivals))))
            variables = {"ORK_TRIGGER": "1", "ORK_RIVALS": str(rivals)}
            reply = await self._apply(export, task, scratch, variables, [rivals])
        return triggering.read_answer(reply, task.rivals)

    async def grade(self, submission: Submission) -> Reply:
        if any(map(_SKILL_PLACE.search, self._words)):
            problem = f"a judge never sees the skill, so it cannot use ${SKILL_DIR_VARIABLE}"
            raise CallFailed(Failure.BAD_REQUEST, problem)
        with fresh_scratch(work=workspace.files_after(submission.task, submission)) as scratch:
            return await self._ask(command_request(submission), scratch)

    async def answer(self, question: Question) -> Reply:
        with fresh_scratch() as scratch:
            return await self._ask(json.dumps(asdict(question), ensure_ascii=False) + "\n", scratch)

    async def close(self) -> None:
        pass

    async def _apply(
        self,
        export: Export,
        task: Task,
        scratch: Scratch,
        variables: Mapping[str, str],
        readable: Sequence[Path] = (),
    ) -> Reply:
        places = {
            SKILL_DIR_VARIABLE: str(scratch.export / export.folder),
            SKILL_FILE_VARIABLE: str(scratch.export / export.entry_path),
        }
        words = [_SKILL_PLACE.sub(lambda m: places[m[1] or m[2]], word) for word in self._words]
        environment = {**scratch.environment(), **places, **variables}
        if _SKILL_PLACE.search(self._words[0]) and not os.access(words[0], os.X_OK):
            problem = f"cannot run {self._words[0]}: it is missing or not executable"
            raise CallFailed(Failure.ERROR, problem, is_own=True)
        launcher = None
        if self._sandbox:
            writable = [scratch.root / _LOG_FOLDER]
            launcher = self._sandbox.around(
                scratch, {**places, **variables}, writable=writable, readable=readable
            )
            words.insert(0, str(launcher.path))
        finished = await run_program(words, task.prompt, scratch.work, environment)
        if launcher:
            launcher.require_sound(1, finished.output_if_failed)
            if launcher.missed_the_network(finished.output_if_failed):  # so it is no crash
                problem = "the runner needed the network; seal the skill with --allow-network"
                raise CallFailed(Failure.SANDBOX, problem)
        return self._reply(finished, ran_the_skill=True)

    def _share(self, servers: MockServers) -> list[Path]:
        """What a confined run needs to reach its mock tools."""
        if not (self._sandbox and servers.folder):
            return []
        if not (python := self._sandbox.view.which("python3")):
            raise CallFailed(Failure.SANDBOX, "mock tools need a python3 that the sandbox shows")
        return servers.relay_with(python)

    async def _ask(self, request: str, scratch: Scratch) -> Reply:
        finished = await run_program(self._words, request, scratch.work, scratch.environment())
        return answers.unfenced(self._reply(finished, ran_the_skill=False))

    def _reply(self, finished: Finished, *, ran_the_skill: bool) -> Reply:
        if finished.status == _SERVICE_FAILED:
            raise CallFailed(Failure.ERROR, finished.complaint, is_outage=True)
        if finished.status != 0:
            is_own = ran_the_skill and _is_a_crash(finished.status)
            raise CallFailed(Failure.ERROR, finished.complaint, is_own=is_own)
        try:
            text = finished.stdout.decode()
        except UnicodeDecodeError:
            raise CallFailed(Failure.UNREADABLE, "the output is not UTF-8 text") from None
        if answers.ends_in_thought(text):
            raise CallFailed(Failure.TRUNCATED, "the output ends inside its <think> block")
        return Reply(answers.without_thoughts(text), self.label)


def open_from(argument: str, base: Path) -> CommandBackend:
    base = base.absolute()
    try:
        words = shlex.split(argument)
    except ValueError as error:
        raise OrkError(f"cannot read the command: {error}", "quote it as for a shell") from None
    if not words:
        raise OrkError("the command backend needs a program", "write it as command:./run.sh")
    try:
        arguments = [_argument(word, base) for word in words[1:]]
        return CommandBackend([_program(words[0], base), *arguments], base)
    except OSError as error:
        problem = f"cannot read {error.filename}: {error.strerror}"
        raise OrkError(problem, "make it readable, so that a change to it is noticed") from None


def _program_in(sandbox: Sandbox, program: Path) -> Path:
    """A script needs only itself. Any other program may need all that was installed with it."""
    if shutil.which(program.name) == str(program):
        return require_program(sandbox.view, program.name)
    with program.open("rb") as file:
        is_script = file.read(2) == b"#!"
    return program if is_script else require_program(sandbox.view, str(program))


def _plain_path(file: Path) -> Path:
    """Whoever can put a symlink in the repository must not choose what the sandbox shows."""
    if (real := file.resolve()) != Path(os.path.normpath(file)):
        problem = f"the command names {file}, which leads to {real}, outside the sandbox"
        raise OrkError(problem, "if you mean that file, name it by its own path")
    return real


def _is_a_crash(status: int) -> bool:
    """Whether the program failed by itself, and was neither killed nor out of time."""
    if status < 0:
        return -status in _CRASHES
    if (number := status - _SHELLS_SIGNAL_BASE) in signal.valid_signals():
        return number in _CRASHES
    return status != _TIMED_OUT


def _logged_calls(log: Path) -> tuple[ToolCall, ...] | None:
    if log.is_symlink() or not log.is_file():
        return None
    try:
        lines = filter(bytes.strip, log.read_bytes().splitlines())
        calls = list(map(_LoggedCall.model_validate_json, lines))
    except ValidationError as error:
        problem = f"a line of $ORK_TOOL_LOG is no tool call ({describe_invalid(error)})"
        raise CallFailed(Failure.UNREADABLE, problem) from None
    return tuple(ToolCall.of(call.name, call.input) for call in calls)


def _program(word: str, base: Path) -> _Word:
    if _SKILL_PLACE.search(word):
        return _Word(word)
    # PATH comes first, or a tracked file named `python` would choose the program.
    if "/" not in word and (found := shutil.which(word)):
        return _Word("", Path(found).absolute())
    file = _existing_file(word, base)
    if file is None:
        fix = f"put it on PATH, or give its path from {base}"
        raise OrkError(f"the program '{word}' was not found", fix)
    if not os.access(file, os.X_OK):
        raise OrkError(f"{word} is not executable", f"chmod +x {shlex.quote(str(file))}")
    return _Word("", file)


def _argument(word: str, base: Path) -> _Word:
    option = match[0] if (match := _OPTION_PREFIX.match(word)) else ""
    file = _existing_file(word.removeprefix(option), base)
    return _Word(option, file) if file else _Word(word)


def _existing_file(word: str, base: Path) -> Path | None:
    # /dev/stdin and its kin mean the program's streams, whatever file ours happen to be.
    if word.startswith(("/dev/std", "/dev/fd/")):
        return None
    path = base / os.path.expanduser(word)  # noqa: PTH111 (pathlib raises for an unknown ~user)
    return path if os.path.isfile(path) else None  # noqa: PTH113 (and for a very long word)
