"""Usage figures as the cells of a table."""

from gitork.usage.health import Figures
from gitork.views.terminal import say, table

FIGURE_TITLES = ("uses", "success", "unknown", "edits")


def figure_cells(figures: Figures) -> tuple[str, str, str, str]:
    if not figures.uses:
        return "0", "-", "-", "-"
    rate, edits = figures.success_rate, figures.average_edits
    return (
        str(figures.uses),
        "unknown" if rate is None else f"{rate:.0%}",
        str(figures.unknown),
        "-" if edits is None else f"{edits:.1f}",
    )


def show_version_figures(figures: dict[str, Figures]) -> None:
    if any(each.uses for each in figures.values()):
        say()
        rows = [(f"  v{label}", *figure_cells(each)) for label, each in figures.items()]
        table(["  version", *FIGURE_TITLES], rows, numeric=range(1, 5))
