"""`tally`."""

import sys
from collections.abc import Callable
from pathlib import Path

import click

from gitork.cli.common import Command, json_option, print_json, tell
from gitork.cli.protocol_options import EXISTING_FILE, lang_option
from gitork.protocols.tally import tally_batch
from gitork.text import some
from gitork.translation import term, tr
from gitork.views.tally import show_tally


def _list_option(outcome: str, meaning: str) -> Callable[[Command], Command]:
    text = f"The inputs that {meaning}. Repeatable."
    return click.option(f"--{outcome}", type=EXISTING_FILE, multiple=True, help=text)


@click.command("tally")
@click.argument("inputs", type=EXISTING_FILE)
@_list_option("succeeded", "succeeded")
@_list_option("failed", "failed")
@_list_option("excluded", "were left out on purpose")
@lang_option
@json_option
def tally_command(inputs: Path, as_json: bool, **outcomes: tuple[Path, ...]) -> None:
    """Account for every line of INPUTS.

    Each file lists one input a line. Exits 1 if an input is in no list or in two, or if a list
    names something that is not an input.
    """
    counted = tally_batch(inputs, outcomes)
    if not counted.tally.total:
        tell(tr("warning: {path} lists no inputs", path=inputs))
    for source, names in counted.repeated.items():
        tell(
            tr(
                "warning: repeated in {source}, and counted once: {names}",
                source=term("tally", source),
                names=some(names),
            )
        )
    if as_json:
        numbers = counted.tally.as_json()
        print_json(
            {"ok": counted.is_complete, **numbers, **vars(counted), "tally": str(counted.tally)}
        )
    else:
        show_tally(counted)
    sys.exit(0 if counted.is_complete else 1)
