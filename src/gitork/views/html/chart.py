"""Where the marks of the chart of versions go. Across, in percent, so that it fits any width."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from gitork.ledger.messages import headline
from gitork.ledger.records import HIGHEST, Verdict
from gitork.skills.timeline import Milestone

TOP, BOTTOM = 22, 172
MOST_COLUMNS = 40


@dataclass(frozen=True)
class Column:
    """One step of a skill's history in the chart."""

    x: float
    label: str
    event: str  # promoted, rollback, or the kind of any other record
    words: str
    seal: str | None
    score: float | None
    success: float | None

    @property
    def score_y(self) -> float:
        return height_of((self.score or 0) / HIGHEST)

    @property
    def success_y(self) -> float:
        return height_of(self.success or 0)


@dataclass(frozen=True)
class Chart:
    """The latest steps of a skill's history, and how many earlier ones are left out."""

    columns: list[Column]
    left_out: int

    @property
    def score_lines(self) -> list[tuple[Column, Column]]:
        """The columns that a line joins. Scores under different seals are not comparable."""
        scored = [column for column in self.columns if column.score is not None]
        return [(a, b) for a, b in pairwise(scored) if a.seal == b.seal]

    @property
    def success_lines(self) -> list[tuple[Column, Column]]:
        return list(pairwise(column for column in self.columns if column.success is not None))

    @property
    def has_figures(self) -> bool:
        return any((each.score, each.success) != (None, None) for each in self.columns)

    @property
    def grid(self) -> list[tuple[float, float]]:
        return [(share, height_of(share)) for share in (0, 0.5, 1)]


def height_of(share: float) -> float:
    return round(BOTTOM - share * (BOTTOM - TOP), 1)


def chart(milestones: Sequence[Milestone], success: Mapping[str, float | None]) -> Chart:
    shown = milestones[-MOST_COLUMNS:]
    columns = [
        Column(
            x=round(100 * (position + 0.5) / len(shown), 2),
            label=f"v{each.step.label}",
            event="promoted" if isinstance(record, Verdict) else record.kind,
            words=headline(record),
            seal=record.seal,
            score=each.score,
            success=success.get(each.step.label),
        )
        for position, each in enumerate(shown)
        for record in [each.step.record]
    ]
    return Chart(columns, len(milestones) - len(shown))
