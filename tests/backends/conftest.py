import asyncio

import pytest

from gitork.backends.protocol import Criterion, Export, File, Submission, Task
from gitork.backends.spec import open_backend
from gitork.cases.case import read_case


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
def run_case(tmp_path):
    """Runs a case that is given by its keys, or with `offer`, its trigger."""

    def run_case(spec, skill="Be brief.", *, tools=(), offer=False, **keys):
        case = read_case({"prompt": "Go.", "must": "works"} | keys, "cases", 1, set())
        task = Task(case.prompt, tools=tuple(tools), script=case.script, mocks=case.mock_tools)
        backend = open_backend(spec, tmp_path)
        export = Export("x", "x", (File("x/SKILL.md", skill.encode()),))
        return _settle(backend, (backend.trigger if offer else backend.run)(export, task))

    return run_case


@pytest.fixture
def grade(tmp_path):
    def grade(spec, output="Done.", *, dimensions=("quality",), prompt="Go.", given=()):
        backend = open_backend(spec, tmp_path)
        criteria = tuple(Criterion(name, f"about {name}") for name in dimensions)
        submission = Submission(Task(prompt, tuple(given)), output, ("is short",), None, criteria)
        return _settle(backend, backend.grade(submission))

    return grade
