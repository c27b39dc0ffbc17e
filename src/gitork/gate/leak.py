"""Finding long passages of the holdout that a challenger has gained."""

import json
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from gitork.backends.protocol import Export
from gitork.gate.cases import Case
from gitork.gate.holdout import Holdout

_PASSAGE_BYTES = 60  # about eleven English words, or twenty Japanese characters
_WORD = re.compile(r"[a-z0-9]+|[^\W_]")
_WORD_START = re.compile(rb"(?<![a-z0-9])[a-z0-9]|[\xc2-\xf4]")


class Leak(NamedTuple):
    case_id: str
    path: str

    def __str__(self) -> str:
        return f"{self.path} has gained a long passage of the holdout's case {self.case_id}."


def find_leak(holdout: Holdout, champion: Export, challenger: Export) -> Leak | None:
    known = set(champion.files)
    changed = {file.path: _words(file.data) for file in challenger.files if file not in known}
    secrets = {
        passage: case.id
        for case in holdout.cases
        for text in _texts(holdout, case)
        for passage in _passages(_words(text))
    }
    found = {
        passage: Leak(secrets[passage], path)
        for path, words in changed.items()
        for passage in _passages(words)
        if passage in secrets
    }
    for file in champion.files if found else ():
        for passage in _passages(_words(file.data)):
            found.pop(passage, None)
    return next(iter(found.values()), None)


def _texts(holdout: Holdout, case: Case) -> Iterator[bytes]:
    values = [str(check.value) for check in case.checks]
    for text in (case.prompt, case.expected_output or "", *case.must, *values):
        yield text.encode()
        if (escaped := json.dumps(text)[1:-1]) != text and text.isascii():
            yield escaped.encode()  # as it reads when pasted from the holdout's file
    yield from (file.data for file in holdout.task(case).files)


def _words(data: bytes) -> bytes:
    """The text without case, punctuation or layout, so that re-wrapping hides nothing."""
    if b"\0" in data:
        return b""
    text = unicodedata.normalize("NFKC", data.decode(errors="replace")).casefold()
    words = _WORD.findall(text)
    return "".join(f"{word} " if word.isascii() else word for word in words).encode()


def _passages(words: bytes) -> Iterator[bytes]:
    last_start = len(words) - _PASSAGE_BYTES
    for start in _WORD_START.finditer(words, 0, max(last_start + 1, 0)):
        yield words[start.start() : start.start() + _PASSAGE_BYTES]
