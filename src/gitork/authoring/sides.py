"""Choosing which new cases go to the holdout. Cases that ask the same are a group, and go whole."""

from collections import Counter, defaultdict
from collections.abc import Iterable


def groups_for_holdout(
    new: list[tuple[str, bool | None]],
    share: float,
    *,
    held: set[str],
    practised: set[str],
    held_before: int,
) -> set[str]:
    """`new` has each case's group and `should_trigger`. A group that is on one side stays there.

    `held_before` cases are in the holdout already, and count toward its share.
    """
    sizes, chosen = Counter(group for group, _ in new), set(held)
    total = len(new) + held_before
    wanted = int(share * total + 0.5)
    if 0 < share < 1 and total > 1:
        wanted = min(max(wanted, 1), total - 1)
    wanted -= held_before + sum(sizes[group] for group in held)
    for group in _dealing_order(dict(new), held | practised):
        if sizes[group] <= wanted:
            chosen.add(group)
            wanted -= sizes[group]
    return chosen


def _dealing_order(kinds: dict[str, bool | None], settled: set[str]) -> Iterable[str]:
    """A group's name is a hash, so this order is shuffled, and the same on every machine.

    Each kind of trigger case is spread evenly through it, so that the holdout gets both.
    """
    of_kind = defaultdict(list)
    for group in sorted(kinds.keys() - settled):
        of_kind[kinds[group]].append(group)
    places = (
        (rank / len(groups), group)
        for groups in of_kind.values()
        for rank, group in enumerate(groups)
    )
    return [group for _, group in sorted(places)]
