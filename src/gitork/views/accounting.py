"""The language in which a command accounts for its inputs. Records and commits stay English."""

from gitork.errors import OrkError
from gitork.protocols.language import language_of
from gitork.repo.git import Repo
from gitork.tally import Language, Tally


def chosen_language() -> Language:
    try:
        return language_of(Repo())
    except OrkError:
        return "en"  # the work is done by now, so a mistyped setting must not fail it


def accounting_line(tally: Tally) -> str:
    return tally.line(chosen_language())
