"""Filling the templates. Every value is escaped, and none is ever marked safe."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from gitork.bakeoff.transcripts import with_holdout_text
from gitork.gate.compare import Compared
from gitork.ledger.read import Ledger
from gitork.ledger.records import Record, Verdict
from gitork.skills.diff import patch_of
from gitork.text import count, printable
from gitork.views.html.patches import patch_lines
from gitork.views.records import dimension_cells
from gitork.views.sheet import Sheet, case_cells, comparison_sheet, record_sheet, requirement_cells


def comparison_page(compared: Compared) -> str:
    return sheet_page(comparison_sheet(compared))


def sheet_page(sheet: Sheet) -> str:
    return render("result", sheet=sheet, patch=sheet.patch, holdout=None)


def comparisons_page(sheets: Iterable[Sheet], tally: str) -> Iterator[str]:
    """In pieces, since it holds every output of every skill. It reads `sheets` twice."""
    template = _environment().get_template("results.html")
    return map(printable, template.generate(sheets=sheets, tally=tally))


def record_page(ledger: Ledger, record: Record, *, holdout_text: bool) -> str:
    sheet = record_sheet(record)
    if holdout_text and isinstance(record, Verdict):
        sheet = replace(sheet, cases=with_holdout_text(ledger.repo, record, sheet.cases))
    patch = patch_of(ledger, record, holdout_text=holdout_text)
    holdout = "shown" if holdout_text else "hidden"
    if not isinstance(record, Verdict):
        holdout = "never"  # a recheck has cases too, but only their scores
    return render("result", sheet=sheet, patch=patch, holdout=holdout)


def render(template: str, **values: object) -> str:
    return printable(_environment().get_template(f"{template}.html").render(values)) + "\n"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    helpers = (case_cells, count, dimension_cells, patch_lines, requirement_cells)
    environment.globals.update({helper.__name__: helper for helper in helpers})
    return environment
