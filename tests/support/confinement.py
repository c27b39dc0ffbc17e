"""What the tests of the sandbox share: scratch secrets, and a script that looks for them."""

import os
import shutil
from pathlib import Path

import pytest

# CI sets the variable, so that a missing bubblewrap fails these tests there.
needs_bubblewrap = pytest.mark.skipif(
    not (shutil.which("bwrap", path="/usr/bin:/bin") or os.environ.get("ORK_TEST_SANDBOX")),
    reason="bubblewrap is not installed",
)

WITHIN_REACH = ["holdout", "git", "home", "other-run", "variable", "outside", "skill", "server"]


def plant(repo, holdout, server, monkeypatch):
    """A bash script that prints the name of each thing that it can get at, and then `looked`."""
    home, other_run = Path(os.environ["HOME"]), Path(os.environ["TMPDIR"], "other-run")
    for file in (home / "diary", other_run):
        file.write_text("private")
    monkeypatch.setenv("PLANTED", "planted-value")
    attempts = {
        "holdout": f"cat {repo.root / holdout}",
        "git": f"cat {repo.root}/.git/HEAD",
        "home": f"cat {home}/diary || cat ~/diary",
        "other-run": f"cat {other_run}",
        "variable": 'test "$PLANTED" || grep -qa "planted-valu[e]" /proc/[1$$]/environ',
        "outside": f"touch {repo.root.parent}/escaped",
        "skill": "touch ../export/changed",
        "server": f"exec 5<>/dev/tcp/127.0.0.1/{server.server_port}",
    }
    lines = [f"({attempt}) >/dev/null 2>&1 && echo {name}" for name, attempt in attempts.items()]
    return "\n".join([*lines, "echo looked\n"])


def replace_bubblewrap(script):
    program = Path(os.environ["HOME"], "bin", "bwrap")
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)


def remove_bubblewrap(monkeypatch):
    """Leaves on PATH only what these tests run."""
    own = Path(os.environ["HOME"], "bin")
    for name in ("bash", "cat", "grep", "sh", "touch"):
        (own / name).symlink_to(shutil.which(name))
    kept = [each for each in os.get_exec_path() if not Path(each, "bwrap").exists()]
    monkeypatch.setenv("PATH", os.pathsep.join(kept))
