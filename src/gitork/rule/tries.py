"""Counting tries: each challenger that failed divides the next one's error budget."""

from collections.abc import Callable, Iterable

from gitork.ledger.records import Decision, Verdict


def attempt_number(
    verdicts: Iterable[Verdict], first_holdout_hash: str, is_this_edit: Callable[[Verdict], bool]
) -> int:
    """Which try this is on these cases since they last saw a win. `verdicts` are newest first.

    Seals that only add cases share the hash of their first holdout, and so their tries.
    """
    tried, passed = set(), set()
    for verdict in verdicts:
        if first_holdout_hash not in (verdict.first_holdout_hash, verdict.holdout_hash):
            continue
        if verdict.replay_of:
            continue
        edit = (verdict.contest, *verdict.runner.own_models)
        if verdict.is_win:
            break
        if verdict.decision is Decision.PROMOTED:
            # A harmless edit uses nothing up. It is easy to come by, so it buys nothing either.
            passed.add(edit)
        elif verdict.runs_per_case and not is_this_edit(verdict):
            tried.add(edit)
    return len(tried - passed) + 1
