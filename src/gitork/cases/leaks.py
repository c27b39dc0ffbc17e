"""Finding the holdout's text where it must not be: in a skill, or in a drafter's input."""

import json
import re
import unicodedata
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gitork.backends.protocol import Export, File
from gitork.backends.quoting import text_of
from gitork.cases.case import Case
from gitork.cases.case_set import CaseSet
from gitork.text import WORD, one_line, words

# A passage is long once it has both 60 bytes and 11 words, or 20 characters of Japanese.
_PASSAGE_BYTES = 60
_WORD_WEIGHT, _CHARACTER_WEIGHT = 20, 11
_PASSAGE_WEIGHT = _WORD_WEIGHT * _CHARACTER_WEIGHT
_LETTERS_A_WORD = 8  # so that a long hash or an encoded file counts as many words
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
    line: int
    passage: str  # as that file has it. It is for the file's author, and never for the ledger.

    def __str__(self) -> str:
        return f"{self.path} has gained a long passage of the holdout's case {self.case_id}."


def find_leak(holdout: CaseSet, files: Iterable[File], known: Iterable[File] = ()) -> Leak | None:
    """A passage that is in `files` and not in the `known` ones."""
    known = set(known)
    suspects = {
        passage: file for file in files if file not in known for passage, _ in _passages(file.data)
    }
    if not suspects:
        return None
    texts = [(case, text) for case in holdout.cases for text in _texts(holdout, case)]
    # As pasted from the file, short fields and neighbouring cases make one long passage.
    texts += [
        (case, b"\n".join(holdout.lines[case.line - 1 : case.line + 1])) for case in holdout.cases
    ]
    found: dict[int, Case] = {}
    for case, text in texts:
        for passage, _ in _passages(text):
            if passage in suspects:
                found.setdefault(passage, case)
    for file in known if found else ():
        for passage, _ in _passages(file.data):
            found.pop(passage, None)
    return next((_leak(case, suspects[passage], passage) for passage, case in found.items()), None)


def _leak(case: Case, file: File, passage: int) -> Leak:
    start, end = next(span for each, span in _passages(file.data) if each == passage)
    text = _normal(file.data)
    return Leak(case.id, file.path, text.count("\n", 0, start) + 1, one_line(text[start:end]))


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


def _passages(data: bytes) -> Iterator[tuple[int, tuple[int, int]]]:
    """A hash of the shortest long passage that ends with each word, and where that passage is.

    Case, punctuation and layout are left out, so that re-wrapping hides nothing.
    """
    window: deque[str] = deque()
    measures: deque[tuple[int, int, int]] = deque()  # each word's start, weight and bytes
    weight = size = 0
    for match in re.finditer(WORD, _normal(data)):
        word = match[0].casefold()
        if match["spaced"]:
            its_weight, its_size = _WORD_WEIGHT * (len(word) // _LETTERS_A_WORD or 1), len(word) + 1
        else:
            its_weight, its_size = _CHARACTER_WEIGHT, len(word.encode())
        window.append(word)
        measures.append((match.start(), its_weight, its_size))
        weight, size = weight + its_weight, size + its_size
        while _is_long(weight - measures[0][1], size - measures[0][2]):
            window.popleft()
            _, lost_weight, lost_size = measures.popleft()
            weight, size = weight - lost_weight, size - lost_size
        if _is_long(weight, size):
            yield hash(tuple(window)), (measures[0][0], match.end())


def _is_long(weight: int, size: int) -> bool:
    return weight >= _PASSAGE_WEIGHT and size >= _PASSAGE_BYTES


def _normal(data: bytes) -> str:
    return "" if b"\0" in data else unicodedata.normalize("NFKC", data.decode(errors="replace"))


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
