"""What a skill's chain of records says about the next edit: its yardstick, and the earlier cases.

Each function takes the chain: the record in effect, the one that it replaced, and so on back.
"""

from collections.abc import Sequence

from gitork.ledger.records import CaseScores, Kind, Record, SealRecord, Verdict
from gitork.skills.seal import LEAST_NO_WORSE_MARGIN

_RULES = (
    *("margin", "min_pass", "evidence", "weights", "blockers", "tools"),
    *("no_worse", "no_worse_test", "runner_model", "judge_model"),
)


def yardstick_of(chain: Sequence[Record]) -> Record:
    """The last version that came in by a win, a first seal or a waiver."""
    position = 0
    while position + 1 < len(chain) and _keeps_the_yardstick(record := chain[position]):
        position += 1
        if record.kind == Kind.ROLLBACK:  # to where that content was last in effect
            had = (at for at in range(position, len(chain)) if chain[at].content == record.content)
            if (position := next(had, 0)) == 0:
                return record
    return chain[position]


def scores_of_the_champion(chain: Sequence[Record]) -> Sequence[CaseScores]:
    """Those by which it passed against the yardstick, if it is a no-worse step on these cases."""
    yardstick = yardstick_of(chain).content
    seals = {record.seal for record in seals_in_force(chain)}
    for record in chain:
        if isinstance(record, Verdict) and record.content == chain[0].content:
            is_step = record.no_worse and record.ran_against.content == yardstick
            return record.cases if is_step and record.seal in seals else ()
    return ()


def seals_in_force(chain: Sequence[Record]) -> list[SealRecord]:
    """The latest seal, and those that it only added cases to. The first of them comes last."""
    seals = []
    for record in chain:
        if isinstance(record, SealRecord):
            seals.append(record)
            if not record.only_adds:
                break
    return seals


def only_adds_cases(seal: SealRecord, chain: Sequence[Record]) -> bool:
    """Whether the records show no change but new cases, if `seal` comes after this chain."""
    if not (chain and (earlier := seals_in_force(chain))):
        return False
    return (
        (chain[0].seal, chain[0].content) == (earlier[0].seal, seal.content)
        and chain[0].context in (None, seal.context)
        and seal.cases.items() > earlier[0].cases.items()
        and all(getattr(seal, name) == getattr(earlier[0], name) for name in _RULES)
        and seal.margin >= LEAST_NO_WORSE_MARGIN  # or no edit could be shown to be no worse
    )


def _keeps_the_yardstick(record: Record) -> bool:
    if isinstance(record, Verdict):
        return record.no_worse
    if isinstance(record, SealRecord):
        return record.only_adds
    return record.kind == Kind.ROLLBACK and not record.waiver
