"""Finding the holdout's text where it must not be: in a skill or its context."""

import io
import json
import re
import unicodedata
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gitork.backends.protocol import Export, File
from gitork.backends.quoting import is_text
from gitork.cases.arguments import as_text
from gitork.cases.blocks import BLOCK_BYTES, Block, Owner, batches, blocks_of, gist, that_may_share
from gitork.cases.case import Case
from gitork.cases.case_set import CaseSet
from gitork.size_limits import MEGABYTE
from gitork.text import WORD, one_line

# A passage is long once it has both 60 bytes and 11 words, or 20 characters of Japanese.
_PASSAGE_BYTES = 60
_WORD_WEIGHT, _CHARACTER_WEIGHT = 20, 11
_PASSAGE_WEIGHT = _WORD_WEIGHT * _CHARACTER_WEIGHT
_LETTERS_A_WORD = 8  # so that a long hash or an encoded file counts as many words
_BATCH_BYTES = 2 * MEGABYTE  # of the holdout's text, whose passages are in memory at once
_SHORTEST_PROMPT = 12  # in bytes; a shorter one turns up by chance
_MOST_PROMPTS = 40  # the holdout's order is shuffled, so these are a fair sample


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
    earlier = {file.path: file for file in known}
    new = [block for file in files for block in _changed_blocks(file, earlier.get(file.path))]
    old = [block for file in earlier.values() for block in _text_blocks(file, file.data)]
    for batch in batches(that_may_share(lambda: _holdout_blocks(holdout), new), _BATCH_BYTES):
        if leak := _first_leak(batch, new, old):
            return leak
    return None


def _first_leak(
    held: list[Block[Case]], new: list[Block[File]], old: list[Block[File]]
) -> Leak | None:
    """The first passage of these blocks of the holdout that is among the new and not the old."""
    suspects = list(that_may_share(lambda: new, held))
    cases: dict[int, Case] = {}
    for block in held:
        for passage, _ in _passages(block.data):
            cases.setdefault(passage, block.owner)
    places: dict[int, Block[File]] = {}  # the first block of the last file that has each
    for suspect in suspects:
        for passage in cases.keys() & dict(_passages(suspect.data)).keys():
            if passage not in places or places[passage].owner is not suspect.owner:
                places[passage] = suspect
    for known in that_may_share(lambda: old, held) if places else ():
        for passage, _ in _passages(known.data):
            places.pop(passage, None)
    first = next((passage for passage in cases if passage in places), None)
    return None if first is None else _leak(cases[first], places[first], first)


def _leak(case: Case, block: Block[File], passage: int) -> Leak:
    start, end = next(span for each, span in _passages(block.data) if each == passage)
    text = _normal(block.data)
    line = block.source.count(b"\n", 0, block.start) + text.count("\n", 0, start) + 1
    return Leak(case.id, block.owner.path, line, one_line(text[start:end]))


def _changed_blocks(file: File, before: File | None) -> Iterator[Block[File]]:
    """The file's blocks, less those that its earlier state had in about the same place."""
    earlier = before.data if before and b"\0" not in before.data else b""
    if earlier == file.data:
        return
    for block in _text_blocks(file, file.data):
        # A word at either end of the file may be a part of a longer one in the earlier state.
        is_at_an_end = block.start == 0 or block.end == len(file.data)
        starts = (block.start, block.start + len(earlier) - len(file.data))
        if is_at_an_end or not any(_is_near(earlier, start, block.data) for start in starts):
            yield block


def _is_near(text: bytes, start: int, data: bytes) -> bool:
    return data in text[max(start - BLOCK_BYTES, 0) : max(start + len(data) + BLOCK_BYTES, 0)]


def _text_blocks(owner: Owner, data: bytes) -> Iterable[Block[Owner]]:
    return () if b"\0" in data else blocks_of(owner, data)


def _holdout_blocks(holdout: CaseSet) -> Iterator[Block[Case]]:
    attached: set[str] = set()
    mocked: set[str] = set()  # every case may have the same
    for case in holdout.cases:
        results = {each.result for mock in case.mock_tools for each in mock.results} - mocked
        mocked |= results
        for text in _spellings([*texts_of(case), *sorted(results)]):
            yield from _text_blocks(case, text)
        for path in holdout.paths_of(case):
            if path not in attached:
                attached.add(path)
                yield from _text_blocks(case, holdout.files[path].data)
    # As pasted from the file, short fields and neighbouring cases make one long passage.
    for case in holdout.cases:
        yield from _text_blocks(case, b"\n".join(holdout.lines[case.line - 1 : case.line + 1]))


def texts_of(case: Case) -> Iterator[str]:
    yield from (case.prompt, case.expected_output or "", *case.must, *case.later_messages)
    yield from (str(check.value) for check in case.checks)
    yield from (each.answer for each in case.scripted_answers)
    yield from (entry.commit for entry in case.files if not isinstance(entry, str))
    for message in case.earlier_messages:
        yield from (message.content, *map(as_text, message.input.values()))


def _spellings(texts: Iterable[str]) -> Iterator[bytes]:
    for text in texts:
        yield text.encode()
        if (escaped := json.dumps(text)[1:-1]) != text:
            yield escaped.encode()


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
    return unicodedata.normalize("NFKC", data.decode(errors="replace"))


def copy_of_holdout(holdout: CaseSet, export: Export) -> str | None:
    """The path of a file that has most of the holdout's lines."""
    lines = {holdout.lines[case.line - 1].strip() for case in holdout.cases}
    for file in export.files:
        if 2 * len(lines.intersection(map(bytes.strip, io.BytesIO(file.data)))) > len(lines):
            return file.path
    return None


def source_of(holdout: CaseSet, export: Export) -> str | None:
    """The path of a file with most of the prompts. Markdown may cite them as examples."""
    spellings = [
        {_letters(json.dumps(prompt, ensure_ascii=escaped).encode()) for escaped in (True, False)}
        | {letters}
        for prompt in list(dict.fromkeys(case.prompt for case in holdout.cases))[:_MOST_PROMPTS]
        if len(letters := _letters(prompt.encode())) >= _SHORTEST_PROMPT
    ]
    for file in export.files if len(spellings) > 1 else ():
        if not file.path.lower().endswith(".md") and is_text(file):
            text = _letters(file.data)
            held = sum(any(each in text for each in prompt) for prompt in spellings)
            if held > max(len(spellings) / 2, 1):
                return file.path
    return None


def _letters(data: bytes) -> bytes:
    """Without the quotes, indents and line ends that each format adds."""
    blocks = blocks_of(None, data, overlap=0)
    return b"".join(gist(block.data).replace(" ", "").encode() for block in blocks)
