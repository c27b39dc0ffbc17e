"""Checks that run a program on the files that a run left."""

import asyncio
import shutil
from collections.abc import Iterable
from pathlib import Path

from gitork.backends.process import run_program
from gitork.backends.protocol import Reply, Task
from gitork.backends.sandbox.bubblewrap import Sandbox
from gitork.backends.sandbox.toolchains import require_program
from gitork.backends.workspace import files_after
from gitork.backends.workspace_git import fresh_workspace
from gitork.cases.case import Case
from gitork.cases.checks import Check
from gitork.errors import OrkError
from gitork.reading.json import sha256

# It may run code that a model wrote, so it gets none of the user's keys.
_KEPT_VARIABLES = ("GIT_CEILING_DIRECTORIES", "HOME", "LANG", "LC_ALL", "PATH", "TMPDIR")


def command_checks_in(cases: Iterable[Case]) -> list[Check]:
    return [check for case in cases for check in case.checks if check.type == "command"]


def program_hashes(cases: Iterable[Case], sandbox: Sandbox | None) -> dict[str, str]:
    """Of the programs from PATH. One that is missing would fail both sides and look like a tie."""
    hashes = {}
    for name in {check.words[0] for check in command_checks_in(cases)}:
        if _is_in_the_workspace(name):
            continue
        if not (found := shutil.which(name)):
            raise OrkError(f"a command check runs '{name}', which was not found", "put it on PATH")
        program = require_program(sandbox.view, name) if sandbox else Path(found)
        hashes[name] = sha256(program.read_bytes())
    return hashes


async def succeeds(check: Check, task: Task, run: Reply, sandbox: Sandbox | None) -> bool:
    """Never cached, so both sides always meet the same programs. Each check has its own copy."""
    files = files_after(task, run)
    with fresh_workspace((), files) as scratch:
        program = check.words[0]
        if _is_in_the_workspace(program) and not shutil.which(scratch.work / program):
            return False
        inherited = scratch.environment()
        environment = {name: inherited[name] for name in _KEPT_VARIABLES if name in inherited}
        launcher = sandbox.around(scratch) if sandbox else None
        words = [str(launcher.path), *check.words] if launcher else check.words
        try:
            async with asyncio.timeout(check.timeout):
                finished = await run_program(words, run.text, scratch.work, environment)
        except TimeoutError:
            finished = None
        if launcher:
            launcher.require_sound(1, finished.output_if_failed if finished else "")
    return finished is not None and finished.status == 0


def _is_in_the_workspace(program: str) -> bool:
    return "/" in program and not program.startswith("/")
