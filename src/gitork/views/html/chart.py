"""Where the marks of the chart of versions go. Across, in percent, so that it fits any width."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from heapq import merge
from itertools import pairwise

from gitork.ledger.messages import headline
from gitork.ledger.records import HIGHEST, Recheck, Trend, Verdict
from gitork.skills.timeline import Milestone
from gitork.views.recheck import model_titles

TOP, BOTTOM = 22, 172
MOST_COLUMNS = 40
MOST_RECHECKS = 12
COLOURS = 4  # that the style sheet has for models
_LINE_HEIGHT = 12

_Step = Milestone | list[Recheck]  # a version, or the records of one `recheck` command


@dataclass(frozen=True)
class Mark:
    """One model's score in a recheck."""

    series: int  # the same for each recheck on that model
    score: float
    y: float
    label_y: float
    no_skill_y: float | None
    has_fallen: bool
    words: str

    @property
    def colour(self) -> int:
        return self.series % COLOURS


@dataclass(frozen=True)
class Column:
    """One step of a skill's history in the chart: a version, or a recheck."""

    x: float
    label: str
    event: str  # promoted, rollback, fell, or the kind of any other record
    words: str
    seal: str | None
    score: float | None = None
    success: float | None = None
    marks: Sequence[Mark] = ()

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
    models: list[tuple[int, str]]  # of the rechecks, each with its colour

    @property
    def score_lines(self) -> list[tuple[Column, Column]]:
        """The columns that a line joins. Scores under different seals are not comparable."""
        scored = [column for column in self.columns if column.score is not None]
        return [(a, b) for a, b in pairwise(scored) if a.seal == b.seal]

    @property
    def success_lines(self) -> list[tuple[Column, Column]]:
        return list(pairwise(column for column in self.columns if column.success is not None))

    @property
    def recheck_lines(self) -> list[tuple[tuple[Column, Mark], tuple[Column, Mark]]]:
        marks = [(column, mark) for column in self.columns for mark in column.marks]
        by_model = pairwise(sorted(marks, key=lambda each: each[1].series))
        return [(a, b) for a, b in by_model if (a[1].series, a[0].seal) == (b[1].series, b[0].seal)]

    @property
    def has_figures(self) -> bool:
        has_scores = any((each.score, each.success) != (None, None) for each in self.columns)
        return has_scores or bool(self.models)

    @property
    def grid(self) -> list[tuple[float, float]]:
        return [(share, height_of(share)) for share in (0, 0.5, 1)]


def height_of(share: float) -> float:
    return round(BOTTOM - share * (BOTTOM - TOP), 1)


def chart(
    milestones: Sequence[Milestone],
    success: Mapping[str, float | None],
    rechecks: Sequence[Recheck],
) -> Chart:
    by_command: dict[str, list[Recheck]] = {}
    for recheck in rechecks:
        by_command.setdefault(recheck.started_at, []).append(recheck)
    # Rechecks on a schedule would soon push every version off the chart.
    commands = list(by_command.values())[-MOST_RECHECKS:]
    in_order: Iterable[_Step] = merge(milestones, commands, key=_time_of)
    steps = list(in_order)[-MOST_COLUMNS:]
    drawn = [recheck for step in steps if isinstance(step, list) for recheck in step]
    runners = {recheck.runner.model_key: recheck.runner for recheck in drawn}
    series = {key: number for number, key in enumerate(runners)}
    columns = []
    for position, step in enumerate(steps):
        x = round(100 * (position + 0.5) / len(steps), 2)
        if isinstance(step, list):
            columns.append(_recheck_column(x, step, series))
        else:
            columns.append(_version_column(x, step, success))
    titles = enumerate(model_titles(list(runners.values())))
    models = [(number % COLOURS, title) for number, title in titles]
    return Chart(columns, len(milestones) + len(by_command) - len(steps), models)


def _time_of(step: _Step) -> str:
    return (step[0] if isinstance(step, list) else step.step.record).created_at


def _version_column(x: float, milestone: Milestone, success: Mapping[str, float | None]) -> Column:
    record, label = milestone.step.record, milestone.step.label
    return Column(
        x=x,
        label=f"v{label}",
        event="promoted" if isinstance(record, Verdict) else record.kind,
        words=headline(record),
        seal=record.seal,
        score=milestone.score,
        success=success.get(label),
    )


def _recheck_column(
    x: float, rechecks: list[Recheck], series: Mapping[tuple[str, ...], int]
) -> Column:
    marks, label_y = [], -math.inf
    for recheck in sorted(rechecks, key=lambda each: -each.score):
        y, without = height_of(recheck.score / HIGHEST), recheck.no_skill_score
        label_y = max(y - 4, label_y + _LINE_HEIGHT)  # so that close scores can both be read
        marks.append(
            Mark(
                series=series[recheck.runner.model_key],
                score=recheck.score,
                y=y,
                label_y=label_y,
                no_skill_y=None if without is None else height_of(without / HIGHEST),
                has_fallen=recheck.trend is Trend.FELL,
                words=headline(recheck),
            )
        )
    return Column(
        x=x,
        label=f"{datetime.fromisoformat(rechecks[0].created_at):%b %d}",
        event="fell" if any(mark.has_fallen for mark in marks) else "recheck",
        words="; ".join(mark.words for mark in marks),
        seal=rechecks[0].seal,
        marks=marks,
    )
