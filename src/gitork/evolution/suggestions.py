"""Suggestions: edits to a skill that wait for a person's answer, whatever prompted them."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path

from gitork.evolution.answers import Answers
from gitork.evolution.patterns import Pattern
from gitork.evolution.shapes import Sample
from gitork.protocols.lessons.lesson import Lesson
from gitork.text import count, one_line


@dataclass(frozen=True)
class Suggestion:
    """A proposed edit to a skill, with the pattern or the lesson that prompted it."""

    id: str  # goes in the ledger, so it is the same in every clone and quotes nothing
    title: str
    instruction: str  # what the skill should say, fit to be added as it is
    evidence: str
    pattern: Pattern | None = None
    samples: list[Sample] = field(default_factory=list)
    covers: list[str] = field(default_factory=list)  # other ids that a rejection settles
    beaten: bool = False  # a draft of it has lost a bake-off
    lesson: Path | None = None  # the memory file that it comes from

    def as_json(self) -> dict[str, object]:
        names = ("id", "title", "instruction", "evidence", "beaten")
        figures = self.pattern.as_json() if self.pattern else {}
        return figures | {name: getattr(self, name) for name in names}


def pending(patterns: list[Pattern], lessons: list[Lesson], answers: Answers) -> list[Suggestion]:
    learned = (_from_lesson(lesson, answers) for lesson in lessons)
    return [
        *(each for each in learned if each.id not in answers.rejected),
        *(_from_pattern(each, answers) for each in patterns if each.status == "suggested"),
    ]


def _from_lesson(lesson: Lesson, answers: Answers) -> Suggestion:
    name = f"lesson_{hashlib.sha256(lesson.path.name.encode(errors='replace')).hexdigest()[:8]}"
    text = lesson.description or lesson.body.partition("\n\n")[0] or lesson.name
    # Claude Code runs !`command` when it loads a skill.
    instruction = one_line(text).replace("!`", "! `")
    kind = "critical lesson" if lesson.critical else "lesson"
    evidence = f"{count(lesson.count, 'time')} as a {kind}"
    beaten = name in answers.beaten
    return Suggestion(
        name, one_line(lesson.name), instruction, evidence, beaten=beaten, lesson=lesson.path
    )


def _from_pattern(pattern: Pattern, answers: Answers) -> Suggestion:
    evidence = (
        f"in {pattern.count} of {pattern.uses} uses ({pattern.frequency:.0%}), "
        f"confidence {pattern.confidence:.2f}"
    )
    if pattern.high:
        evidence += " (high)"
    return Suggestion(
        pattern.id,
        pattern.title,
        pattern.instruction,
        evidence,
        pattern=pattern,
        samples=pattern.samples,
        covers=pattern.covers,
        beaten=pattern.id in answers.beaten,
    )
