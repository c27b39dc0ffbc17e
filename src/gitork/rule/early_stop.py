"""The early stop: rejecting a challenger that is going nowhere, before all its runs are paid for.

It only ever rejects, so it may use the champion's old runs. `outlook.py` has its arithmetic.
"""

from collections import deque
from collections.abc import Container
from itertools import islice

from gitork.ledger.records import CaseScores, Rule
from gitork.rule.needs import Deliberation, Need, RunKind
from gitork.rule.outlook import Outlook, can_stop_early
from gitork.rule.scores import PairedScores, Policy, Ruling

_ERRORS_TO_SURVEY = 1.0
_ERRORS_TO_REJECT = 1.6  # after every case. A nearer miss gets its pairs, which then decide.


def screen(total: int, policy: Policy, old: Container[int]) -> Deliberation[Ruling | None]:
    """Reads one run of each case until the challenger is hopeless. Gives None if it never is.

    Most real fixes gain a lot on a few cases, which a short sample misses. So it never stops
    before it has looked for the champion's weak cases and run the challenger on them.

    `old` has the cases on which the champion has an old run. While the challenger looks like a
    winner those runs are passed over, since a win needs pairs anyway.
    """
    outlook, waiting = Outlook(total, policy.margin), deque(range(total))
    read: list[CaseScores] = []
    uses_old_runs = True

    def kind_of(position: int) -> RunKind:
        is_known = position in old or position in outlook.champion
        is_screened = is_known and uses_old_runs and not outlook.is_promising
        return RunKind.ANY_AGE if is_screened else RunKind.PAIRED

    def survey(positions: list[int]) -> Deliberation[deque[int]]:
        """Learns the champion's score on these cases. Gives the waiting ones, the weak first."""
        cases = yield Need(positions, RunKind.CHAMPION)
        outlook.add_survey(positions, [policy.combine(case.champion)[0] for case in cases])
        return deque(sorted(waiting, key=lambda position: position not in outlook.weak))

    if can_stop_early(total) and (known := [each for each in waiting if each in old]):
        waiting = yield from survey(known)
    while waiting:
        position = waiting.popleft()
        kind = kind_of(position)
        if kind is RunKind.PAIRED and position in outlook.weak:
            # The champion's bad luck is being replaced. Keeping its good luck would be unfair.
            uses_old_runs = False
        upcoming = ((later, kind_of(later)) for later in waiting)
        likely = outlook.worth_starting(is_screening=kind is RunKind.ANY_AGE)
        [case] = yield Need([position], kind, upcoming=upcoming, likely=likely)
        read.append(case)
        outlook.add(position, policy.combine(case.champion)[0], policy.combine(case.challenger)[0])
        if not outlook.may_stop:
            continue
        if outlook.is_behind(_ERRORS_TO_SURVEY) and (lacking := outlook.cases_to_survey):
            unknown = (each for each in waiting if each not in outlook.champion)
            waiting = yield from survey(list(islice(unknown, lacking)))
        if waiting[0] not in outlook.weak and outlook.is_hopeless():
            reason = (
                f"After {len(read)} of {total} cases it was short of the margin of "
                f"{policy.margin:g}, and a large gain on the rest had become unlikely."
            )
            return Ruling(Rule.MARGIN, reason, PairedScores(read, policy))
    if outlook.is_behind(_ERRORS_TO_REJECT):
        paired = PairedScores(read, policy)
        return Ruling(Rule.MARGIN, paired.shortfall(policy.margin) or "", paired)
    return None
