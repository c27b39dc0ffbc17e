"""Under a seal that only added cases, an edit must also be no worse on the earlier cases alone.

Otherwise cases that were written to suit a rejected edit could buy its way in.
"""

from collections.abc import Sequence
from dataclasses import replace

from gitork.ledger.records import CaseScores, Decision
from gitork.rule import no_worse
from gitork.rule.needs import Deliberation, Need, RunKind
from gitork.rule.scores import PairedScores, Policy, Ruling
from gitork.text import count


def also_on_earlier_cases(
    rule: Deliberation[Ruling],
    earlier: Sequence[Sequence[int]],
    policy: Policy,
    attempt: int,
    sitting: int = 1,
) -> Deliberation[Ruling]:
    """The rule's ruling, unless it promotes an edit that is not shown to hold on each such set.

    `earlier` has the positions of each earlier seal's cases. Only those get any further runs.
    """
    ruling = yield from rule
    further: dict[str, CaseScores] = {}
    for positions in earlier if ruling.decision is Decision.PROMOTED else ():
        found = yield from _test(positions, ruling.paired.runs, policy, attempt, sitting)
        for case in found.paired.cases:
            if case.runs > (further[case.id].runs if case.id in further else ruling.paired.runs):
                further[case.id] = case
        if found.decision is not Decision.PROMOTED:
            reason = f"On the {count(len(positions), 'earlier case')} alone: {found.reason}"
            ruling = Ruling(found.rule, reason, ruling.paired)
            break
    return replace(ruling, further_runs=list(further.values()))


def holds_on(cases: Sequence[CaseScores], policy: Policy, attempt: int) -> bool:
    """Whether these recorded scores, or their first runs, show that the edit is no worse."""
    for runs in range(min(case.runs for case in cases), 0, -1):
        paired = PairedScores([case.first_runs(runs) for case in cases], policy)
        ruling = no_worse.look(paired, policy, attempt)
        if ruling and ruling.decision is Decision.PROMOTED:
            return True
    return False


def _test(
    positions: Sequence[int], runs: int, policy: Policy, attempt: int, sitting: int
) -> Deliberation[Ruling]:
    last = no_worse.most_runs(len(positions), policy, sitting)
    while True:
        paired = PairedScores((yield Need(positions, RunKind.PAIRED, runs)), policy)
        if ruling := no_worse.look(paired, policy, attempt):
            return ruling
        if runs >= last:
            return no_worse.unsettled(paired, policy)
        runs = min(no_worse.next_runs(runs, len(positions), policy, attempt), last)
