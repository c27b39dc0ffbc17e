"""The language in which a command accounts for its inputs. Records and commits stay English."""

import click

from gitork.tally import Language, Tally


def chosen_language() -> Language:
    """Asks the running command, which keeps a function for that as its context's object."""
    context = click.get_current_context(silent=True)
    language: Language = context.obj() if context else "en"
    return language


def accounting_line(tally: Tally) -> str:
    return tally.line(chosen_language())
