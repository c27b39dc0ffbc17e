"""Looking at a clone's hooks, and trying them."""

import os

from support.skills import HOLDOUT


def setup_of(repo):
    hooks = {
        path.name: (path.is_symlink(), path.read_bytes(), path.stat().st_mode)
        for path in (repo.root / repo.git("rev-parse", "--git-path", "hooks")).glob("*")
        if not path.is_dir()
    }
    return hooks, repo.git("config", "--local", "--list"), repo.files()


def blocks_a_broken_seal(repo):
    repo.write(HOLDOUT, "tampered")
    done = repo.run("git", "commit", "-m", "Sneak", HOLDOUT, code=None)
    repo.git("restore", HOLDOUT)
    return "after sealing" in done.stdout + done.stderr and done.returncode == 1


def without_gitork(monkeypatch):
    monkeypatch.setenv("PATH", f"{os.environ['HOME']}/bin:/usr/bin:/bin")
