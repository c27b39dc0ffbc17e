"""The page of every skill, and of the decisions."""

from gitork.evolution.portraits import Portrait
from gitork.protocols.decisions.decision_set import DecisionSet
from gitork.views.figures import FIGURE_TITLES, figure_cells
from gitork.views.html.chart import Chart, chart
from gitork.views.html.graph import families
from gitork.views.html.pages import render
from gitork.views.recheck import FIGURES, matrix_of
from gitork.views.sheet import record_sheet


def report_page(name: str, portraits: list[Portrait], decisions: DecisionSet) -> str:
    return render(
        "report",
        name=name,
        portraits=portraits,
        families=families(decisions),
        unreadable=decisions.unreadable,
        figure_titles=FIGURE_TITLES,
        figure_cells=figure_cells,
        matrix=matrix_of([each for portrait in portraits for each in portrait.latest_rechecks]),
        recheck_figures=FIGURES,
        chart_of=_chart_of,
        record_sheet=record_sheet,
    )


def _chart_of(portrait: Portrait) -> Chart:
    rates = {label: figures.success_rate for label, figures in portrait.figures.items()}
    return chart(portrait.milestones, rates, portrait.rechecks)
