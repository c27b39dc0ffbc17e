"""One lesson: a memory file of type feedback, whose frontmatter is the only store."""

import unicodedata
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TypeVar

from gitork.errors import FileError
from gitork.protocols.lessons.destinations import DestinationKind, kind_of
from gitork.reading.frontmatter_values import Frontmatter, Keys
from gitork.translation import tr

DUE_AT = 3
_TRUTH = dict.fromkeys(["true", "yes", "on", "1"], True)
_TRUTH |= dict.fromkeys(["false", "no", "off", "0", ""], False)

Choice = TypeVar("Choice", bound=StrEnum)


class LessonStatus(StrEnum):
    """Where a lesson stands. PROMOTE means that it is due."""

    ACTIVE = "ACTIVE"
    PROMOTE = "PROMOTE"
    PROMOTED = "PROMOTED"
    ARCHIVED = "ARCHIVED"


class LessonStage(StrEnum):
    """The steps that turn a lesson into a mechanism, in order."""

    DESIGN = "DESIGN"
    IMPLEMENT = "IMPLEMENT"
    TEST = "TEST"
    REVIEW = "REVIEW"
    ACTIVATE = "ACTIVATE"


@dataclass(frozen=True)
class Lesson:
    """Something that an agent was told to do differently, and how often it had to be told."""

    path: Path
    name: str
    description: str
    body: str
    count: int
    status: LessonStatus
    critical: bool
    promoted_to: str
    promoted_at: str
    promoted_kind: DestinationKind | None
    promoted_count: int | None  # the count when it was promoted
    # The latest promotion, finished or not: where it leads, and the last stage that it passed.
    target: str
    target_kind: DestinationKind | None
    stage: LessonStage | None

    @property
    def is_open(self) -> bool:
        return self.status in (LessonStatus.ACTIVE, LessonStatus.PROMOTE)

    @property
    def is_due(self) -> bool:
        wanted = self.critical or self.count >= DUE_AT or self.status is LessonStatus.PROMOTE
        return (wanted and self.is_open) or self.recurrences > 0

    @property
    def recurrences(self) -> int:
        """How often it came back in spite of its promotion."""
        if self.status is not LessonStatus.PROMOTED or self.promoted_count is None:
            return 0
        return max(self.count - self.promoted_count, 0)

    @property
    def stages_left(self) -> list[LessonStage]:
        stages = list(LessonStage)
        if self.stage is None or self.stage is LessonStage.ACTIVATE:
            return stages
        return stages[stages.index(self.stage) + 1 :]

    @property
    def is_under_way(self) -> bool:
        return LessonStage.DESIGN not in self.stages_left and (self.is_open or self.recurrences > 0)


def place_of(matter: Frontmatter, key: str) -> Keys:
    """Where a value is, or else where it belongs. Both layouts occur within one folder."""
    nested, flat = ("metadata", key), (key,)
    if matter.value(*nested) or (matter.is_mapping("metadata") and flat not in matter):
        return nested
    return flat


def read_lesson(matter: Frontmatter, path: Path) -> Lesson | None:
    """The lesson in a file of the memory folder, or None for a file of another type."""

    def text(key: str) -> str:
        return matter.value(*place_of(matter, key)).strip()

    def invalid(key: str, problem: str) -> FileError:
        return FileError(str(path), matter.line(*place_of(matter, key)), problem)

    def number(key: str) -> int | None:
        if text(key) and not (text(key).isdecimal() and len(text(key)) < 10):
            raise invalid(key, tr("{key} is {value}, not a whole number", key=key, value=text(key)))
        return int(text(key)) if text(key) else None

    def choice(key: str, options: type[Choice]) -> Choice | None:
        if not (given := text(key).lower()):
            return None
        if found := next((option for option in options if option.lower() == given), None):
            return found
        raise invalid(
            key,
            tr(
                "{key} is {value}, not one of {choices}",
                key=key,
                value=text(key),
                choices=", ".join(options),
            ),
        )

    if ":" in unicodedata.normalize("NFKC", matter.value("metadata")):
        problem = tr("metadata is one text, not `key: value` lines")
        fix = tr("write an ASCII colon and a space after each key")
        raise FileError(str(path), matter.line("metadata"), problem, fix)
    if unicodedata.normalize("NFKC", text("type")).lower() != "feedback":
        return None
    if (critical := _TRUTH.get(text("critical").lower())) is None:
        raise invalid(
            "critical", tr("critical is {value}, not true or false", value=text("critical"))
        )
    count, promoted_to = number("count"), text("promoted_to")
    return Lesson(
        path=path,
        name=matter.value("name").strip() or path.stem,
        description=matter.value("description").strip(),
        body=matter.body.strip(),
        count=1 if count is None else count,
        status=choice("status", LessonStatus) or LessonStatus.ACTIVE,
        critical=critical,
        promoted_to=promoted_to,
        promoted_at=text("promoted_at"),
        promoted_kind=choice("promoted_kind", DestinationKind) or kind_of(promoted_to),
        promoted_count=number("promoted_count"),
        target=text("promotion_target"),
        target_kind=choice("promotion_kind", DestinationKind),
        stage=choice("promotion_stage", LessonStage),
    )
