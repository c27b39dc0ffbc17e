"""What the commands of the working protocols share."""

from pathlib import Path

import click

from gitork.repo.git import NoRepository, Repo
from gitork.text import shell_word
from gitork.translation import Language, speaking

EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
NEW_FILE = click.Path(dir_okay=False, path_type=Path)


def speak(ctx: click.Context, param: click.Parameter, language: Language | None) -> Language | None:
    """The callback of a `--lang`. It holds until any error has been printed."""
    if language:
        ctx.find_root().with_resource(speaking(language))
    return language


lang_option = click.option(
    "--lang",
    type=click.Choice(["en", "ja"]),
    callback=speak,
    is_eager=True,
    expose_value=False,
    help="The language to use.  [default: ork.lang]",
)
memory_option = click.option(
    "--memory-dir",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="The folder of lessons.  [default: Claude Code's memory for this repository, and any "
    "inside it]",
)
set_option = click.option(
    "--set", "assignments", multiple=True, metavar="FIELD=TEXT", help="A field's text. Repeatable."
)


def memory_words(memory_dir: Path | None) -> str:
    """The option again, for a command that is suggested next."""
    return f" --memory-dir {shell_word(str(memory_dir))}" if memory_dir else ""


def repo_if_any() -> Repo | None:
    try:
        return Repo()
    except NoRepository:
        return None
