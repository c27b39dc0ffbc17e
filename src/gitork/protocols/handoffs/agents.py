"""Giving a brief to Codex or Claude Code, on stdin and with no shell."""

import asyncio
import json
import shutil
import signal
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from gitork.backends.process import Finished, run_program
from gitork.backends.protocol import CallFailed
from gitork.backends.scratch import unlocated_environment
from gitork.errors import OrkError
from gitork.translation import tr, with_quote


class NoAnswer(OrkError):
    """The agent failed, or gave no valid report."""

    exit_code = 5


@dataclass(frozen=True)
class Executor:
    """The agent that carries out a brief, and how it is to be run."""

    agent: Literal["codex", "claude"]
    cwd: Path
    model: str | None = None
    read_only: bool = False
    timeout: float | None = None
    on_progress: Callable[[bytes], object] | None = None

    def run(self, brief: str, schema: Mapping[str, object] | None = None) -> Finished:
        if not (program := shutil.which(self.agent)):
            fix = tr("install it, or choose the other agent with --agent")
            raise OrkError(tr("the program '{agent}' was not found", agent=self.agent), fix)
        with tempfile.TemporaryDirectory() as scratch:
            words = (
                self._codex(schema, Path(scratch))
                if self.agent == "codex"
                else self._claude(schema)
            )
            try:
                return asyncio.run(self._call([str(Path(program).absolute()), *words], brief))
            except asyncio.CancelledError:
                raise KeyboardInterrupt from None
            except TimeoutError:
                raise NoAnswer(
                    tr(
                        "{agent} was stopped after {seconds:g} seconds",
                        agent=self.agent,
                        seconds=self.timeout,
                    )
                ) from None
            except CallFailed as failure:
                raise NoAnswer(
                    with_quote(tr("{agent} failed", agent=self.agent), str(failure))
                ) from None

    def reply_in(self, finished: Finished) -> str:
        """The final message of a run that was given a schema."""
        reply, failed = finished.stdout.decode(errors="replace"), finished.status != 0
        if self.agent == "claude":
            with suppress(ValueError, AttributeError):
                result = json.loads(reply)
                failed = failed or bool(result.get("is_error"))
                structured = result.get("structured_output")
                reply = json.dumps(structured) if structured else str(result.get("result", reply))
        if failed:
            problem = tr(
                "{agent} failed (exit {status}) and made no report",
                agent=self.agent,
                status=finished.status,
            )
            raise NoAnswer(with_quote(problem, reply.strip()[-500:]))
        return reply

    def _codex(self, schema: Mapping[str, object] | None, scratch: Path) -> list[str]:
        # Without -s, the sandbox depends on whether the user once trusted the folder.
        sandbox = "read-only" if self.read_only else "workspace-write"
        words = ["exec", "-C", str(self.cwd.absolute()), "-s", sandbox, "--skip-git-repo-check"]
        if schema:
            (scratch / "schema.json").write_text(json.dumps(schema))
            words += ["--output-schema", str(scratch / "schema.json")]
        return [*words, *self._model(), "-"]

    def _claude(self, schema: Mapping[str, object] | None) -> list[str]:
        words = ["--print", *self._model()]
        words.append(
            "--tools=Read,Glob,Grep" if self.read_only else "--permission-mode=acceptEdits"
        )
        if self.read_only:
            words.append("--strict-mcp-config")
        if schema:
            words += ["--output-format=json", f"--json-schema={json.dumps(schema)}"]
        return words

    def _model(self) -> list[str]:
        return [f"--model={self.model}"] if self.model else []

    async def _call(self, words: list[str], brief: str) -> Finished:
        # The agent has a session of its own, so it would go on working after we were killed.
        task = asyncio.current_task()
        assert task
        for ending in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(ending) is not signal.SIG_IGN:
                asyncio.get_running_loop().add_signal_handler(ending, task.cancel)
        environment = unlocated_environment()
        async with asyncio.timeout(self.timeout):
            return await run_program(words, brief, self.cwd, environment, self.on_progress)
