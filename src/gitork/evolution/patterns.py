"""Finding what people keep changing in a skill's recent output."""

import json
import time
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from gitork.evolution import recurring
from gitork.evolution.answers import Answers
from gitork.evolution.named_patterns import NamedPattern, instruction_from
from gitork.evolution.recurring import Part
from gitork.evolution.secrets import without_secrets
from gitork.evolution.settings import Thresholds
from gitork.usage.corrections import Correction
from gitork.usage.outputs import CORRECTION_DAYS
from gitork.usage.store import DAY, Store

_MOST_SAMPLES = 3
_FEWEST_TO_RECUR = 2
_MOST_RECURRING = 20
_LOST_WHEN_DISCARDED = 0.8  # throwing an output away says nothing against any one line of it


class Sample(NamedTuple):
    """One correction, as an example of a pattern."""

    path: str
    removed: list[str]
    added: list[str]
    shown_by: list[str]  # the lines among those that show a named pattern


@dataclass(frozen=True)
class Pattern:
    """A correction that recurs, how often it does, and whether that makes it a suggestion."""

    id: str
    title: str
    instruction: str
    count: int  # of the uses that show it
    uses: int
    frequency: float
    confidence: float
    high: bool
    status: str  # "suggested", "rejected" or "watching"
    covers: list[str] = field(default_factory=list)  # the ids of all its parts
    samples: list[Sample] = field(default_factory=list)

    def as_json(self) -> dict[str, object]:
        samples = [{"path": s.path, "removed": s.removed, "added": s.added} for s in self.samples]
        names = ("id", "title", "count", "uses", "frequency", "confidence", "high", "status")
        return {name: getattr(self, name) for name in names} | {"samples": samples}


Sightings = dict[int, Sample]  # by use, newest first


class _Evidence:
    """A skill's recent uses, and the totals that were imported from before them."""

    def __init__(self, store: Store, skill: str, thresholds: Thresholds, answers: Answers) -> None:
        self._thresholds, self._answers = thresholds, answers
        recent = store.rows(
            "SELECT id, at FROM uses WHERE skill = ? ORDER BY id DESC LIMIT ?",
            skill,
            thresholds.recent_uses,
        )
        oldest = time.time() - CORRECTION_DAYS * DAY
        self.times: dict[int, float] = {use: at for use, at in recent if at > oldest}
        self._imported_uses, self.imported = 0, {}
        if len(recent) < thresholds.recent_uses:
            for uses, counts in store.rows(
                "SELECT uses, patterns FROM imported WHERE skill = ?", skill
            ):
                self._imported_uses, self.imported = uses, json.loads(counts)

    def weigh(
        self, name: str, title: str, instruction: str, seen: Sightings, covers: list[str]
    ) -> Pattern | None:
        """The pattern that these sightings make, or None if none of them counts.

        Once a suggestion is applied, only later uses can ask for it again.
        """
        limits = self._thresholds
        since = max(self._answers.applied.get(each, 0) for each in (name, *covers))
        samples = [sample for use, sample in seen.items() if self.times[use] > since]
        count, uses = len(samples), sum(at > since for at in self.times.values())
        if not since:
            count, uses = count + self.imported.get(name, 0), uses + self._imported_uses
        if not count:
            return None
        frequency = round(count / uses, 9)
        confidence = round(frequency * min(uses / limits.full_confidence_uses, 1), 9)
        due = uses >= limits.min_uses and frequency >= limits.min_frequency
        rejected = name in self._answers.rejected
        status = "rejected" if rejected else "suggested" if due else "watching"
        figures = (count, uses, frequency, confidence, confidence >= limits.high_confidence)
        return Pattern(name, title, instruction, *figures, status, covers, samples[:_MOST_SAMPLES])


def find_patterns(
    store: Store, skill: str, named: list[NamedPattern], thresholds: Thresholds, answers: Answers
) -> list[Pattern]:
    """The patterns in a skill's recent uses, the most frequent first.

    A pattern counts once in a use, however often it occurs there.
    """
    evidence = _Evidence(store, skill, thresholds, answers)
    first_use = min(evidence.times, default=None)
    by_name, by_part = _sightings(store, skill, first_use, named, answers)
    instructions = {name: instruction_from(name) for name in evidence.imported}
    instructions |= {pattern.name: pattern.instruction for pattern in named}
    found = [
        evidence.weigh(name, name.replace("_", " "), instruction, by_name[name], [])
        for name, instruction in instructions.items()
        if by_name[name] or name in evidence.imported
    ]
    for parts, seen in _together(by_part, answers)[:_MOST_RECURRING]:
        words = recurring.title_of(parts), recurring.instruction_for(parts)
        found.append(evidence.weigh(parts[0].id, *words, seen, [part.id for part in parts]))
    return sorted(filter(None, found), key=lambda pattern: -pattern.frequency)


def _sightings(
    store: Store, skill: str, first_use: int | None, named: list[NamedPattern], answers: Answers
) -> tuple[dict[str, Sightings], dict[Part, Sightings]]:
    by_name: dict[str, Sightings] = defaultdict(dict)
    by_part: dict[Part, Sightings] = defaultdict(dict)
    causes: dict[Part, set[Part]] = defaultdict(set)
    for use, path, corrections, discarded in store.rows(
        """SELECT use, path, corrections, lost > ? * words
        FROM uses CROSS JOIN outputs ON use = uses.id
        WHERE skill = ? AND uses.id >= ? AND corrections != '[]' ORDER BY uses.id DESC""",
        _LOST_WHEN_DISCARDED,
        skill,
        first_use,
    ):
        changes = [Correction(*map(without_secrets, each)) for each in json.loads(corrections)]
        shown = {pattern.name: pattern.shown_in(path, changes) for pattern in named}
        for index, change in enumerate(changes):
            explained = set()
            for name, found in shown.items():
                if lines := found[index]:
                    by_name[name].setdefault(use, Sample(path, *change, lines))
                    explained.update(lines)
            for part, swaps in recurring.parts_of(change, explained).items():
                if (discarded and part.kind == "drop") or any(
                    swap.id in answers.applied for swap in swaps
                ):
                    continue
                by_part[part].setdefault(use, Sample(path, *change, []))
                causes[part].update(swaps)

    def stands_alone(part: Part) -> bool:
        """A line that only ever comes with a replacement or a pattern is no finding of its own."""
        if any(swap.id in answers.rejected for swap in causes[part]):
            return False  # the same suggestion in other words
        others = [by_part[swap] for swap in causes[part]]
        others += by_name.values() if recurring.is_import(part) else []
        return not any(by_part[part].keys() <= seen.keys() for seen in others)

    recurs = (part for part, seen in by_part.items() if len(seen) >= _FEWEST_TO_RECUR)
    return by_name, {part: by_part[part] for part in recurs if stands_alone(part)}


def _together(
    by_part: dict[Part, Sightings], answers: Answers
) -> list[tuple[list[Part], Sightings]]:
    """Groups the parts that recur in just the same uses, such as the lines of one block."""

    def group_of(part: Part) -> tuple[int, list[int], bool]:
        return -len(by_part[part]), list(by_part[part]), part.id in answers.rejected

    groups = [list(group) for _, group in groupby(sorted(by_part, key=group_of), key=group_of)]
    return [(group, by_part[group[0]]) for group in groups]
