"""What the commands of the working protocols share."""

from pathlib import Path

import click

from gitork.protocols.language import language_of
from gitork.repo.git import NoRepository, Repo
from gitork.tally import Language
from gitork.text import shell_word

EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
NEW_FILE = click.Path(dir_okay=False, path_type=Path)

lang_option = click.option(
    "--lang", type=click.Choice(["en", "ja"]), help="Instead of the language in ork.lang."
)
memory_option = click.option(
    "--memory-dir",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="[default: Claude Code's for this repository, and any inside it]",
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


def language(chosen: Language | None) -> Language:
    return chosen or language_of(repo_if_any())
