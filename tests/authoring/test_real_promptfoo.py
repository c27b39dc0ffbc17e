"""The import beside the real promptfoo, whose echo provider replies with the prompt.

Opt in with ORK_TEST_PROMPTFOO=<path to the program>; CONTRIBUTING.md has the command. Each
start of promptfoo takes seconds, so a test puts all its cases into one.
"""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from gitork.authoring.sources.reading import read_candidates
from support.promptfoo import (
    ASSERTIONS,
    PROJECT,
    TEMPLATES,
    configuration_of,
    echoed,
    reply_test,
    template_test,
    write_project,
)

_PROGRAM = os.environ.get("ORK_TEST_PROMPTFOO")
_PROGRAM = _PROGRAM and Path(_PROGRAM).absolute()
_NODE = shutil.which("node")  # before the tests' own PATH hides it
_OFF = ("TELEMETRY", "UPDATE", "SHARING", "REMOTE_GENERATION")

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not _PROGRAM, reason="ORK_TEST_PROMPTFOO is not set"),
]


def promptfoo_echoes(configuration):
    """Each prompt that promptfoo renders, and which of its assertions pass."""
    environment = {**os.environ, **{f"PROMPTFOO_DISABLE_{each}": "1" for each in _OFF}}
    options = ["--no-cache", "--no-write", "--no-share", "--no-table", "--output", "results.json"]
    done = subprocess.run(
        [_NODE, _PROGRAM, "eval", "--config", configuration.name, *options],
        cwd=configuration.parent,
        env=environment,
        capture_output=True,
        text=True,
    )
    output = configuration.with_name("results.json")
    assert output.exists(), done.stdout + done.stderr
    echoes = []
    for result in json.loads(output.read_text())["results"]["results"]:
        assert result.get("gradingResult"), result.get("error")
        prompt = result["response"]["output"]
        if '"role": "user"' in prompt:
            (prompt,) = (message["content"] for message in json.loads(prompt))
        parts = result["gradingResult"]["componentResults"]
        echoes.append((prompt, [part["pass"] for part in parts if "componentResults" not in part]))
    return echoes


def assert_same_as_promptfoo(configuration):
    ours = list(map(echoed, read_candidates(configuration)))
    assert sorted(ours) == sorted(promptfoo_echoes(configuration))


def test_real_promptfoo_renders_and_asserts_as_the_import_does(tmp_path):
    tests = [template_test(template, variables) for template, variables, _ in TEMPLATES]
    for assertion, passing, failing in ASSERTIONS:
        tests += [reply_test(assertion, reply) for reply in passing + failing]
    assert_same_as_promptfoo(write_project(tmp_path, {"all.yaml": configuration_of(tests)}))


def test_real_promptfoo_reads_the_same_files(tmp_path):
    assert_same_as_promptfoo(write_project(tmp_path, PROJECT))
