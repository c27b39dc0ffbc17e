"""A real repository, driven the way a user drives it."""

import json
import os
import signal
import subprocess
from pathlib import Path

from support.forked import forked_program, run_forked


def _checked(done, code):
    assert "Traceback" not in done.stderr, done.stderr
    assert code in (None, done.returncode), f"{done.returncode}\n{done.stdout}\n{done.stderr}"
    return done


class Sandbox:
    def __init__(self, root):
        self.root = Path(root)

    @classmethod
    def create(cls, root, *options):
        root.mkdir(parents=True)
        sandbox = cls(root)
        sandbox.git("init", "--quiet", *options)
        return sandbox

    def clone(self, root, *options):
        self.git("clone", "--quiet", *options, self.root.as_uri(), root)
        return Sandbox(root)

    def copy(self, root):
        """Of every file. `cp` is several times as fast as `shutil`."""
        self.run("cp", "-RPp", f"{self.root}/.", root)
        return Sandbox(root)

    def run(self, *command, code=0, cwd="", timeout=300, **options):
        """Runs a command and requires this exit code; None allows any."""
        if command[:2] == ("git", "ork"):  # the installed one, and no fork
            options["env"] = dict(options.get("env", os.environ))
            options["env"].pop("GIT_EXEC_PATH", None)
        if "input" not in options:
            options["stdin"] = subprocess.DEVNULL
        done = subprocess.run(
            [str(word) for word in command],
            cwd=self.root / cwd,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            timeout=timeout,
            **options,
        )
        return _checked(done, code)

    def git(self, *arguments, **options):
        return self.run("git", *arguments, **options).stdout.strip()

    def ork(self, *arguments, code=0, cwd="", input="", timeout=300):
        """Skips Python's start. Where that, a signal or the locale is the subject, use `run`."""
        words = list(map(str, arguments))
        return _checked(run_forked(words, self.root / cwd, input, timeout), code)

    def json(self, *arguments, **options):
        return json.loads(self.ork(*arguments, "--json", **options).stdout)

    def start(self, *arguments, **options):
        """`git-ork` in the background, without git in between to catch signals."""
        return self._start(["git-ork", *map(str, arguments)], **options)

    def start_forked(self, *arguments):
        """The same without Python's start, for commands that race and get no signal."""
        return self._start([forked_program(), *map(str, arguments)])

    def start_shell(self, script):
        return self._start(["sh", "-c", script])

    def _start(self, command, **options):
        return subprocess.Popen(
            command,
            cwd=self.root,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            # A test run in the background ignores Ctrl-C, and its children would too.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            **options,
        )

    def write(self, path, content, mode=None):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        if mode:
            file.chmod(mode)
        return file

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def commit(self, message="Work", *options):
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "-m", message, *options)
        return self.head()

    def head(self):
        return self.git("rev-parse", "HEAD")

    def status(self):
        return self.run("git", "status", "--porcelain", "--untracked-files=all").stdout.splitlines()

    def tags(self):
        return self.git("-c", "core.quotePath=false", "tag").splitlines()

    def files(self):
        """Every work tree file with its bytes and whether it is executable."""
        return {
            path.relative_to(self.root).as_posix(): str(path.readlink())
            if path.is_symlink()
            else (path.read_bytes(), bool(path.stat().st_mode & 0o100))
            for path in self.root.rglob("*")
            if (path.is_file() or path.is_symlink())
            and ".git" not in path.relative_to(self.root).parts
        }

    def every_object(self):
        """The text of all that git stores here, whether or not a ref reaches it."""
        return self.git("cat-file", "--batch-all-objects", "--batch")
