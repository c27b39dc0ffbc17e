"""Answers that follow from object ids alone, kept between commands. They cannot go stale."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from gitork.files import replace_file
from gitork.repo.git import Repo

_WORTH_SAVING = 50  # new answers

Answer = TypeVar("Answer")


class Memo:
    """The answers of earlier commands, and those that this one has used."""

    def __init__(self, known: dict[str, Any]) -> None:
        self.known = known
        self.used: dict[str, Any] = {}

    def recall(self, key: str, work_out: Callable[[], Answer]) -> Answer:
        """The answer for a key, worked out if it is new. It must survive a trip through JSON."""
        if key not in self.used:
            self.used[key] = self.known[key] if key in self.known else work_out()
        answer: Answer = self.used[key]
        return answer


@contextmanager
def remembered(repo: Repo, name: str) -> Iterator[Memo]:
    """Opens a memo, and saves it afterwards.

    The name carries a version, to be raised when the way to the answers changes.
    """
    path, memo = repo.state_dir / "cache" / f"{name}.json", Memo({})
    with suppress(OSError, ValueError, TypeError):
        memo.known.update(json.loads(path.read_bytes()))
    yield memo
    if len(memo.used.keys() - memo.known.keys()) >= _WORTH_SAVING:
        with suppress(OSError):  # a read-only clone does without
            replace_file(path, json.dumps(memo.used))
