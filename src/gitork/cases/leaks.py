"""Finding the holdout's text where it must not be: in a skill, or in a drafter's input."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gitork.backends.protocol import Export, File
from gitork.backends.quoting import text_of
from gitork.cases.case import Case
from gitork.cases.case_set import CaseSet
from gitork.text import words

_PASSAGE_BYTES = 60  # about eleven English words, or twenty Japanese characters
_PASSAGE = re.compile(
    rb"(?=(?<![a-z0-9])[a-z0-9]|[\xc2-\xf4])(?=(.{%d}))" % _PASSAGE_BYTES, re.DOTALL
)
_SHORTEST_PROMPT = 12  # in bytes; a shorter one turns up by chance
_MOST_PROMPTS = 40  # the holdout's order is shuffled, so these are a fair sample
WITHHELD = "[withheld]"

_RUN = 6  # words
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|[nrt])")
# A code, a key or a marker: it has a digit, or is all capitals.
_MARKER = re.compile(r"(?<![\w-])(?:(?=[\w-]*\d)[\w-]{8,}|[A-Z][A-Z_-]{9,})(?![\w-])", re.ASCII)


class Leak(NamedTuple):
    """A file of the skill that has a long passage of a holdout's case."""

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
    return (match[1] for match in _PASSAGE.finditer(_bare_text(data)))


def _bare_text(data: bytes) -> bytes:
    """The text without case, punctuation or layout, so that re-wrapping hides nothing."""
    if b"\0" in data:
        return b""
    found = words(data.decode(errors="replace"))
    return "".join(f"{word} " if word.isascii() else word for word in found).encode()


def source_of(holdout: CaseSet, export: Export) -> str | None:
    """The path of a file with most of the prompts. Markdown may cite them as examples."""
    spellings = [
        {_letters(json.dumps(prompt, ensure_ascii=escaped)) for escaped in (True, False)}
        | {_letters(prompt)}
        for prompt in list(dict.fromkeys(case.prompt for case in holdout.cases))[:_MOST_PROMPTS]
        if len(_letters(prompt).encode()) >= _SHORTEST_PROMPT
    ]
    for file in export.files:
        if not file.path.lower().endswith(".md") and (text := _letters(text_of(file) or "")):
            held = sum(any(each in text for each in prompt) for prompt in spellings)
            if held > max(len(spellings) / 2, 1):
                return file.path
    return None


def _letters(text: str) -> str:
    """Without the quotes, indents and line ends that each format adds."""
    return "".join(words(text))


class HoldoutText:
    """What the holdout says and the skill does not. Even short pieces are kept from a drafter."""

    def __init__(self, source: str, skill: str) -> None:
        text = _ESCAPE.sub(lambda match: chr(int(match[1] or "20", 16)), source)
        self._runs = set(_runs(text)) - set(_runs(skill))
        self._markers = set(_MARKER.findall(text)) - set(_MARKER.findall(skill))

    def is_quoted_in(self, text: str) -> bool:
        return not self._runs.isdisjoint(_runs(text)) or self._masked(text) != text

    def _masked(self, text: str) -> str:
        for marker in sorted((each for each in self._markers if each in text), key=len)[::-1]:
            text = text.replace(marker, WITHHELD)
        return text

    def without_quotes(self, text: str) -> str:
        """Markers go, and each sentence or code span that has a run of its words."""
        pieces = re.split(r"(`+|(?<=\.) )", self._masked(text))
        return "".join(WITHHELD if self.is_quoted_in(piece) else piece for piece in pieces)


def _runs(text: str) -> Iterator[tuple[str, ...]]:
    found = words(text)
    return zip(*(found[start:] for start in range(_RUN)), strict=False)
