"""Real installs, outside the checkout. They need a package index, so they are opt-in."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from support.sandbox import Sandbox
from support.servers import AnthropicServer

PROJECT = Path(__file__).parents[1]
TOOLS = os.environ.get("ORK_TEST_INSTALLERS")
INDEX_SETTINGS = {
    name: value
    for name, value in os.environ.items()
    if re.fullmatch(r"(PIP|UV|SSL)_.*|(https?|no)_proxy", name, re.IGNORECASE)
}
LIMIT = 80_000_000

pytestmark = pytest.mark.skipif(
    not TOOLS, reason="set ORK_TEST_INSTALLERS to pipx's and uv's folder"
)


class Installed(Sandbox):
    def ork(self, *arguments, **options):
        return self.run("git", "ork", *arguments, **options)


@pytest.fixture
def user(isolated_environment, tmp_path_factory, monkeypatch):
    """Someone with the installers, and without this checkout's `git-ork`."""
    home = isolated_environment
    for name in ("pipx", "uv"):
        (home / "bin" / name).symlink_to(Path(TOOLS, name))
    path = [home / "bin", home / ".local/bin", home / "venv/bin", "/usr/bin", "/bin"]
    settings = {
        "PATH": os.pathsep.join(map(str, path)),
        "PIPX_DEFAULT_BACKEND": "pip",
        "UV_PYTHON": str(Path(sys.executable).resolve()),
        "UV_CACHE_DIR": str(tmp_path_factory.getbasetemp() / "uv"),
    }
    for name, value in (INDEX_SETTINGS | settings).items():
        monkeypatch.setenv(name, value)
    assert not shutil.which("git-ork")
    return Installed(home)


def bytes_on_disk(folder):
    return sum(path.lstat().st_blocks * 512 for path in folder.rglob("*"))


@pytest.mark.parametrize("origin", ["wheel", "git"])
@pytest.mark.parametrize("installer", ["pip", "pipx", "uv"])
def test_an_install_is_small_and_whole(user, installer, origin):
    source = f"git+{PROJECT.as_uri()}@{Sandbox(PROJECT).head()}"
    if origin == "wheel":
        user.run("uv", "build", "--out-dir", "dist", PROJECT)  # by way of the sdist
        [source] = user.root.glob("dist/*.whl")
    if installer == "pip":
        user.run(sys.executable, "-m", "venv", "venv")
    before = bytes_on_disk(user.root / "venv")  # pip's own files
    user.run(installer, *["tool"] * (installer == "uv"), "install", source)
    size = bytes_on_disk(Path(shutil.which("git-ork")).resolve().parents[1]) - before
    print(f"{installer}, {origin}: {size / 1e6:.1f} MB")
    assert size < LIMIT

    assert "promoted v1.1.0" in user.ork("demo", "demo").stdout
    repo = Installed(user.root / "demo")
    repo.ork("init", "--protocols", "--claude")
    assert "verify --staged" in repo.read(".git/hooks/pre-commit")
    [settings] = repo.root.glob(".claude/settings*.json")
    assert json.loads(settings.read_bytes())["hooks"]
    assert "DONE_CRITERIA" in repo.ork("handoff", "new", "Convert", "--out", "-").stdout
    repo.ork("show", "slug", "1.1.0", "--html", "verdict.html")
    assert "<style>" in repo.read("verdict.html")
    assert "_GIT_ORK_COMPLETE" in repo.ork("completion", "bash").stdout
    if installer == "uv":
        repo.ork("help", "--install-man")
    if shutil.which("man"):
        assert "git ork promote [OPTIONS]" in repo.ork("--help").stdout

    repo.write("skills/slug/SKILL.md", repo.read("skills/slug/SKILL.md") + "More.\n")
    promote = ("promote", "slug", "--runner", "anthropic:model")
    with AnthropicServer(lambda _: "No slug.") as server:
        verdict = repo.json(*promote, code=1, env=os.environ | server.environment)
    assert (verdict["decision"], verdict["usage"]["failed"]) == ("rejected", 0)
