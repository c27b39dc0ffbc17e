"""A batch's tally."""

from collections.abc import Iterator

from gitork.protocols.tally import BatchTally
from gitork.text import listed
from gitork.translation import term, tr
from gitork.views.terminal import lines


def show_tally(counted: BatchTally) -> None:
    lines(_lines(counted))


def _lines(counted: BatchTally) -> Iterator[str]:
    yield from (tr("in no list: {name}", name=name) for name in counted.missing)
    for name, outcomes in counted.conflicting.items():
        yield tr("in two lists: {name} ({outcomes})", name=name, outcomes=_named(outcomes))
    for name, outcomes in counted.strays.items():
        yield tr("not an input: {name} ({outcomes})", name=name, outcomes=_named(outcomes))
    if counted.inspect:
        yield tr("inspect this success: {name}", name=counted.inspect)
    yield counted.tally.line()


def _named(outcomes: list[str]) -> str:
    return listed([term("tally", each) for each in outcomes])
