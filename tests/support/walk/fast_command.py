"""A `git-ork` on the PATH that hands its work to a fork, so that hooks skip Python's start too."""

import itertools
import marshal
import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

from support.forked import load_everything, run_command

KILL_AFTER = "WALK_KILL_AFTER"  # a variable: how many processes and renames a command survives
KILLED = 128 + signal.SIGKILL

_TIMEOUT = 300
# The socket has a relative name, since a whole path may be too long for one.
_CLIENT = f"""\
#!{sys.executable} -IS
import _socket, marshal, os, sys
request = marshal.dumps((sys.argv[1:], os.getcwd(), dict(os.environ), os.getppid()))
os.chdir(os.path.dirname(sys.argv[0]))
server = _socket.socket(_socket.AF_UNIX)
server.connect("socket")
streams = b"".join(number.to_bytes(4, sys.byteorder) for number in range(3))
server.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, streams)])
server.sendall(request)
code = server.recv(1)
os._exit(code[0] if code else {KILLED})
"""


@contextmanager
def fast_command_in(folder):
    program = folder / "git-ork"
    program.write_text(_CLIENT)
    program.chmod(0o755)
    command = [sys.executable, "-m", __name__]
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout.readline() == b"ready\n"
            yield
        finally:
            server.kill()


def _serve():
    """Takes commands side by side, since one may run a hook that runs another."""
    load_everything()
    with socket.create_server("socket", family=socket.AF_UNIX) as server:
        print("ready", flush=True)
        while True:
            with server.accept()[0] as client:
                if not os.fork():
                    _answer(client)
            _reap_finished()


def _reap_finished():
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _answer(client):
    try:
        _, streams, _, _ = socket.recv_fds(client, 1, 3)
        arguments, cwd, environment, parent = marshal.load(client.makefile("rb"))
        os.getppid = lambda: parent  # the pre-push hook looks for the push above it
        if survives := environment.pop(KILL_AFTER, None):
            _die_after(int(survives))
        client.send(bytes([run_command(arguments, cwd, environment, streams, _TIMEOUT)]))
    finally:
        os._exit(0)


def _die_after(survives):
    """Counts actions instead of time, so that a seed's kills fall in the same places again."""
    actions = itertools.count()

    def count(event, _):
        if event in ("subprocess.Popen", "os.rename") and next(actions) == survives:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(count)


if __name__ == "__main__":
    _serve()
