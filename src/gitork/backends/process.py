"""Running a program so that nothing it does can hang us or outlive the call."""

import asyncio
import json
import os
import signal
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, cast

from gitork.backends.protocol import CallFailed, Failure
from gitork.size_limits import REPLY_BYTES

_STDERR_KEPT = 2000
# How long a program's children may go on writing once it has exited, as `tee` does.
_LINGER_SECONDS = 1.0

# Given each JSON line that a program prints, it says what to write to it. None ends its input.
Respond = Callable[[dict[str, Any]], str | None]


@dataclass(frozen=True)
class Finished:
    """How a program ended, and what it printed."""

    status: int
    stdout: bytes
    stderr: str  # only its end

    @property
    def complaint(self) -> str:
        ending = f"killed by signal {-self.status}" if self.status < 0 else f"exit {self.status}"
        return f"{ending}: {self.stderr}" if self.stderr else ending

    @property
    def output_if_failed(self) -> str:
        """The end of both streams."""
        ending = self.stdout[-_STDERR_KEPT:].decode(errors="replace")
        return f"{ending}\n{self.stderr}".strip() if self.status else ""

    def events(self) -> Iterator[dict[str, Any]]:
        return json_lines(self.stdout)


def json_lines(output: bytes) -> Iterator[dict[str, Any]]:
    """The lines that are JSON objects. A wrapper script may print others."""
    for line in output.splitlines():
        with suppress(ValueError):
            if isinstance(event := json.loads(line), dict):
                yield event


class _Listener(asyncio.SubprocessProtocol):
    def __init__(self, on_stderr: Callable[[bytes], object] | None) -> None:
        self._on_stderr = on_stderr
        self.stdout = bytearray()
        self.stderr = b""
        self.exited = asyncio.Event()
        self.drained = asyncio.Event()
        self.exited_or_flooded = asyncio.Event()

    @property
    def flooded(self) -> bool:
        return len(self.stdout) > REPLY_BYTES

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 2:
            self.stderr = (self.stderr + data)[-_STDERR_KEPT:]
            if self._on_stderr:
                self._on_stderr(data)
        elif not self.flooded:
            self.stdout += data
        if self.flooded:
            self.exited_or_flooded.set()

    def process_exited(self) -> None:
        self.exited.set()
        self.exited_or_flooded.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.drained.set()


class _Talker(_Listener):
    """A listener that also writes to the program: first `opening`, then what `respond` gives."""

    def __init__(self, opening: str, respond: Respond) -> None:
        super().__init__(None)
        self._opening, self._respond = opening, respond
        self._read = 0  # bytes of stdout

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        pipe = cast(asyncio.SubprocessTransport, transport).get_pipe_transport(0)
        self._stdin = cast(asyncio.WriteTransport, pipe)
        self._say(self._opening)

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        super().pipe_data_received(fd, data)
        if fd == 1 and b"\n" in data and not self.flooded:
            start, self._read = self._read, self.stdout.rindex(b"\n") + 1
            for event in json_lines(bytes(self.stdout[start : self._read])):
                self._say(self._respond(event))

    def _say(self, text: str | None) -> None:
        if text is None:
            self._stdin.close()
        elif not self._stdin.is_closing():
            self._stdin.write(text.encode(errors="replace"))


async def run_program(
    words: Sequence[str],
    stdin: str,
    cwd: Path,
    environment: Mapping[str, str],
    on_stderr: Callable[[bytes], object] | None = None,
    respond: Respond | None = None,
) -> Finished:
    # Unlike a pipe, a file neither blocks nor breaks when the program ignores it.
    with TemporaryFile() as source:
        source.write(stdin.encode(errors="replace"))
        source.seek(0)
        starting = asyncio.create_task(
            asyncio.get_running_loop().subprocess_exec(
                lambda: _Talker(stdin, respond) if respond else _Listener(on_stderr),
                *words,
                stdin=asyncio.subprocess.PIPE if respond else source,
                cwd=cwd,
                env=environment,
                start_new_session=True,
            )
        )
        try:
            # Cancelled while it starts, asyncio would kill the program and leave its children.
            transport, listener = await asyncio.shield(starting)
        except OSError as error:
            raise CallFailed(Failure.ERROR, f"cannot run {words[0]}: {error.strerror}") from None
        except asyncio.CancelledError:
            with suppress(OSError):
                await _end_group(*await starting)
            raise
    try:
        await listener.exited_or_flooded.wait()
        if not listener.flooded:
            with suppress(TimeoutError):
                async with asyncio.timeout(_LINGER_SECONDS):
                    await listener.drained.wait()
    finally:
        await _end_group(transport, listener)
    if listener.flooded:
        raise CallFailed(Failure.TRUNCATED, f"more than {REPLY_BYTES // 2**20} MiB of output")
    status = transport.get_returncode()
    assert status is not None
    stderr = listener.stderr.decode(errors="replace").strip()
    return Finished(status, bytes(listener.stdout), stderr)


async def _end_group(transport: asyncio.SubprocessTransport, listener: _Listener) -> None:
    # macOS says "not permitted" for a group that holds only zombies.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(transport.get_pid(), signal.SIGKILL)
    try:
        await listener.exited.wait()
    finally:
        transport.close()
