"""Where a report's LEARNING and DECISIONS should go, so that they outlive the report."""

import re
import textwrap
from typing import NamedTuple

from gitork.protocols.decisions.decision_set import DecisionSet
from gitork.protocols.decisions.record import DecisionRecord
from gitork.protocols.handoffs.papers import Paper, says_nothing
from gitork.protocols.lessons.counting import similar
from gitork.protocols.lessons.lesson import Lesson, LessonStatus
from gitork.protocols.lessons.memory import Scan
from gitork.text import one_line

_ITEM_START = re.compile(r"^(?:[-*+] |・|\d+[.)] )|\n\s*\n|(?<=[。.])\n(?=\S)", re.MULTILINE)
_TITLE_LENGTH = 60


class Learning(NamedTuple):
    """Something that the executor learned, with the lesson that may say it already."""

    text: str
    lesson: Lesson | None


class Choice(NamedTuple):
    """Something that the executor decided, with the record in force that may bear on it."""

    text: str
    record: DecisionRecord | None

    @property
    def title(self) -> str:
        first = re.split(r"。|[.,;:]\s| because ", self.text)[0].strip("-. ") or self.text
        return (textwrap.wrap(first, _TITLE_LENGTH) or [first])[0]


def learnings(report: Paper, memory: Scan) -> list[Learning]:
    def closest(text: str) -> Lesson | None:
        lessons = (lesson for lesson, _ in similar(memory, text))
        return next((each for each in lessons if each.status is not LessonStatus.ARCHIVED), None)

    return [Learning(text, closest(text)) for text in items_of(report, "LEARNING")]


def choices(report: Paper, decisions: DecisionSet) -> list[Choice]:
    return [
        Choice(text, next((answer.record for answer in decisions.search(text)), None))
        for text in items_of(report, "DECISIONS")
    ]


def items_of(report: Paper, field: str) -> list[str]:
    """A field's bullets or paragraphs, without those that say `none`."""
    items = map(one_line, _ITEM_START.split(report.fields.get(field, "")))
    return [item for item in items if not says_nothing(item)]
