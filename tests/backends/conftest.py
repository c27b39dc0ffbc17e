import asyncio

import pytest

from gitork.backends.protocol import Criterion, Export, File, Submission, Task
from gitork.backends.spec import open_backend


def _settle(backend, call):
    async def call_and_close():
        try:
            return await call
        finally:
            await backend.close()

    return asyncio.run(call_and_close())


@pytest.fixture
def run(tmp_path):
    """Runs one task through a backend, with a skill made from its arguments."""

    def run(
        spec, skill="Be brief.", *, folder="skills/x", files=(), prompt="Go.", given=(), tools=()
    ):
        backend = open_backend(spec, tmp_path)
        export = Export("x", folder, (File(f"{folder}/SKILL.md", skill.encode()), *files))
        return _settle(backend, backend.run(export, Task(prompt, tuple(given), tuple(tools))))

    return run


@pytest.fixture
def grade(tmp_path):
    def grade(spec, output="Done.", *, dimensions=("quality",), prompt="Go.", given=()):
        backend = open_backend(spec, tmp_path)
        criteria = tuple(Criterion(name, f"about {name}") for name in dimensions)
        submission = Submission(Task(prompt, tuple(given)), output, ("is short",), None, criteria)
        return _settle(backend, backend.grade(submission))

    return grade
