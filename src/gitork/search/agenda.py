"""Which failures the drafter is shown next, and which cases are worth another look."""

from collections import Counter
from collections.abc import Iterable

from gitork.search.credit import Credit
from gitork.search.edits import Edit
from gitork.search.experiment import Experiment
from gitork.search.requirement import Requirement

_CASES_A_DRAFT = 2
_ENOUGH_FAILURES = 6  # for one draft
_LASTING = 0.65  # the chance of being weak at which a failure is shown to the drafter
_PATIENCE = 0.7  # what each draft leaves of a failure's promise
_SHARED_TRY = 0.5  # what a draft that did not mend a like failure counts for
_WAITING = 0.3  # what is left of its promise while a like failure's draft is on trial
_HOPELESS = 0.1
_STALE_RUNS = 30  # after so many, what was seen of a case may be out of date


class Agenda:
    """The failures as they stand now, each with how much is to be hoped from a draft for it.

    One that is like many others promises more, since one edit may mend them all.
    """

    def __init__(
        self,
        experiment: Experiment,
        credit: Credit,
        kept: frozenset[Edit],
        tries: Counter[Requirement],
        on_trial: Iterable[Requirement],
    ) -> None:
        self._experiment, on_trial = experiment, set(on_trial)
        weak = self._weak = {each: 1 - each.chance_sound(kept) for each in credit.alike}
        busy = {each.case for each in on_trial}
        self._promises: dict[int, dict[Requirement, float]] = {
            case: {} for case in credit.cases if case not in busy
        }
        for own, alike in credit.alike.items():
            if own.case in busy:
                continue
            in_vain = tries[own] + _SHARED_TRY * sum(tries[o] for o in alike if weak[o] > 0.5)
            promise = weak[own] * _PATIENCE**in_vain
            if alike:
                weak_alike = sum(weak[each] for each in alike)
                promise *= (1 + weak_alike) * (weak[own] + weak_alike) / (1 + len(alike))
                promise *= _WAITING if on_trial.intersection(alike) else 1
            self._promises[own.case][own] = promise

    @property
    def has_hope(self) -> bool:
        promises = (each for case in self._promises.values() for each in case.values())
        return bool(self._unseen_cases()) or max(promises, default=0) > _HOPELESS

    def worst_failures(self, drafts: int) -> list[list[Requirement]]:
        """The lasting failures for each of so many drafts, from the cases that promise most."""
        lasting = [
            {
                each: hope
                for each, hope in case.items()
                if hope > _HOPELESS and self._is_lasting(each)
            }
            for case in self._promises.values()
        ]
        waiting = sorted(filter(None, lasting), key=lambda case: sum(case.values()))
        groups: list[list[Requirement]] = []
        while waiting and len(groups) < drafts:
            groups.append([])
            for _ in range(_CASES_A_DRAFT):
                if waiting and len(groups[-1]) < _ENOUGH_FAILURES:
                    groups[-1] += waiting.pop()
        return groups

    def to_survey(self, count: int) -> list[int]:
        """Cases that were never run, and then those that may be next for a draft."""

        def interest(case: int) -> float:
            staleness = min((self._experiment.runs_since(case) or 0) + 1, _STALE_RUNS)
            return sum(self._promises[case].values()) * staleness

        return [*self._unseen_cases(), *sorted(self._promises, key=interest, reverse=True)][:count]

    def _is_lasting(self, requirement: Requirement) -> bool:
        return self._weak[requirement] > _LASTING

    def _unseen_cases(self) -> list[int]:
        cases = self._experiment.least_recent(self._experiment.cases)
        return [case for case in cases if self._experiment.runs_since(case) is None]
