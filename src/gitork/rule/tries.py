"""Counting tries: each challenger that was graded divides the next one's error budget."""

from collections.abc import Callable, Iterable

from gitork.ledger.records import Decision, Verdict


def attempt_number(
    verdicts: Iterable[Verdict], holdout_hash: str, is_this_contest: Callable[[Verdict], bool]
) -> int:
    """Which try this is on these cases since they last saw a win. `verdicts` are newest first."""
    tried = set()
    for verdict in verdicts:
        if verdict.holdout_hash != holdout_hash or verdict.replay_of:
            continue
        # A tie is easy to come by, and must not buy a new error budget.
        if verdict.decision is Decision.PROMOTED and not verdict.no_worse:
            break
        if verdict.runs_per_case and not is_this_contest(verdict):
            tried.add((verdict.contest, *verdict.runner.own_models))
    return len(tried) + 1
