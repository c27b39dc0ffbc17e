"""How large each side is and how many tokens it uses, and whether the challenger saves any."""

from collections import defaultdict
from collections.abc import Mapping
from statistics import fmean

from gitork.backends.protocol import Spend
from gitork.bakeoff.side import Side
from gitork.bakeoff.trials import Trial
from gitork.ledger.records import Footprint
from gitork.repo.objects import Tree
from gitork.skills.content import masked


def size_of(content: Tree) -> int:
    entries = masked(content).files().values()
    return sum(len(content.objects.blob(entry.id)) for entry in entries)


def footprint(content: Tree, side: Side, spends: Mapping[Trial, Spend]) -> Footprint:
    """Counts only the runs that both sides made, so that the two can be compared."""
    by_run: dict[tuple[int, int], dict[Side, Spend]] = defaultdict(dict)
    for trial, spend in spends.items():
        by_run[trial.position, trial.repeat][trial.side] = spend
    by_case = defaultdict(list)
    for (position, _), sides in sorted(by_run.items()):
        if len(sides) == 2:
            by_case[position].append(sides[side])
    runs = [spend for case in by_case.values() for spend in case]
    if not any(spend.tokens for spend in runs):
        return Footprint(size=size_of(content))
    return Footprint(
        size=size_of(content),
        input_tokens=round(fmean(spend.input_tokens for spend in runs), 1),
        output_tokens=round(fmean(spend.output_tokens for spend in runs), 1),
        tokens_by_case=[round(fmean(spend.tokens for spend in case)) for case in by_case.values()],
    )
