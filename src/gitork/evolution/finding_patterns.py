"""Finding what people keep changing in a skill's recent output."""

import json
import time
from dataclasses import replace

from gitork.evolution import recurring
from gitork.evolution.answers import Answers
from gitork.evolution.complaints import complaints_in, id_of, instruction_about
from gitork.evolution.named_patterns import NamedPattern, instruction_from
from gitork.evolution.patterns import Pattern
from gitork.evolution.seen import Seen, Sightings
from gitork.evolution.settings import Thresholds
from gitork.usage.corrections import Correction
from gitork.usage.outputs import CORRECTION_DAYS
from gitork.usage.shares import Share
from gitork.usage.store import DAY, Store

_MOST_SAMPLES = 3
_FEWEST_COMPLAINTS = 2
_MOST_RECURRING = 20
_LOST_WHEN_DISCARDED = 0.8  # throwing an output away says nothing against any one line of it


class _Evidence:
    """A skill's recent uses, and the totals that were imported from before them."""

    def __init__(
        self, store: Store, share: Share, thresholds: Thresholds, answers: Answers
    ) -> None:
        self._thresholds, self._answers = thresholds, answers
        recent = store.rows(
            f"""SELECT id, at, feedback, note FROM uses
            WHERE skill = ? AND content IN ({share.content_ids}) ORDER BY id DESC LIMIT ?""",
            share.skill.name,
            thresholds.recent_uses,
        )
        oldest = time.time() - CORRECTION_DAYS * DAY
        self.times: dict[int, float] = {use: at for use, at, _, _ in recent if at > oldest}
        self.complaints: dict[int, str] = {
            use: note for use, at, ok, note in recent if at > oldest and note and not ok
        }
        self._imported_uses, self.imported = 0, {}
        if share.owns_name and len(recent) < thresholds.recent_uses:
            for uses, counts in store.rows(
                "SELECT uses, patterns FROM imported WHERE skill = ?", share.skill.name
            ):
                self._imported_uses, self.imported = uses, json.loads(counts)

    def weigh(
        self,
        name: str,
        title: str,
        instruction: str,
        seen: Sightings,
        aliases: list[str],
        *,
        at_any_frequency: bool = False,
    ) -> Pattern | None:
        """The pattern that these sightings make, or None if none of them counts.

        An answer to one of its `aliases` counts as an answer to it.
        """
        limits, ids = self._thresholds, {name, *aliases}
        answered = ids & self._answers.switches.keys()
        telling = {use for use, at in self.times.items() if self._answers.is_evidence(at, answered)}
        counted = [found for use, found in seen.items() if use in telling]
        count, uses = len(counted), len(telling)
        if ids.isdisjoint(self._answers.applied):
            count, uses = count + self.imported.get(name, 0), uses + self._imported_uses
        if not count:
            return None
        frequency = round(count / uses, 9)
        confidence = round(frequency * min(uses / limits.full_confidence_uses, 1), 9)
        due = uses >= limits.min_uses and frequency >= limits.min_frequency
        if at_any_frequency:
            due = count >= limits.min_uses
        rejected = not ids.isdisjoint(self._answers.rejected)
        status = "rejected" if rejected else "suggested" if due else "watching"
        figures = (count, uses, frequency, confidence, confidence >= limits.high_confidence)
        samples = [found[0].sample() for found in counted[:_MOST_SAMPLES] if found]
        return Pattern(name, title, instruction, *figures, status, samples=samples)


def find_patterns(
    store: Store, share: Share, named: list[NamedPattern], thresholds: Thresholds, answers: Answers
) -> list[Pattern]:
    """The patterns in a skill's recent uses, the most frequent first.

    A pattern counts once in a use, however often it occurs there.
    """
    evidence = _Evidence(store, share, thresholds, answers)
    first_use = min(evidence.times, default=None)
    seen = Seen(named, answers)
    for use, path, corrections, discarded in _outputs(store, share.skill.name, first_use):
        if use in evidence.times:
            seen.add(use, path, [Correction(*each) for each in json.loads(corrections)], discarded)
    instructions = {name: instruction_from(name) for name in evidence.imported}
    instructions |= {pattern.name: pattern.instruction for pattern in named}
    found = [
        evidence.weigh(name, name.replace("_", " "), instruction, seen.by_name[name], [])
        for name, instruction in instructions.items()
        if seen.by_name[name] or name in evidence.imported
    ]
    found += _recurring_patterns(seen, evidence)[:_MOST_RECURRING]
    found += _complaint_patterns(evidence)[:_MOST_RECURRING]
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
                terms = [term for part in parts for term in seen.terms_of(part)]
                pattern = replace(pattern, covers=[part.id for part in quoted], terms=terms)
                # Lines that differ only in their values have one id. The most frequent has it.
                patterns.setdefault(pattern.id, pattern)
        else:
            name, title = f"withheld-{withheld + 1}", recurring.title_without_text(parts)
            pattern = evidence.weigh(name, title, "", sightings, aliases)
            if pattern and pattern.status != "watching":
                withheld += 1
                status = "withheld" if pattern.status == "suggested" else pattern.status
                patterns[name] = replace(pattern, status=status)
    return list(patterns.values())


def _complaint_patterns(evidence: _Evidence) -> list[Pattern]:
    """Few uses get feedback at all, so a complaint needs a count and no frequency."""
    patterns: list[Pattern] = []
    for number, complaint in enumerate(complaints_in(evidence.complaints), 1):
        if len(complaint.notes) < _FEWEST_COMPLAINTS:
            break
        wordings = complaint.quotable
        name = id_of(wordings[0]) if wordings else f"withheld-feedback-{number}"
        instruction = instruction_about(wordings[0]) if wordings else ""
        title = f'the feedback says "{wordings[0]}"' if wordings else "the same feedback is given"
        seen: Sightings = {use: [] for use in complaint.notes}
        pattern = evidence.weigh(
            name, title, instruction, seen, complaint.ids, at_any_frequency=True
        )
        if pattern and wordings:
            patterns.append(replace(pattern, covers=list(dict.fromkeys(map(id_of, wordings)))))
        elif pattern and pattern.status == "suggested":
            patterns.append(replace(pattern, status="withheld"))
    return patterns
