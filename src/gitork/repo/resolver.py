"""Turning revisions into object ids, with one git process for all of a command's questions."""

import subprocess
import threading
import weakref
from contextlib import suppress
from functools import lru_cache

from gitork.repo.git import Repo, as_bytes, as_text

_BATCH = ("cat-file", "--batch-check=%(objectname)")


def look_up(repo: Repo, revisions: list[str]) -> list[str]:
    """What `git cat-file --batch-check` says of each revision, which must be one line."""
    questions = [as_bytes(f"{revision}\n") for revision in revisions]
    # A running git reads a ref afresh each time, but the index, as for `:path`, only once.
    if not any(revision.startswith(":") for revision in revisions):
        with suppress(EOFError, BrokenPipeError):  # it gave up, and a new one will say why
            return _running_git(repo).answers(questions)
    return repo.text(*_BATCH, stdin=b"".join(questions)).splitlines()


def start_afresh() -> None:
    """Ends the running git, which would not notice that a shallow clone has become deeper."""
    _running_git.cache_clear()


class _RunningGit:
    """A git that answers each line with a line. It ends when this object does."""

    def __init__(self, repo: Repo) -> None:
        self._process = repo.start(*_BATCH, stderr=subprocess.DEVNULL)
        self._turn = threading.Lock()
        weakref.finalize(self, _end, self._process)

    def answers(self, questions: list[bytes]) -> list[str]:
        with self._turn:
            try:
                return [self._answer(question) for question in questions]
            except BaseException:  # an unread answer must never be taken for the next one
                self._process.kill()
                self._process.wait()
                start_afresh()
                raise

    def _answer(self, question: bytes) -> str:
        assert self._process.stdin and self._process.stdout
        self._process.stdin.write(question)
        self._process.stdin.flush()
        if not (line := self._process.stdout.readline()).endswith(b"\n"):
            raise EOFError
        return as_text(line[:-1])


@lru_cache(maxsize=1)  # so that a program which uses the API never gathers idle processes
def _running_git(repo: Repo) -> _RunningGit:
    return _RunningGit(repo)


def _end(process: subprocess.Popen[bytes]) -> None:
    with suppress(BrokenPipeError), process:
        process.kill()
