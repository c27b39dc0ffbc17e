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
def progress_in_stages(
    tell: Callable[[str], None],
) -> Iterator[Callable[[str, int, int, str], None]]:
    """Takes a stage, how far it is, and a remark. Off a terminal it tells each quarter of one."""
    if bar := _bar(TextColumn("{task.fields[remark]}", markup=False)):
        with bar:
            task = bar.add_task("", total=None, remark="")
            yield lambda stage, done, total, remark: bar.update(
                task, description=stage, completed=done, total=total, remark=remark
            )
        return
    told: set[tuple[str, int, int]] = set()

    def advance(stage: str, done: int, total: int, remark: str) -> None:
        if (quarter := 4 * done // total) and (stage, total, quarter) not in told:
            told.add((stage, total, quarter))
            tell(f"{stage}: {done} of {count(total, 'run')}; {remark}")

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
