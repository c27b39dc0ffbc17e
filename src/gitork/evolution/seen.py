"""Which uses show each named pattern, and each part of a correction that no pattern names."""

from collections import defaultdict
from collections.abc import Container, Iterable
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from gitork.evolution.answers import Answers
from gitork.evolution.named_patterns import NamedPattern
from gitork.evolution.phrase_forms import phrases_in_any_form
from gitork.evolution.quotable import quotable, terms_of
from gitork.evolution.recurring import Part, Rewording, is_import, parts_of, rewordings
from gitork.evolution.shapes import Sighting
from gitork.usage.corrections import Correction

_FEWEST_TO_RECUR = 2

Sightings = dict[int, list[Sighting]]  # by use, newest first


class _Change(NamedTuple):
    """A correction that waits to be split into parts."""

    use: int
    sighting: Sighting
    named: set[str]  # its lines that show a named pattern
    reworded: list[Rewording]
    discarded: bool


class Seen:
    """The sightings in one skill's corrections. Add every output before asking what recurs."""

    def __init__(self, named: list[NamedPattern], answers: Answers) -> None:
        self._named, self._answers = named, answers
        self.by_name: dict[str, Sightings] = defaultdict(dict)
        self._changes: list[_Change] = []
        self._other_ids: dict[Part, set[str]] = defaultdict(set)
        self._causes: dict[Part, set[Part]] = defaultdict(set)  # the replacements within a line

    def add(self, use: int, path: str, changes: list[Correction], discarded: bool) -> None:
        shown = {pattern: pattern.shown_in(path, changes) for pattern in self._named}
        for index, change in enumerate(changes):
            explained = set()
            for pattern, found in shown.items():
                if lines := found[index]:
                    self.by_name[pattern.name].setdefault(use, [Sighting(path, change, pattern)])
                    explained.update(lines)
            reworded = rewordings(path, change, explained)
            self._changes.append(
                _Change(use, Sighting(path, change), explained, reworded, discarded)
            )

    @cached_property
    def by_part(self) -> dict[Part, Sightings]:
        """The uses that show each part. Where a phrase ends is only known from all of them."""
        lines = (line for change in self._changes for line in change.reworded)
        phrases = phrases_in_any_form([edit for line in lines for edit in line.edits])
        by_part: dict[Part, Sightings] = defaultdict(dict)
        for use, sighting, named, reworded, discarded in self._changes:
            swaps_by_line = {}
            for line in reworded:
                replacements = line.replacements(phrases)
                swaps_by_line[line.old] = swaps_by_line[line.new] = list(replacements)
                for swap, ids in replacements.items():
                    self._other_ids[swap] |= ids
            for part, swaps in parts_of(sighting.change, named, swaps_by_line).items():
                is_settled = self._any_answered(swaps, self._answers.applied)
                if not (is_settled or (discarded and part.kind == "drop")):
                    by_part[part].setdefault(use, []).append(sighting)
                    self._causes[part].update(swaps)
        return by_part

    def recurring_groups(self) -> list[list[Part]]:
        """The parts that recur, the most frequent first.

        Those that recur in just the same uses, such as the lines of one block, are one group.
        """

        def group_of(part: Part) -> tuple[int, list[int], bool]:
            is_rejected = any(each in self._answers.rejected for each in self.ids_of(part))
            return -len(self.by_part[part]), list(self.by_part[part]), is_rejected

        parts = sorted(filter(self._stands_alone, self._recurring), key=group_of)
        return [list(group) for _, group in groupby(parts, key=group_of)]

    def quoted(self, part: Part) -> Part | None:
        """What may be said of a part that recurs."""
        return self._recurring.get(part)

    def terms_of(self, part: Part) -> list[str]:
        return terms_of(part, self._sightings_of(part)) if self.quoted(part) else []

    def ids_of(self, part: Part) -> list[str]:
        """The ids by which the ledger may know a part. They are for looking up, never for showing.

        Records of 0.1.0 name a line by its whole text, and later ones by its shape.
        """
        if quoted := self.quoted(part):
            return [quoted.id, *self._ids_by_shape[quoted], *self._other_ids[part]]
        return [part.id, *self._other_ids[part]]

    def _sightings_of(self, part: Part) -> list[Sighting]:
        return [each for found in self.by_part[part].values() for each in found]

    def _any_answered(self, swaps: Iterable[Part], answered: Container[str]) -> bool:
        return any(each in answered for swap in swaps for each in (swap.id, *self._other_ids[swap]))

    @cached_property
    def _recurring(self) -> dict[Part, Part | None]:
        return {
            part: quotable(part, self._sightings_of(part))
            for part, by_use in self.by_part.items()
            if len(by_use) >= _FEWEST_TO_RECUR
        }

    @cached_property
    def _ids_by_shape(self) -> dict[Part | None, list[str]]:
        ids = defaultdict(list)
        for part, quoted in self._recurring.items():
            ids[quoted].append(part.id)
        return ids

    def _stands_alone(self, part: Part) -> bool:
        """A line that only ever comes with a replacement or a pattern is no finding of its own.

        It is one if it can be quoted and the replacement cannot.
        """
        swaps = self._causes[part]
        if self._any_answered(swaps, self._answers.rejected):
            return False  # the same suggestion in other words
        others = [
            self.by_part[swap] for swap in swaps if self.quoted(swap) or not self.quoted(part)
        ]
        if is_import(part):
            others += self.by_name.values()
        return not any(self.by_part[part].keys() <= seen.keys() for seen in others)
