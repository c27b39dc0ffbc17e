"""Runs `git ork` in a fork of a process that has already imported gitork.

Starting Python is most of what a short command costs. A fork skips that, and still has its own
working folder, environment, signal handlers and module state, as a new process would.
"""

import atexit
import functools
import gc
import importlib
import json
import os
import pkgutil
import signal
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

_STREAMS = ("stdin", "stdout", "stderr")


def run_forked(arguments, cwd, stdin, timeout):
    """Gives what `subprocess.run` would, with text for output."""
    server, folder = _server()
    paths = [Path(folder, name) for name in _STREAMS]
    paths[0].write_text(stdin, "utf-8", "surrogateescape")
    request = [arguments, str(cwd), dict(os.environ), list(map(str, paths)), timeout]
    print(json.dumps(request), file=server.stdin, flush=True)
    code = int(server.stdout.readline())
    outputs = [path.read_text("utf-8", "surrogateescape") for path in paths[1:]]
    return subprocess.CompletedProcess(["git", "ork", *arguments], code, *outputs)


@functools.cache
def _server():
    folder = tempfile.TemporaryDirectory()
    server = subprocess.Popen(
        [sys.executable, "-P", __file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )
    atexit.register(folder.cleanup)
    atexit.register(server.communicate)
    return server, folder.name


def _serve():
    load_everything()
    for line in sys.stdin:
        if child := os.fork():
            print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
        else:
            arguments, cwd, environment, paths, timeout = json.loads(line)
            flags = (os.O_RDONLY, *[os.O_WRONLY | os.O_CREAT | os.O_TRUNC] * 2)
            streams = list(map(os.open, paths, flags))
            os._exit(run_command(arguments, cwd, environment, streams, timeout))


def load_everything():
    from pydantic import BaseModel

    import gitork

    names = [module.name for module in pkgutil.walk_packages(gitork.__path__, "gitork.")]
    for name in [*names, "filelock", "httpx2"]:
        for value in vars(importlib.import_module(name)).copy().values():
            if isinstance(value, type) and BaseModel in value.__mro__[1:]:
                value.model_rebuild()
    gc.freeze()


def run_command(arguments, cwd, environment, streams, timeout):
    """Turns this fork into `git-ork`, with these three file descriptors. Returns the exit code."""
    from gitork.__main__ import main

    signal.alarm(timeout)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    tempfile.tempdir = None
    for number, (name, stream) in enumerate(zip(_STREAMS, streams, strict=True)):
        mode = "w" if number else "r"
        os.dup2(stream, number)
        os.close(stream)
        errors = "backslashreplace" if name == "stderr" else "surrogateescape"
        setattr(sys, name, os.fdopen(number, mode, encoding="utf-8", errors=errors, closefd=False))
    sys.argv = ["git-ork", *arguments]
    try:
        main()
    except SystemExit as exited:
        return exited.code or 0
    except BaseException:
        traceback.print_exc()
        return 1
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
    return 0


if __name__ == "__main__":
    _serve()
