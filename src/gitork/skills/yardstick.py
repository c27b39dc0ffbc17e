"""What a skill's chain of records says about the next edit: its yardstick, and the earlier cases.

Each function takes the chain: the record in effect, the one that it replaced, and so on back.
"""

from collections.abc import Sequence

from gitork.ledger.records import CaseScores, Kind, Record, SealRecord, Verdict
from gitork.skills.seal import LEAST_NO_WORSE_MARGIN

_RULES = (
    *("margin", "min_pass", "evidence", "weights", "blockers"),
    *("tools", "gives_declared", "shell_for_scripts", "network"),
    *("no_worse", "no_worse_test", "runner_model", "judge_model"),
)


def yardstick_of(chain: Sequence[Record]) -> Record:
    """The last version that came in by a win, a first seal or a waiver."""
    return _back_to_the_yardstick(chain, [record.content for record in chain])[-1]


def since_the_yardsticks_context(chain: Sequence[Record]) -> list[Record]:
    """The record whose context the yardstick runs with, then each step since, up to the champion.

    A rollback leaves shared files as they are, and so it leaves the yardstick's context too.
    """
    return _back_to_the_yardstick(chain, [record.context for record in chain])[::-1]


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
        and seal.cases.keys() > earlier[0].cases.keys()
        and not seal.changed_since(earlier[0])
        and all(getattr(seal, name) == getattr(earlier[0], name) for name in _RULES)
        and seal.margin >= LEAST_NO_WORSE_MARGIN  # or no edit could be shown to be no worse
    )


def _back_to_the_yardstick(chain: Sequence[Record], trees: list[str | None]) -> list[Record]:
    """The steps back from the champion. A rollback leads to where its tree was last in effect."""
    steps, position = [chain[0]], 0
    while position + 1 < len(chain) and _keeps_the_yardstick(chain[position]):
        if chain[position].kind != Kind.ROLLBACK:
            position += 1
        elif trees[position] in trees[position + 1 :]:
            position = trees.index(trees[position], position + 1)
        else:
            break
        steps.append(chain[position])
    return steps


def _keeps_the_yardstick(record: Record) -> bool:
    if isinstance(record, Verdict):
        return record.no_worse and record.rule_version > 1  # rule 1 measured against the champion
    if isinstance(record, SealRecord):
        return record.only_adds
    return record.kind == Kind.ROLLBACK and not record.waiver
