"""Timing whole processes."""

import json
import os
import socket
import statistics
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # of the largest process
    processor_seconds: float = 0.0


def once(command, cwd, stdin="", codes=(0,)):
    start = time.perf_counter()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(list(map(str, command)), cwd=cwd, **pipes) as process:
        process.stdin.write(stdin.encode())
        process.stdin.close()
        errors = process.stderr.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    assert os.waitstatus_to_exitcode(status) in codes, f"{command}: {errors}"
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(seconds, megabytes, usage.ru_utime + usage.ru_stime)


def median(measurement, rounds):
    costs = [measurement() for _ in range(rounds)]
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def heading(*columns):
    print(f"\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}")


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


@contextmanager
def model_server(latency):
    """Yields a function that gives the number of calls so far, or the figure that is named."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [
        sys.executable,
        Path(__file__).with_name("instant_server.py"),
        str(port),
        str(latency),
    ]
    url = os.environ["OPENAI_BASE_URL"] = f"http://127.0.0.1:{port}/v1"
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        server.stdout.readline()
        try:
            yield lambda figure="calls": json.load(urllib.request.urlopen(url))[figure]
        finally:
            server.kill()
