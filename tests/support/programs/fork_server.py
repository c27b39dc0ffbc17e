"""Imports all of gitork once, and then forks for each command that a client asks for."""

import atexit
import ctypes
import gc
import importlib
import itertools
import marshal
import os
import pkgutil
import resource
import select
import signal
import socket
import struct
import sys
import tempfile
import traceback
from contextlib import suppress

# What gitork or its libraries import only when they first need it.
LIBRARIES = ["anyio._backends._asyncio", "filelock", "httpcore2", "httpx2", "truststore"]


def serve(listener):
    """Takes commands side by side, since one may run a hook that runs another."""
    clients = {}
    ended, on_signal = socket.socketpair()
    on_signal.setblocking(False)
    signal.set_wakeup_fd(on_signal.fileno(), warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    while sys.stdin not in (ready := select.select([sys.stdin, listener, ended], [], [])[0]):
        if ended in ready:
            ended.recv(4096)
            tell_exit_codes(clients)
        if listener in ready:
            if "gitork" not in sys.modules:
                load_everything()
            client = listener.accept()[0]
            if child := os.fork():
                clients[child] = client
            else:
                signal.set_wakeup_fd(-1)
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                # A test run in the background ignores Ctrl-C, and its commands would too.
                signal.signal(signal.SIGINT, signal.default_int_handler)
                for each in (listener, ended, on_signal, *clients.values()):
                    each.close()
                os._exit(answer(client))


def tell_exit_codes(clients):
    while clients and (waited := os.waitpid(-1, os.WNOHANG))[0]:
        child, status = waited
        with clients.pop(child) as client, suppress(ConnectionError):
            client.send(b"%d" % os.waitstatus_to_exitcode(status))


def load_everything():
    gc.disable()
    import pygit2
    from pydantic import BaseModel

    import gitork

    names = [module.name for module in pkgutil.walk_packages(gitork.__path__, "gitork.")]
    for name in [*names, *LIBRARIES]:
        for value in vars(importlib.import_module(name)).copy().values():
            if isinstance(value, type) and BaseModel in value.__mro__[1:]:
                value.model_rebuild()
    insist_on_translated_tallies()
    # Only a power cut could tell the difference.
    pygit2.settings.enable_fsync_gitdir(False)
    os.fsync = lambda _: None
    gc.freeze()
    gc.enable()


def insist_on_translated_tallies():
    """Labels are put together as a command runs, so each test that prints a tally checks them."""
    from gitork.tally import Tally
    from gitork.translation import catalogue

    line = Tally.line

    def checked_line(tally):
        labels = {tally.total_label, tally.remainder_label, *tally.parts}
        if missing := labels - catalogue("ja")["tally"].keys():
            print(f"[tally] in locale/ja.toml lacks {missing}", file=sys.stderr)
            sys.exit(os.EX_SOFTWARE)
        return line(tally)

    Tally.line = checked_line


def answer(client):
    """Turns this fork into the client's `git-ork`. Returns the exit code."""
    from gitork.__main__ import main

    _, streams, _, _ = socket.recv_fds(client, 1, 3)
    arguments, cwd, environment, parent, timeout = marshal.load(client.makefile("rb"))
    signal.alarm(timeout)
    take_streams(streams)
    if environment.pop(b"ORK_TEST_JOIN_MOUNTS", None):
        join_mounts_of(client)
    os.chdir(cwd)
    os.environ.clear()
    os.environb.update(environment)
    os.getppid = lambda: parent  # the pre-push hook looks for the push above it
    tempfile.tempdir = None
    sys.argv = ["git-ork", *arguments]
    for limit in os.environ.pop("ORK_TEST_LIMITS", "").split():
        name, _, most = limit.partition("=")
        resource.setrlimit(getattr(resource, name), (int(most), int(most)))
    if survives := os.environ.pop("ORK_TEST_KILL_AFTER", None):
        die_after(int(survives))
    try:
        main()
    except SystemExit as exited:
        return exited.code or 0
    except BaseException:
        traceback.print_exc()
        return 1
    finally:
        atexit._run_exitfuncs()
        with suppress(BrokenPipeError):
            sys.stdout.flush()
            sys.stderr.flush()
    return 0


def take_streams(streams):
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        os.dup2(streams[number], number)
        os.close(streams[number])
        errors = "backslashreplace" if name == "stderr" else "surrogateescape"
        mode, buffering = "w" if number else "r", 1 if name == "stderr" else -1
        setattr(sys, name, os.fdopen(number, mode, buffering, "utf-8", errors, closefd=False))


def join_mounts_of(client):
    credentials = client.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    process, _, _ = struct.unpack("3i", credentials)
    for space in [os.open(f"/proc/{process}/ns/{kind}", os.O_RDONLY) for kind in ("user", "mnt")]:
        assert ctypes.CDLL(None).setns(space, 0) == 0  # Python has its own from 3.12 on


def die_after(survives):
    """Counts actions instead of time, so that a walk's kills fall in the same places again."""
    actions = itertools.count()

    def count(event, _):
        if event in ("subprocess.Popen", "os.rename") and next(actions) == survives:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(count)


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])))
