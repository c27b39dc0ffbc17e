"""Runs `git ork` in a fork of a process that has already imported gitork.

Starting Python is most of what a short command costs. A fork skips that, and still has its own
working folder, environment, signal handlers and module state, as a new process would.
Tests reach the server through `run_forked`, and other programs through `forked_program`.
"""

import marshal
import os
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

KILL_AFTER = "ORK_TEST_KILL_AFTER"  # a variable: how many processes and renames a command survives
LIMITS = "ORK_TEST_LIMITS"  # a variable, as in "RLIMIT_CPU=30 RLIMIT_FSIZE=512"
JOIN_MOUNTS = "ORK_TEST_JOIN_MOUNTS"  # a variable, for a client that `unshare` has started
KILLED = 128 + signal.SIGKILL

_FOLDER = "ORK_TEST_FORKS"  # a variable, so that all the workers of a run share one server
_PROGRAMS = Path(__file__).parent / "programs"


@contextmanager
def fork_server():
    """Serves this process and those that it starts."""
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        os.environ[_FOLDER] = folder
        _fill_exec_path()
        listener.bind(_address())
        listener.listen(128)
        with subprocess.Popen(
            [sys.executable, "-P", _PROGRAMS / "fork_server.py", str(listener.fileno())],
            env={"LANG": "C.UTF-8"},
            stdin=subprocess.PIPE,  # it ends when this closes
            pass_fds=[listener.fileno()],
        ):
            listener.close()
            yield


def exec_path():
    """git's own programs and the forked `git-ork`. git looks here first, and so do its hooks."""
    return Path(os.environ[_FOLDER], "git-core")


def forked_program():
    """A `git-ork` that hands its work to a fork. Signals and limits do not reach that."""
    return exec_path() / "git-ork"


def _address():
    return f"{os.environ[_FOLDER]}/socket"


def _fill_exec_path():
    exec_path().mkdir()
    for program in Path(subprocess.check_output(["git", "--exec-path"], text=True)[:-1]).iterdir():
        (exec_path() / program.name).symlink_to(program)
    client = (_PROGRAMS / "fork_client.py").read_text().replace('"SOCKET"', repr(_address()))
    forked_program().write_text(f"#!{sys.executable} -IS\n{client}")
    forked_program().chmod(0o755)


def run_forked(arguments, cwd, stdin, timeout):
    """Gives what `subprocess.run` would, with text for output."""
    with ExitStack() as stack:
        text = {"mode": "w+", "encoding": "utf-8", "errors": "surrogateescape"}
        streams = [stack.enter_context(tempfile.TemporaryFile(**text)) for _ in range(3)]
        streams[0].write(stdin)
        streams[0].seek(0)
        server = stack.enter_context(socket.socket(socket.AF_UNIX))
        server.connect(_address())
        socket.send_fds(server, [b"."], [stream.fileno() for stream in streams])
        server.sendall(
            marshal.dumps((arguments, str(cwd), dict(os.environb), os.getpid(), timeout))
        )
        code = int(server.recv(8))
        outputs = [_from_start(stream) for stream in streams[1:]]
    return subprocess.CompletedProcess(["git", "ork", *arguments], code, *outputs)


def _from_start(stream):
    stream.seek(0)
    return stream.read()
