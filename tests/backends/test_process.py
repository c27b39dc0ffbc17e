import asyncio
import os
import select
import signal
import sys

import pytest

from gitork.backends.process import run_program
from gitork.backends.protocol import CallFailed, Failure


def shell(script, cwd, stdin=""):
    return asyncio.wait_for(run_program(["sh", "-c", script], stdin, cwd, os.environ), 20)


@pytest.fixture
def lifeline(tmp_path):
    """A named pipe that reads as ended once every process that opened it has died."""
    os.mkfifo(tmp_path / "lifeline")
    descriptor = os.open(tmp_path / "lifeline", os.O_RDONLY | os.O_NONBLOCK)
    yield descriptor
    os.close(descriptor)


def all_died(lifeline):
    return bool(select.select([lifeline], [], [], 5)[0]) and os.read(lifeline, 1) == b""


def test_large_input_and_output_pass_whole(tmp_path):
    text = "日本語\n" * 300_000
    assert asyncio.run(shell("tee /dev/stderr", tmp_path, text)).stdout == text.encode()


def test_a_program_may_ignore_its_input(tmp_path):
    assert asyncio.run(shell("echo hi", tmp_path, "x" * 2**22)).stdout == b"hi\n"


@pytest.mark.slow
def test_a_child_that_keeps_the_pipe_is_heard_briefly_then_killed(tmp_path, lifeline):
    script = "exec 3>lifeline; echo a; (sleep 0.1; echo b; sleep 60) &"
    assert asyncio.run(shell(script, tmp_path)).stdout == b"a\nb\n"
    assert all_died(lifeline)


@pytest.mark.slow
def test_a_child_that_left_the_group_does_not_hang_us(tmp_path):
    code = "import subprocess as s; print(s.Popen(['sleep', '60'], start_new_session=True).pid)"
    finished = asyncio.run(shell(f'"{sys.executable}" -c "{code}"', tmp_path))
    os.kill(int(finished.stdout), signal.SIGKILL)
    assert finished.status == 0


def test_cancelling_kills_the_whole_group(tmp_path, lifeline):
    async def start_and_cancel():
        script = "exec 3>lifeline; trap '' TERM; sleep 60 & touch ready; wait"
        call = asyncio.ensure_future(shell(script, tmp_path))
        while not (tmp_path / "ready").exists():
            await asyncio.sleep(0.01)
        call.cancel()
        await call

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(start_and_cancel())
    assert all_died(lifeline)


@pytest.mark.slow
@pytest.mark.parametrize("steps", range(1, 7))
def test_cancelling_while_it_starts_leaves_nothing(tmp_path, steps):
    async def start_and_cancel():
        words = ["sh", "-c", "(sleep 0.2; touch survived) & wait"]
        call = asyncio.ensure_future(run_program(words, "", tmp_path, os.environ))
        for _ in range(steps):
            await asyncio.sleep(0)
        call.cancel()
        await asyncio.wait([call])
        await asyncio.sleep(0.3)
        return call.cancelled()

    assert asyncio.run(start_and_cancel())
    assert not (tmp_path / "survived").exists()


def test_endless_output_is_a_failed_call(tmp_path):
    with pytest.raises(CallFailed) as failed:
        asyncio.run(shell("yes", tmp_path))
    assert failed.value.failure is Failure.TRUNCATED
