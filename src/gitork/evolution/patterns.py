"""Finding what people keep changing in a skill's recent output."""

import json
import time
from dataclasses import dataclass, field, replace

from gitork.evolution import recurring
from gitork.evolution.answers import Answers
from gitork.evolution.named_patterns import NamedPattern, instruction_from
from gitork.evolution.seen import Seen, Sightings
from gitork.evolution.settings import Thresholds
from gitork.evolution.shapes import Sample
from gitork.usage.corrections import Correction
from gitork.usage.outputs import CORRECTION_DAYS
from gitork.usage.store import DAY, Store

_MOST_SAMPLES = 3
_MOST_RECURRING = 20
_LOST_WHEN_DISCARDED = 0.8  # throwing an output away says nothing against any one line of it


@dataclass(frozen=True)
class Pattern:
    """A correction that recurs, how often it does, and whether that makes it a suggestion.

    It has the shapes of corrections and none of their values, so all of it may be passed on.
    """

    id: str
    title: str
    instruction: str
    count: int  # of the uses that show it
    uses: int
    frequency: float
    confidence: float
    high: bool
    status: str  # "suggested", "rejected", "watching", or "withheld" if it cannot be quoted
    covers: list[str] = field(default_factory=list)  # the ids of all its parts
    samples: list[Sample] = field(default_factory=list)

    def as_json(self) -> dict[str, object]:
        samples = [{"path": s.path, "removed": s.removed, "added": s.added} for s in self.samples]
        names = ("id", "title", "count", "uses", "frequency", "confidence", "high", "status")
        return {name: getattr(self, name) for name in names} | {"samples": samples}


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
        self, name: str, title: str, instruction: str, seen: Sightings, aliases: list[str]
    ) -> Pattern | None:
        """The pattern that these sightings make, or None if none of them counts.

        An answer to one of its `aliases` counts as an answer to it. Once a suggestion is applied,
        only later uses can ask for it again.
        """
        limits = self._thresholds
        since = max(self._answers.applied.get(each, 0) for each in (name, *aliases))
        counted = [found[0] for use, found in seen.items() if self.times[use] > since]
        count, uses = len(counted), sum(at > since for at in self.times.values())
        if not since:
            count, uses = count + self.imported.get(name, 0), uses + self._imported_uses
        if not count:
            return None
        frequency = round(count / uses, 9)
        confidence = round(frequency * min(uses / limits.full_confidence_uses, 1), 9)
        due = uses >= limits.min_uses and frequency >= limits.min_frequency
        rejected = any(each in self._answers.rejected for each in (name, *aliases))
        status = "rejected" if rejected else "suggested" if due else "watching"
        figures = (count, uses, frequency, confidence, confidence >= limits.high_confidence)
        samples = [sighting.sample() for sighting in counted[:_MOST_SAMPLES]]
        return Pattern(name, title, instruction, *figures, status, samples=samples)


def find_patterns(
    store: Store, skill: str, named: list[NamedPattern], thresholds: Thresholds, answers: Answers
) -> list[Pattern]:
    """The patterns in a skill's recent uses, the most frequent first.

    A pattern counts once in a use, however often it occurs there.
    """
    evidence = _Evidence(store, skill, thresholds, answers)
    first_use = min(evidence.times, default=None)
    seen = Seen(named, answers)
    for use, path, corrections, discarded in _outputs(store, skill, first_use):
        seen.add(use, path, [Correction(*each) for each in json.loads(corrections)], discarded)
    instructions = {name: instruction_from(name) for name in evidence.imported}
    instructions |= {pattern.name: pattern.instruction for pattern in named}
    found = [
        evidence.weigh(name, name.replace("_", " "), instruction, seen.by_name[name], [])
        for name, instruction in instructions.items()
        if seen.by_name[name] or name in evidence.imported
    ]
    found += _recurring_patterns(seen, evidence)[:_MOST_RECURRING]
    return sorted(filter(None, found), key=lambda pattern: -pattern.frequency)


def _outputs(store: Store, skill: str, first_use: int | None) -> list[tuple[int, str, str, bool]]:
    """The corrected outputs, newest first, each with whether it was thrown away."""
    return store.rows(
        """SELECT use, path, corrections, lost > ? * words
        FROM uses CROSS JOIN outputs ON use = uses.id
        WHERE skill = ? AND uses.id >= ? AND corrections != '[]' ORDER BY uses.id DESC""",
        _LOST_WHEN_DISCARDED,
        skill,
        first_use,
    )


def _recurring_patterns(seen: Seen, evidence: _Evidence) -> list[Pattern]:
    patterns: dict[str, Pattern] = {}
    withheld = 0
    for parts in seen.recurring_groups():
        sightings = seen.by_part[parts[0]]
        aliases = [alias for part in parts for alias in seen.ids_of(part)]
        if quoted := list(dict.fromkeys(filter(None, map(seen.quoted, parts)))):
            words = recurring.title_of(quoted), recurring.instruction_for(quoted)
            if pattern := evidence.weigh(quoted[0].id, *words, sightings, aliases):
                # Lines that differ only in their values have one id. The most frequent has it.
                patterns.setdefault(pattern.id, replace(pattern, covers=[p.id for p in quoted]))
        else:
            name, title = f"withheld-{withheld + 1}", recurring.title_without_text(parts)
            pattern = evidence.weigh(name, title, "", sightings, aliases)
            if pattern and pattern.status != "watching":
                withheld += 1
                status = "withheld" if pattern.status == "suggested" else pattern.status
                patterns[name] = replace(pattern, status=status)
    return list(patterns.values())
