"""`--html`, `--markdown` and `--junit`."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gitork.cli.common import Command, print_json, tell
from gitork.views.terminal import say

if TYPE_CHECKING:
    from gitork.gate.compare import Compared
    from gitork.ledger.records import Record
    from gitork.views.sheet import Sheet

STDOUT = Path("-")


def _output(*suffixes: str) -> Callable[[click.Context, click.Parameter, Path | None], Path | None]:
    """A callback that checks an output's path before any call is paid for.

    It asks for a suffix, so that a skill's name, typed here by mistake, is refused.
    """

    def checked(ctx: click.Context, param: click.Parameter, path: Path | None) -> Path | None:
        if path and path != STDOUT:
            if path.suffix.lower() not in suffixes:
                raise click.BadParameter(f"{path} should end in {suffixes[0]}")
            if not path.parent.is_dir():
                raise click.BadParameter(f"there is no folder {path.parent}")
        return path

    return checked


_FILE = click.Path(dir_okay=False, writable=True, allow_dash=True, path_type=Path)
html_option = click.option(
    "--html",
    type=_FILE,
    metavar="FILE",
    callback=_output(".html", ".htm"),
    help="Also write a self-contained HTML page.",
)
markdown_option = click.option(
    "--markdown", is_flag=True, help="Print Markdown, for a pull request comment."
)


def ci_options(command: Command) -> Command:
    junit_option = click.option(
        "--junit",
        type=_FILE,
        is_flag=False,
        flag_value=str(STDOUT),
        metavar="[FILE]",
        callback=_output(".xml"),
        help="Write JUnit XML to FILE, or print it.",
    )
    return markdown_option(junit_option(command))


@dataclass(frozen=True)
class Outputs:
    """The formats in which the user asked for a result, and where each one goes."""

    as_json: bool = False
    markdown: bool = False
    junit: Path | None = None
    html: Path | None = None

    def __post_init__(self) -> None:
        if len(printed := self._printed) > 1:
            raise click.UsageError(f"{printed[0]} and {printed[1]} would both print; choose one")

    @property
    def take_stdout(self) -> bool:
        return bool(self._printed)

    @property
    def _printed(self) -> list[str]:
        flags = {"--json": self.as_json, "--markdown": self.markdown}
        flags |= {"--junit": self.junit == STDOUT, "--html": self.html == STDOUT}
        return [flag for flag, given in flags.items() if given]

    def show_plan(self, plan: Any, description: str) -> None:
        """Ends a dry run of one skill. A plan is a dataclass."""
        if self.as_json:
            print_json(asdict(plan))
        else:
            (tell if self.take_stdout else say)(description)
        self.write_for_ci([])

    def write_for_ci(self, results: Iterable["Record | Compared | Sheet"]) -> None:
        """`results` is read once for each format."""
        if not (self.junit or self.markdown):
            return
        from gitork.views.comment import comment
        from gitork.views.junit import junit
        from gitork.views.sheet import sheet_of

        if self.junit:
            write(self.junit, junit(map(sheet_of, results)))
        if self.markdown:
            write(STDOUT, "\n".join(comment(sheet_of(result)) for result in results))


def write(path: Path, text: str | Iterable[str]) -> None:
    """Writes a text or its pieces to a file or to stdout, in UTF-8 whatever the locale."""
    with click.open_file(path, "wb") as file:
        for piece in [text] if isinstance(text, str) else text:
            file.write(piece.encode())
    if path != STDOUT:
        tell(f"Wrote {path}.")
