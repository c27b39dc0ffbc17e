"""Printing to a terminal or a pipe. Text is never read as markup."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

import click
from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.table import Table
from rich.text import Text

from gitork.text import one_line, printable

Cell = str | Text

_UNWRAPPED = 10_000
_GAP = "  "
_NARROWEST = 20


def console() -> Console:
    made = Console(highlight=False, markup=False, emoji=False)
    if not made.is_terminal:
        made.width = _UNWRAPPED
    return made


def styled(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def say(text: str = "", style: str = "") -> None:
    console().print(styled(text, style))


def barred(text: str) -> str:
    """The text behind a bar, so that no line of it can pass for one of ours."""
    return "\n".join(f"  | {line}" for line in text.rstrip().splitlines())


def command(text: str, lead: str = "") -> None:
    """Prints a command unbroken, so that it can be pasted."""
    console().print(styled(lead) + styled(text, "cyan"), soft_wrap=True)


def table(
    header: Sequence[str], rows: Iterable[Sequence[Cell]], numeric: Sequence[int] = ()
) -> None:
    """Prints rows in columns, with colour and wrapping on a terminal. The header may be empty."""
    out, rows = console(), list(rows)
    if not out.is_terminal:  # rich would take twenty times as long
        lines(_aligned([header, *rows] if any(header) else rows, numeric))
        return
    grid = Table(box=None, pad_edge=False, header_style="dim", show_header=any(header))
    shown = _columns_worth_room(header, rows, out.width)
    # The first column names the row, and a broken name cannot be read or pasted.
    names_fit = all(cell_len(str(row[0])) <= out.width // 2 for row in rows)
    for index in shown:
        grid.add_column(
            header[index],
            justify="right" if index in numeric else "left",
            overflow="fold",
            no_wrap=index == 0 and names_fit,
        )
    for row in rows:
        cells = (row[index] for index in shown)
        grid.add_row(*(cell if isinstance(cell, Text) else styled(cell) for cell in cells))
    with out.capture() as captured:
        out.print(grid)
    out.file.write("".join(f"{line.rstrip()}\n" for line in captured.get().splitlines()))
    out.file.flush()


def fits(header: Sequence[str], rows: Sequence[Sequence[Cell]]) -> bool:
    """Whether `table` can print these without wrapping a cell."""
    room = console().width
    shown = _columns_worth_room(header, rows, room)
    return _width_of([[row[index] for index in shown] for row in (header, *rows)]) <= room


def _width_of(rows: Sequence[Sequence[Cell]]) -> int:
    return max(map(cell_len, _aligned(rows)))


def _columns_worth_room(
    header: Sequence[str], rows: Sequence[Sequence[Cell]], room: int
) -> list[int]:
    """Every column, or if they do not fit, those that hold more than dashes."""
    every = list(range(len(header)))
    if _width_of([header, *rows]) <= room:
        return every
    return [index for index in every if {str(row[index]) for row in rows} != {"-"}]


def columns(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Prints a table with one line for each row. On a terminal, the last column is cut to fit."""
    grid = [[one_line(cell) for cell in row] for row in (header, *rows)]
    taken = sum(width + len(_GAP) for width in _widths(grid)[:-1])
    room = max(console().width - taken, _NARROWEST)
    for row in grid:
        if cell_len(row[-1]) > room:
            row[-1] = set_cell_size(row[-1], room - 1) + "…"
    lines(_aligned(grid))


def _aligned(rows: Sequence[Sequence[Cell]], numeric: Sequence[int] = ()) -> Iterator[str]:
    """The lines of a plain table. A cell of several lines makes its row as tall."""
    grid: list[Sequence[str]] = []
    for row in rows:
        cells = (printable(str(cell)).expandtabs().split("\n") for cell in row)
        grid += zip_longest(*cells, fillvalue="")
    widths = _widths(grid)
    for texts in grid:
        padded = []
        for index, text in enumerate(texts):
            padding = " " * (widths[index] - cell_len(text))
            padded.append(padding + text if index in numeric else text + padding)
        yield _GAP.join(padded).rstrip()


def _widths(grid: Sequence[Sequence[str]]) -> list[int]:
    return [max(map(cell_len, column)) for column in zip(*grid, strict=True)]


def lines(texts: Iterable[str]) -> None:
    """Prints lines without wrapping them, so that each can be searched for or pasted."""
    click.echo(printable("".join(f"{text}\n" for text in texts)), nl=False)
