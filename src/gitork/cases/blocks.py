"""Searching texts of any size in little memory: block by block, and only where a match may be."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Generic, NamedTuple, TypeVar

from gitork.size_limits import MEGABYTE
from gitork.text import UNSPACED

Owner = TypeVar("Owner")
Other = TypeVar("Other")

BLOCK_BYTES = 32 * 1024
OVERLAP_BYTES = 4 * 1024  # so that some block has each passage whole
_LONGEST_WORD = MEGABYTE
# Where no word is cut: before ASCII that is not a letter or a digit, or before a kanji.
_BETWEEN_WORDS = re.compile(rb"[^A-Za-z0-9\x80-\xff]|[\xe5-\xe9]")
_CHARACTER = re.compile(rb"[^\x80-\xbf]")

_NOT_LETTERS = re.compile(r"[\W_]+")
_NEEDLESS_SPACE = re.compile(rf" (?:(?=[{UNSPACED}])|(?<=[{UNSPACED}] ))")
_ASCII_LETTERS = bytes(byte if chr(byte).isalnum() else ord(" ") for byte in range(256)).lower()

# A sample is five steps through a gist, each of up to 8 letters or 2 Japanese characters. A passage
# is ten steps long or more, so it holds a whole one of the samples that lie end to end.
_LETTERS = rf"[^ {UNSPACED}]{{1,8}}+"
_SAMPLE = rf"((?: ?{_LETTERS}|[{UNSPACED}]{{1,2}}+){{5}})"
_END_TO_END = re.compile(rf" ?{_SAMPLE}")
_FROM_EVERY_WORD = re.compile(rf" ?(?={_SAMPLE})(?:{_LETTERS}|.)")
_MOST_SAMPLES = 2_400_000  # in memory at once, which is about 150 MB
_SMALL_BYTES = 2 * _MOST_SAMPLES  # of a text whose every sample fits


class Block(NamedTuple, Generic[Owner]):
    """A stretch of a text that begins and ends between words. It holds no copy of the text."""

    owner: Owner
    source: bytes
    start: int
    end: int

    @property
    def data(self) -> bytes:
        return self.source[self.start : self.end]

    @property
    def size(self) -> int:
        return self.end - self.start


def blocks_of(owner: Owner, text: bytes, overlap: int = OVERLAP_BYTES) -> Iterator[Block[Owner]]:
    start = 0
    while start < len(text):
        following = _next_cut(text, start + BLOCK_BYTES)
        end = _next_cut(text, following + overlap)
        yield Block(owner, text, start, end)
        start = following if end < len(text) else end


def _next_cut(text: bytes, position: int) -> int:
    limit = position + _LONGEST_WORD
    cut = _BETWEEN_WORDS.search(text, position, limit) or _CHARACTER.search(text, limit)
    return cut.start() if cut else len(text)


def batches(blocks: Iterable[Block[Owner]], most_bytes: int) -> Iterator[list[Block[Owner]]]:
    batch: list[Block[Owner]] = []
    size = 0
    for block in blocks:
        batch.append(block)
        if (size := size + block.size) >= most_bytes:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def gist(data: bytes) -> str:
    """A text without case or punctuation, and with a space only where its script needs one."""
    if data.isascii():
        return b" ".join(data.translate(_ASCII_LETTERS).split()).decode()
    text = _NOT_LETTERS.sub(" ", unicodedata.normalize("NFKC", data.decode(errors="replace")))
    return _NEEDLESS_SPACE.sub("", text).strip().casefold()


def that_may_share(
    blocks: Callable[[], Iterable[Block[Owner]]], others: Sequence[Block[Other]]
) -> Iterator[Block[Owner]]:
    """The blocks that may share a passage with one of `others`. None that does is left out.

    It keeps samples of `others` and streams the blocks past them, more than once if need be.
    """
    # One side must give every sample. That is slow, so it is the side kept if that is small.
    is_small = sum(other.size for other in others) <= _SMALL_BYTES
    kept, tried = (_FROM_EVERY_WORD, _END_TO_END) if is_small else (_END_TO_END, _FROM_EVERY_WORD)
    found: set[int] = set()
    for samples in _sets_of_samples(others, kept):
        for number, block in enumerate(blocks()):
            if number not in found and not samples.isdisjoint(_samples(block.data, tried)):
                found.add(number)
        samples.clear()
    return (block for number, block in enumerate(blocks() if found else ()) if number in found)


def _sets_of_samples(blocks: Iterable[Block[Owner]], where: re.Pattern[str]) -> Iterator[set[int]]:
    samples: set[int] = set()
    for block in blocks:
        samples.update(_samples(block.data, where))
        if len(samples) >= _MOST_SAMPLES:
            yield samples
            samples = set()
    if samples:
        yield samples


def _samples(data: bytes, where: re.Pattern[str]) -> Iterator[int]:
    return map(hash, where.findall(gist(data)))
