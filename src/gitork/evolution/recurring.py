"""Corrections that no pattern names, reduced to parts that can be the same in many uses."""

import re
from collections.abc import Collection, Iterator
from difflib import SequenceMatcher, get_close_matches
from typing import Literal, NamedTuple

from gitork.evolution.code_shapes import HIDDEN
from gitork.reading.json import digest
from gitork.text import one_line
from gitork.usage.corrections import Correction

_TOKEN = re.compile(r"[A-Za-z0-9_]+|\s+|[\u30a0-\u30ff]+|[\u4e00-\u9fff]+|\w+?|.")
_IMPORT = re.compile(r"(import|use|using|require|#include) |from \S+ import |.* = require\(")
_FEWEST_LETTERS = 6  # a shorter line, such as `else:`, says nothing on its own
_LONGEST_REPLACEMENT = 9  # tokens
_MOST_PAIRS = 50
_LEAST_LIKENESS = 0.5
_MOST_PARTS_TOLD = 8


class Part(NamedTuple):
    """The smallest piece of a correction that can recur: text replaced, added or dropped.

    Parts are found to the letter. Only what `quotable` makes of one may be passed on.
    """

    kind: Literal["replace", "add", "drop"]
    old: str
    new: str

    @property
    def id(self) -> str:
        """A hash that is the same in every clone. Whoever has it can test a guess at the text."""
        return f"{self.kind}-{digest([self.old, self.new])[-8:]}"

    def __str__(self) -> str:
        if self.kind == "replace":
            return f"{_code(self.old)} becomes {_code(self.new)}"
        return f"{_code(self.new)} is added" if self.new else f"{_code(self.old)} is removed"


def parts_of(change: Correction, named: Collection[str]) -> dict[Part, list[Part]]:
    """Splits a correction into parts.

    A line that was only reworded maps to the replacements that account for it. `named` are the
    lines that show a named pattern. What is indented beside them goes with them.
    """
    removed, added = (
        [one_line(line) for line in lines if not (line in named or (named and line[0].isspace()))]
        for lines in change
    )
    swaps: dict[str, list[Part]] = {}
    for old, new in _reworded(change):
        if new not in named:
            swaps[one_line(old)] = swaps[one_line(new)] = list(_replacements(old, new))
    parts: dict[Part, list[Part]] = {swap: [] for each in swaps.values() for swap in each}
    lines = [Part("add", "", line) for line in added if line not in removed]
    lines += [Part("drop", line, "") for line in removed if line not in added and not named]
    for part in lines:
        if _tells(line := part.old + part.new):
            parts[part] = swaps.get(line, [])
    return parts


def is_import(part: Part) -> bool:
    return part.kind == "add" and _IMPORT.match(part.new) is not None


def title_of(parts: list[Part]) -> str:
    return str(parts[0]) + (f", and {len(parts) - 1} more" if len(parts) > 1 else "")


def instruction_for(parts: list[Part]) -> str:
    return " ".join(map(_sentence, parts[:_MOST_PARTS_TOLD]))


def title_without_text(parts: list[Part]) -> str:
    """The title of parts of which nothing may be quoted."""
    kinds = {part.kind for part in parts}
    if kinds == {"add"}:
        return "the same text is added"
    return "the same text is removed" if kinds == {"drop"} else "the same text is replaced"


def _sentence(part: Part) -> str:
    if part.kind == "replace":
        return f"Write {_code(part.new)} instead of {_code(part.old)}."
    verb, line = ("Include", part.new) if part.kind == "add" else ("Leave out", part.old)
    return f"{verb} {'a line like' if HIDDEN in line else 'the line'} {_code(line)}."


def _reworded(change: Correction) -> Iterator[tuple[str, str]]:
    """Each removed line with the added one that took its place."""
    if len(change.removed) == len(change.added):
        yield from zip(*change, strict=True)
    elif len(change.removed) * len(change.added) <= _MOST_PAIRS:
        for old in change.removed:
            yield from ((old, new) for new in get_close_matches(old, change.added, n=1))


def _replacements(old_line: str, new_line: str) -> Iterator[Part]:
    old, new = _TOKEN.findall(one_line(old_line)), _TOKEN.findall(one_line(new_line))
    matcher = SequenceMatcher(None, old, new, autojunk=False)
    if matcher.quick_ratio() >= _LEAST_LIKENESS:
        for tag, a, b, c, d in matcher.get_opcodes():
            before, after = "".join(old[a:b]).strip(), "".join(new[c:d]).strip()
            short = max(b - a, d - c) <= _LONGEST_REPLACEMENT
            if tag == "replace" and short and before and after and re.search(r"\w", before + after):
                yield Part("replace", before, after)


def _tells(line: str) -> bool:
    return sum(map(str.isalnum, line)) >= _FEWEST_LETTERS


def _code(text: str) -> str:
    """A Markdown code span. Claude Code would run what follows !` when it loads the skill."""
    return f"` {text} `" if text.endswith("!") else f"`{text}`"
