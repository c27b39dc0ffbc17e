"""How large each side is, and how many tokens it uses."""

from collections import defaultdict
from collections.abc import Mapping
from statistics import fmean

from gitork.backends.protocol import Spend
from gitork.bakeoff.conditions import Side
from gitork.bakeoff.run import BakeOff
from gitork.bakeoff.trials import Trial
from gitork.ledger.records import Footprint
from gitork.skills.content import size_of


def footprints(bake_off: BakeOff) -> tuple[Footprint, Footprint]:
    """The champion's and the challenger's, over the runs that both made."""
    results = bake_off.scoreboard.counted()
    spends = {trial: result.spend for trial, result in results.items() if result.spend}
    champion, challenger = bake_off.sides
    return _footprint(champion, spends), _footprint(challenger, spends)


def _footprint(side: Side, spends: Mapping[Trial, Spend]) -> Footprint:
    by_run: dict[tuple[int, int], dict[Side, Spend]] = defaultdict(dict)
    for trial, spend in spends.items():
        by_run[trial.position, trial.repeat][trial.side] = spend
    by_case = defaultdict(list)
    for (position, _), sides in sorted(by_run.items()):
        if len(sides) == 2:
            by_case[position].append(sides[side])
    runs = [spend for case in by_case.values() for spend in case]
    if not any(spend.tokens for spend in runs):
        return Footprint(size=size_of(side.content))
    return Footprint(
        size=size_of(side.content),
        input_tokens=round(fmean(spend.input_tokens for spend in runs), 1),
        output_tokens=round(fmean(spend.output_tokens for spend in runs), 1),
        tokens_by_case=[round(fmean(spend.tokens for spend in case)) for case in by_case.values()],
    )
