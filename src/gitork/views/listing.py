"""Long lists, printed quickly: a rich table takes most of a second for a thousand rows."""

from collections.abc import Iterable, Sequence

import click
from rich.cells import cell_len, set_cell_size

from gitork.text import one_line, printable
from gitork.views.terminal import console


def lines(texts: Iterable[str]) -> None:
    """Never wrapped, so that each can be searched for or pasted."""
    click.echo(printable("".join(f"{text}\n" for text in texts)), nl=False)


def columns(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """On a terminal, the last column is cut to fit."""
    grid = [[one_line(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*grid, strict=True)][:-1]
    room = max(console().width - sum(widths) - 2 * len(widths), 20)

    def line(row: list[str]) -> str:
        last = row[-1] if cell_len(row[-1]) <= room else set_cell_size(row[-1], room - 1) + "…"
        return "  ".join([*map(set_cell_size, row, widths), last]).rstrip()

    lines(map(line, grid))
