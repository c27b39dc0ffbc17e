"""Corrections that no pattern names, reduced to parts that can be the same in many uses."""

import re
from collections.abc import Collection, Iterator, Mapping
from difflib import SequenceMatcher, get_close_matches
from typing import Literal, NamedTuple

from gitork.evolution.code_lines import is_prose_file
from gitork.evolution.code_shapes import HIDDEN
from gitork.evolution.differences import differences
from gitork.evolution.japanese import has_japanese
from gitork.evolution.phrase_forms import Found
from gitork.evolution.phrases import Edit, Phrase, Swap, edits_in
from gitork.reading.json import digest
from gitork.text import one_line
from gitork.translation import chosen_language, speaking, tr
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
    phrase: Phrase | None = None  # how it was found, if that was in Japanese prose

    @property
    def id(self) -> str:
        """A hash that is the same in every clone. Whoever has it can test a guess at the text."""
        texts = self.phrase.key if self.phrase else (self.old, self.new)
        return f"{self.kind}-{digest(list(texts))[-8:]}"

    def __str__(self) -> str:
        old, new = code_span(self.old), code_span(self.new)
        if self.old and self.new:
            return f"{old} becomes {new}"
        return f"{new} is added" if self.new else f"{old} is removed"


class Rewording(NamedTuple):
    """A line, the one that took its place, and the edits to its Japanese."""

    old: str
    new: str
    edits: list[Edit]
    is_japanese_prose: bool

    def replacements(self, phrases: Mapping[Edit, Found]) -> dict[Part, set[str]]:
        """What was replaced, each with the other ids by which the ledger may know it."""
        by_token = list(_replaced_tokens(self.old, self.new))
        found: dict[Part, set[str]] = {
            part: set()
            for part, _ in by_token
            if not (self.is_japanese_prose and has_japanese(part.old + part.new))
        }
        for edit in self.edits:
            if edit in phrases:
                phrase, roots = phrases[edit]
                ids = found.setdefault(Part("replace", *phrase.whole, phrase), set())
                ids.update(part.id for part in self._former_parts(edit, phrase, roots, by_token))
        return found

    def _former_parts(
        self, edit: Edit, phrase: Phrase, roots: list[Swap], by_token: list[tuple[Part, range]]
    ) -> list[Part]:
        """What may have been suggested for this edit before.

        Earlier releases took the tokens that differ, or else the line, for the correction.
        """
        end = edit.start + len(edit.old)
        tokens = [part for part, at in by_token if at.start <= end and edit.start <= at.stop]
        lines = [Part("add", "", self.new), Part("drop", self.old, "")]
        swaps = (phrase.whole, phrase.stem, phrase.heart, phrase.key)
        keys = [Part("replace", *key) for key in (*swaps, *edit.possible_keys(), *roots)]
        return keys + (tokens or lines)


def rewordings(path: str, change: Correction, named: Collection[str]) -> list[Rewording]:
    """The lines that were reworded, except into one of `named`, which show a named pattern."""
    found = []
    for old, new in _reworded(change):
        if new not in named:
            old, new = one_line(old), one_line(new)
            is_japanese = is_prose_file(path) and has_japanese(old + new)
            found.append(
                Rewording(old, new, edits_in(old, new) if is_japanese else [], is_japanese)
            )
    return found


def parts_of(
    change: Correction, named: Collection[str], swaps: Mapping[str, list[Part]]
) -> dict[Part, list[Part]]:
    """Splits a correction into parts.

    A line that was only reworded maps to its `swaps`, the replacements that account for it. `named`
    are the lines that show a named pattern. What is indented beside them goes with them.
    """
    removed, added = (
        [one_line(line) for line in lines if not (line in named or (named and line[0].isspace()))]
        for lines in change
    )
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
    first, others = parts[0], len(parts) - 1
    return f"{first}, and {others} more" if others else str(first)


def instruction_for(parts: list[Part]) -> str:
    with speaking(chosen_language()):
        return " ".join(map(_sentence, parts[:_MOST_PARTS_TOLD]))


def title_without_text(parts: list[Part]) -> str:
    """The title of parts of which nothing may be quoted."""
    kinds = {part.kind for part in parts}
    if kinds == {"add"}:
        return "the same text is added"
    return "the same text is removed" if kinds == {"drop"} else "the same text is replaced"


def _sentence(part: Part) -> str:
    old, new = code_span(part.old), code_span(part.new)
    if part.kind == "add" and HIDDEN in new:
        return tr("Include a line like {line}.", line=new)
    if part.kind == "add":
        return tr("Include the line {line}.", line=new)
    if part.kind == "drop" and HIDDEN in old:
        return tr("Leave out a line like {line}.", line=old)
    if part.kind == "drop":
        return tr("Leave out the line {line}.", line=old)
    if not part.new:
        return tr("Leave out {text}.", text=old)
    if part.phrase and part.phrase.whole != part.phrase.stem:
        return tr(
            "Write {new} instead of {old}, and likewise in its other forms.", new=new, old=old
        )
    return tr("Write {new} instead of {old}.", new=new, old=old)


def _reworded(change: Correction) -> Iterator[tuple[str, str]]:
    """Each removed line with the added one that took its place."""
    if len(change.removed) == len(change.added):
        yield from zip(*change, strict=True)
    elif len(change.removed) * len(change.added) <= _MOST_PAIRS:
        for old in change.removed:
            yield from ((old, new) for new in get_close_matches(old, change.added, n=1))


def _replaced_tokens(old_line: str, new_line: str) -> Iterator[tuple[Part, range]]:
    """Each run of tokens that was replaced, with its place in the old line."""
    old, new = _TOKEN.findall(old_line), _TOKEN.findall(new_line)
    if SequenceMatcher(None, old, new, autojunk=False).quick_ratio() >= _LEAST_LIKENESS:
        for a, b, c, d in differences(old, new):
            before, after = "".join(old[a:b]).strip(), "".join(new[c:d]).strip()
            short = max(b - a, d - c) <= _LONGEST_REPLACEMENT
            if short and before and after and re.search(r"\w", before + after):
                start, end = len("".join(old[:a])), len("".join(old[:b]))
                yield Part("replace", before, after), range(start, end)


def _tells(line: str) -> bool:
    return sum(map(str.isalnum, line)) >= _FEWEST_LETTERS


def code_span(text: str) -> str:
    """A Markdown code span. Claude Code would run what follows !` when it loads the skill."""
    return f"` {text} `" if text.endswith("!") else f"`{text}`"
