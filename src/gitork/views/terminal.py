"""Printing to a terminal or a pipe. Text is never read as markup."""

from collections.abc import Iterable, Sequence
from itertools import starmap

import click
from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.table import Table
from rich.text import Text

from gitork.text import one_line, printable

Cell = str | Text

_UNWRAPPED = 10_000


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
    """Behind a bar, so that no line of it can pass for one of ours."""
    return "\n".join(f"  | {line}" for line in text.rstrip().splitlines())


def command(text: str, lead: str = "") -> None:
    """Never broken over lines, so that it can be pasted."""
    console().print(styled(lead) + styled(text, "cyan"), soft_wrap=True)


def table(
    header: Sequence[str], rows: Iterable[Sequence[Cell]], numeric: Sequence[int] = ()
) -> None:
    """An empty header prints none."""
    out, rows = console(), list(rows)
    if not out.is_terminal and (lines := _aligned([header] * any(header) + rows, numeric)):
        out.file.write(lines)
        out.file.flush()
        return
    grid = Table(box=None, pad_edge=False, header_style="dim", show_header=any(header))
    for index, title in enumerate(header):
        grid.add_column(title, justify="right" if index in numeric else "left", overflow="fold")
    for row in rows:
        grid.add_row(*(cell if isinstance(cell, Text) else styled(cell) for cell in row))
    with out.capture() as captured:
        out.print(grid)
    out.file.write("".join(f"{line.rstrip()}\n" for line in captured.get().splitlines()))
    out.file.flush()


def _aligned(rows: Sequence[Sequence[Cell]], numeric: Sequence[int]) -> str | None:
    """Without colour or wrapping, in a twentieth of rich's time. None for cells of many lines."""
    texts = [[printable(str(cell)) for cell in row] for row in rows]
    if any("\n" in text or "\t" in text for row in texts for text in row):
        return None
    widths = [max(map(cell_len, column)) for column in zip(*texts, strict=True)]

    def padded(index: int, text: str) -> str:
        padding = " " * (widths[index] - cell_len(text))
        return padding + text if index in numeric else text + padding

    return "".join("  ".join(starmap(padded, enumerate(row))).rstrip() + "\n" for row in texts)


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
