"""Printing to a terminal or a pipe. Text is never read as markup."""

from collections.abc import Iterable, Sequence
from itertools import starmap

from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from gitork.text import printable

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
