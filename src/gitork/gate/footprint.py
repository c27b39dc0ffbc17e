"""How large each side is and how many tokens it uses, and whether the challenger saves any."""

import math
from collections import defaultdict
from collections.abc import Mapping
from statistics import fmean, stdev

from gitork.backends.protocol import Spend
from gitork.gate.noise import chance_above
from gitork.gate.trials import Side, Trial
from gitork.ledger.records import Footprint
from gitork.repo.objects import Tree
from gitork.skills.content import masked

_LEAST_TOKEN_SAVING = 0.05
_TOKEN_LEVEL = 0.05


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


def saving(champion: Footprint, challenger: Footprint) -> str | None:
    """What the challenger saves, as a sentence."""
    if challenger.size < champion.size:
        return f"It is {champion.size - challenger.size:,} bytes shorter."
    old, new = champion.tokens_by_case, challenger.tokens_by_case
    if len(old) != len(new) or len(old) < 2 or not sum(old):
        return None
    saved = [before - after for before, after in zip(old, new, strict=True)]
    share, error = sum(saved) / sum(old), stdev(saved) / math.sqrt(len(saved))
    is_clear = not error or chance_above(fmean(saved) / error, len(saved) - 1) <= _TOKEN_LEVEL
    if share < _LEAST_TOKEN_SAVING or not is_clear:
        return None
    return f"It uses {share:.0%} fewer tokens."
