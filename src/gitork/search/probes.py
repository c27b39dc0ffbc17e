"""Choosing the runs that will say most about the edits that are still in doubt."""

from collections import Counter
from collections.abc import Iterable, Sequence
from random import Random
from typing import NamedTuple

from gitork.search.credit import Credit
from gitork.search.edits import Edit
from gitork.search.experiment import Probe
from gitork.search.requirement import Requirement

_LEAST_DOUBT = 1e-5


class Question(NamedTuple):
    """What the runs are to settle."""

    edits: frozenset[Edit]  # that may be switched
    kept: frozenset[Edit]  # that are on otherwise
    # 2 follows the best lead about each edit. 1 also follows faint ones, for when there is no lead.
    focus: int
    fatigue: float  # how much less it is worth to ask about one edit again in the same batch


class Offer(NamedTuple):
    """A probe, with how much doubt about each edit it is expected to remove."""

    probe: Probe
    tells: dict[Edit, float]

    @property
    def worth(self) -> float:
        return sum(self.tells.values())


def most_telling(
    credit: Credit, question: Question, cases: Iterable[int], count: int, dice: Random
) -> list[Offer]:
    """Runs to be made together, the best first."""
    asked: dict[Edit, float] = {}
    offers = {case: _best_offer(credit, question, case, asked, dice) for case in cases}
    up_to_date, chosen = set(offers), list[Offer]()
    while offers and len(chosen) < count:
        best = max(offers.values(), key=lambda offer: offer.worth)
        case = best.probe.case
        if case in up_to_date:
            chosen.append(best)
            asked |= {edit: asked.get(edit, 0) + told for edit, told in best.tells.items()}
            up_to_date.clear()
        offers[case] = _best_offer(credit, question, case, asked, dice)
        up_to_date.add(case)
    return chosen


def _best_offer(
    credit: Credit, question: Question, case: int, asked: dict[Edit, float], dice: Random
) -> Offer:
    """Starts from a random choice of the edits in doubt, and switches each if that tells more."""
    forecasts = [_Forecast(credit, question, each, asked) for each in credit.cases[case].values()]
    doubts = Counter[Edit]()
    for forecast in forecasts:
        doubts.update({edit: abs(doubt) for edit, (_, doubt) in forecast.steps.items()})
    in_doubt = [e for e, d in doubts.most_common() if d > _LEAST_DOUBT and e in question.edits]
    on = set(question.kept)

    def switched(edits: Sequence[Edit]) -> float:
        for edit in edits:
            for forecast in forecasts:
                forecast.switch(edit, -1 if edit in on else 1)
        on.symmetric_difference_update(edits)
        return sum(forecast.worth() for forecast in forecasts)

    worth = switched([edit for edit in in_doubt if dice.random() < 0.5])
    for edit in in_doubt:
        if (other := switched([edit])) > worth:
            worth = other
        else:
            switched([edit])
    whole = sum(doubts.values()) or 1
    tells = {edit: worth * doubt / whole for edit, doubt in doubts.items()}
    return Offer(Probe(case, frozenset(on)), tells)


class _Forecast:
    """What one requirement would tell, as edits are switched on and off.

    A run tells most when the causes in doubt expect other than the rest do.
    """

    def __init__(
        self, credit: Credit, question: Question, requirement: Requirement, asked: dict[Edit, float]
    ) -> None:
        self.steps: dict[Edit, tuple[float, float]] = {}  # what each adds to the next two, when on
        self._sound = requirement.chance_sound(question.kept)
        self._doubt_expecting_sound = self._doubt = 0.0
        self._rates = credit.rates
        for edit, mends, chance in requirement.causes:
            belief = max(credit.beliefs[edit].certainty(mends=mends), chance)
            doubt = (chance * (1 - belief) / max(1 - chance, 1e-6)) ** question.focus
            doubt /= 1 + question.fatigue * asked.get(edit, 0)
            self._doubt += doubt
            if (edit in question.kept) == mends:
                self._doubt_expecting_sound += doubt
            sign, (sound_step, doubt_step) = 1 if mends else -1, self.steps.get(edit, (0, 0))
            self.steps[edit] = sound_step + sign * chance, doubt_step + sign * doubt

    def switch(self, edit: Edit, sign: int) -> None:
        if step := self.steps.get(edit):
            self._sound += sign * step[0]
            self._doubt_expecting_sound += sign * step[1]

    def worth(self) -> float:
        sound, hopeful = self._sound, self._doubt_expecting_sound
        rate = self._rates.weak + sound * (self._rates.sound - self._rates.weak)
        surprise = hopeful * (1 - sound) ** 2 + (self._doubt - hopeful) * sound**2
        return surprise / max(4 * rate * (1 - rate), 1e-3)
