"""The line in which a command accounts for its inputs. Every command has it in `ork.lang`."""

from gitork.tally import Tally
from gitork.translation import chosen_language, speaking


def accounting_line(tally: Tally) -> str:
    with speaking(chosen_language()):
        return tally.line()
