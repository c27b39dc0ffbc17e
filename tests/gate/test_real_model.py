"""A real model behind a real server. Opt in as CONTRIBUTING.md says."""

import os
import shutil
import socket
import subprocess
import urllib.request
from pathlib import Path

import pytest

from support.skills import wait_until

SERVER, MODEL = os.environ.get("ORK_TEST_LLAMA_SERVER"), os.environ.get("ORK_TEST_GGUF")

pytestmark = pytest.mark.skipif(
    not (SERVER and MODEL), reason="ORK_TEST_LLAMA_SERVER and ORK_TEST_GGUF are not set"
)


def is_healthy(address):
    try:
        return urllib.request.urlopen(f"{address}/health", timeout=5).status == 200
    except OSError:
        return False


@pytest.fixture
def llama(monkeypatch):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = str(probe.getsockname()[1])
    options = ["--host", "127.0.0.1", "--port", port, "-c", "2048", "-np", "1", "-t", "1"]
    command = [SERVER, "-m", MODEL, "--alias", "smollm2", "--no-webui", *options]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            wait_until(lambda: is_healthy(f"http://127.0.0.1:{port}"))
            monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{port}/v1")
            yield
        finally:
            server.kill()


def test_a_real_edit_is_promoted_and_a_useless_one_rejected(llama, repo):
    fixture = Path(__file__).parents[2] / "fixtures/demo/prose"
    shutil.copytree(fixture / "start", repo.root / "quiz")
    repo.commit()
    repo.git("config", "ork.runner", "openai:smollm2")
    repo.ork("seal", "quiz")

    repo.write("quiz/SKILL.md", repo.read("quiz/SKILL.md") + "You are a world-class expert.\n")
    print(repo.ork("promote", "quiz", "-j", 2, code=1, timeout=1800).stdout)
    repo.git("restore", "quiz")
    print(repo.ork("promote", "quiz", "-j", 2, "--from", fixture / "better", timeout=1800).stdout)

    assert repo.json("show")["runner"]["models"] == ["smollm2"]
    assert repo.tags() == ["skill/quiz/v1.0.0", "skill/quiz/v1.1.0"]
