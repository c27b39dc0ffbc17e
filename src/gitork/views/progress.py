"""Progress bars. They are drawn on stderr, and only on a terminal."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, TextColumn, TimeElapsedColumn
from rich.progress import Progress as ProgressBar

from gitork.bakeoff.budget import Budget
from gitork.bakeoff.run import Progress
from gitork.text import count


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[Progress], None]]:
    if not (bar := _bar()):
        yield lambda _: None
        return
    with bar:
        task = bar.add_task(title, total=None)

        def advance(progress: Progress) -> None:
            label = f"{title}, {count(progress.runs, 'run')} a case" if progress.runs else title
            bar.update(task, description=label, completed=progress.done, total=progress.total)

        yield advance


@contextmanager
def progress_of_skills(
    total: int, budget: Budget
) -> Iterator[Callable[[], AbstractContextManager[None]]]:
    """Gives a context to enter as each skill ends. Inside it the bar makes way for the result."""
    if not (bar := _bar(TextColumn("{task.fields[budget].calls_made:,} calls"))):
        yield nullcontext
        return
    with bar:
        task = bar.add_task("Skills", total=total, budget=budget)

        @contextmanager
        def one_more_ended() -> Iterator[None]:
            bar.advance(task)
            bar.stop()
            yield
            bar.start()

        yield one_more_ended


def _bar(*more_columns: TextColumn) -> ProgressBar | None:
    errors = Console(stderr=True)
    if not errors.is_terminal:
        return None
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn())
    return ProgressBar(*columns, *more_columns, TimeElapsedColumn(), console=errors, transient=True)
