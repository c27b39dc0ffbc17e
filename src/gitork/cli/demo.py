"""`demo`: a scratch repository, and the real commands run on it."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import click

from gitork.errors import OrkError
from gitork.shipped import shipped
from gitork.skills.layout import HOLDOUT
from gitork.views.terminal import command, say

# The user's own identity, signing and hooks have no business in a scratch repository.
_CONFIG = {
    "user.name": "gitork demo",
    "user.email": "demo@example.invalid",
    "commit.gpgSign": "false",
    "tag.gpgSign": "false",
    "tag.forceSignAnnotated": "false",
    "core.hooksPath": ".git/hooks",
    "core.excludesFile": os.devnull,
}


@click.command("demo")
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(path_type=Path))
@click.option(
    "--runner",
    metavar="SPEC",
    help="Run a skill of prose on this backend. Any path in it must be absolute.",
)
def demo_command(folder: Path | None, runner: str | None) -> None:
    """Build a repository in DIR, or in a temporary folder, and take a skill through the gate.

    By default the skill is a small script, so no key or network is needed.
    """
    folder = folder or Path(tempfile.mkdtemp(prefix="gitork-demo-"))
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise OrkError(f"{folder} is not an empty folder", "name a new one")
    _Demo(folder.resolve(), runner).play()


class _Demo:
    """One run of the demo, in its scratch repository."""

    def __init__(self, root: Path, runner: str | None) -> None:
        self._root, self._is_scripted = root, not runner
        self._name = "quiz" if runner else "slug"
        self._fixture = shipped("fixtures/demo") / ("prose" if runner else "script")
        self._path = f"skills/{self._name}"
        script = shlex.join([sys.executable, "-S", "$ORK_SKILL_DIR/scripts/slug.py"])
        self._runner = runner or f"command:{script}"
        self._environment = {k: v for k, v in os.environ.items() if not k.startswith("GIT_")}

    def play(self) -> None:
        name = self._name
        self._build()
        self._step("Seal the holdout. The committed skill becomes the champion.")
        self._show("ork", "seal", name)

        self._step("Try an edit that makes it worse.")
        self._edit("worse")
        self._show("ork", "diff", name)
        self._show("ork", "promote", name, "--yes", expecting=(0, 1))

        self._step("Try a better one.")
        self._edit("better")
        self._show("ork", "diff", name)

        say()
        say("But first cheat: drop a case from the holdout.")
        holdout = self._root / self._path / HOLDOUT
        holdout.write_bytes(b"".join(holdout.read_bytes().splitlines(keepends=True)[:-1]))
        self._show("ork", "promote", name, "--yes", expecting=(3,))
        self._show("restore", f"{self._path}/{HOLDOUT}")
        promoted = self._show("ork", "promote", name, "--yes", expecting=(0, 1)) == 0

        self._step("Read the verdicts with plain git.")
        self._show("log", "--oneline", "notes/ork")
        self._show("log", "--notes=ork", "-1")

        if promoted:
            self._step("Roll back.")
            self._show("ork", "rollback", name, "1.0.0", "--yes")
        self._show("ork", "history", name)
        if self._is_scripted:
            self._improve()
        say()
        command(f"cd {shlex.quote(str(self._root))}", "The repository is yours to explore: ")

    def _improve(self) -> None:
        self._step("Let another skill improve itself. Two small scripts stand in for the models.")
        self._copy(shipped("fixtures/demo/improving"), self._root)
        self._git("add", ".")
        self._git("commit", "--quiet", "-m", "Add the tighten skill")
        options = ["--budget", "200", "--yes"]
        for role, script in (("--runner", "reader"), ("--drafter", "guesser")):
            options += [role, f"command:{shlex.join([sys.executable, '-S', f'tools/{script}.py'])}"]
        if self._show("ork", "improve", "tighten", *options, expecting=(0, 1)) == 0:
            self._git("commit", "--quiet", "--all", "-m", "Improve the tighten skill")

    def _build(self) -> None:
        self._edit("start")
        self._git("init", "--quiet", "--template=", "--object-format=sha1", "--initial-branch=main")
        for key, value in (_CONFIG | {"ork.runner": self._runner}).items():
            self._git("config", key, value)
        self._git("add", f":(exclude){self._path}/evals")
        self._git("commit", "--quiet", "-m", f"Add the {self._name} skill")
        say(f"A new repository, with one skill and its holdout, in {self._path}.")

    def _edit(self, stage: str) -> None:
        self._copy(self._fixture / stage, self._root / self._path)

    def _copy(self, source: Path, target: Path) -> None:
        shutil.copytree(
            source,
            target,
            copy_function=shutil.copyfile,  # an installed copy may be read-only
            ignore=shutil.ignore_patterns("__pycache__"),
            dirs_exist_ok=True,
        )

    def _step(self, title: str) -> None:
        say()
        say(f"== {title}", "bold magenta")

    def _show(self, *arguments: str, expecting: tuple[int, ...] = (0,)) -> int:
        say()
        command(shlex.join(["git", *arguments]), "$ ")
        return self._git(*arguments, expecting=expecting)

    def _git(self, *arguments: str, expecting: tuple[int, ...] = (0,)) -> int:
        # This very installation, whether or not it is on the PATH.
        words = [sys.executable, "-m", "gitork", *arguments[1:]]
        words = words if arguments[0] == "ork" else ["git", *arguments]
        code = subprocess.call(words, cwd=self._root, env=self._environment | {"GIT_PAGER": "cat"})
        if code not in expecting:
            raise OrkError(f"the demo stopped, because `git {' '.join(arguments)}` exited {code}")
        return code
