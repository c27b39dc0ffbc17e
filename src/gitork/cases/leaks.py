"""Finding long passages of the holdout in what a runner gets to see."""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gitork.backends.protocol import Export, File
from gitork.cases.case import Case
from gitork.cases.case_set import CaseSet

_PASSAGE_BYTES = 60  # about eleven English words, or twenty Japanese characters
_WORD = re.compile(r"[a-z0-9]+|[^\W_]")
_PASSAGE = re.compile(
    rb"(?=(?<![a-z0-9])[a-z0-9]|[\xc2-\xf4])(?=(.{%d}))" % _PASSAGE_BYTES, re.DOTALL
)


class Leak(NamedTuple):
    case_id: str
    path: str

    def __str__(self) -> str:
        return f"{self.path} has gained a long passage of the holdout's case {self.case_id}."


def find_leak(holdout: CaseSet, files: Iterable[File], known: Iterable[File] = ()) -> Leak | None:
    """A passage that is in `files` and not in the `known` ones."""
    known = set(known)
    suspects = {
        passage: file.path
        for file in files
        if file not in known
        for passage in _passages(file.data)
    }
    if not suspects:
        return None
    texts = [(case, text) for case in holdout.cases for text in _texts(holdout, case)]
    # As pasted from the file, short fields and neighbouring cases make one long passage.
    texts += [
        (case, b"\n".join(holdout.lines[case.line - 1 : case.line + 1])) for case in holdout.cases
    ]
    found: dict[bytes, Leak] = {}
    for case, text in texts:
        for passage in sorted(suspects.keys() & _passages(text)):
            found.setdefault(passage, Leak(case.id, suspects[passage]))
    for file in known if found else ():
        for passage in found.keys() & _passages(file.data):
            del found[passage]
    return next(iter(found.values()), None)


def copy_of_holdout(holdout: CaseSet, export: Export) -> str | None:
    """The path of a file that has most of the holdout's lines."""
    lines = {holdout.lines[case.line - 1].strip() for case in holdout.cases}
    for file in export.files:
        if 2 * len(lines.intersection(map(bytes.strip, file.data.split(b"\n")))) > len(lines):
            return file.path
    return None


def _texts(holdout: CaseSet, case: Case) -> Iterator[bytes]:
    values = [str(check.value) for check in case.checks]
    for text in (case.prompt, case.expected_output or "", *case.must, *values):
        yield text.encode()
        if (escaped := json.dumps(text)[1:-1]) != text:
            yield escaped.encode()
    yield from (file.data for file in holdout.task(case).files)


def _passages(data: bytes) -> Iterator[bytes]:
    """One for each place where a word starts."""
    return (match[1] for match in _PASSAGE.finditer(_words(data)))


def _words(data: bytes) -> bytes:
    """The text without case, punctuation or layout, so that re-wrapping hides nothing."""
    if b"\0" in data:
        return b""
    text = unicodedata.normalize("NFKC", data.decode(errors="replace")).casefold()
    return "".join(f"{word} " if word.isascii() else word for word in _WORD.findall(text)).encode()
