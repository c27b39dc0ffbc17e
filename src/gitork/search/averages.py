"""Each edit's effect on the mean score, for cases that give little more than one score.

It is a linear regression, kept up to date run by run: a score is its case's level, plus the effect
of each edit that was on, plus noise. The noise, and how edits' effects vary, are learned too.
"""

from collections.abc import Iterable
from statistics import fmean

from gitork.search.edits import Edit
from gitork.search.experiment import Observation

# Standard deviations before any run, on a scale of 0 to 1.
_OF_THE_LEVEL, _BETWEEN_CASES, _OF_THE_USUAL_EFFECT, _BETWEEN_EDITS = 0.3, 0.14, 0.01, 0.03
_GUESSED_EDITS = 4
_USUAL_EFFECT_OF_NEW_TEXT = 0.01
_FIRST_NOISE, _GUESSED_RUNS, _LEAST_NOISE = 0.05, 4, 0.002  # the noise is a variance


class Averages:
    """A joint normal belief about the levels and the effects."""

    def __init__(self, cases: int) -> None:
        self._means: list[float] = []
        self._covariances: list[list[float]] = []
        level = self._add(0.5, _OF_THE_LEVEL)
        self._cases = [self._add(0, _BETWEEN_CASES, around=level) for _ in range(cases)]
        self._new_text = self._add(_USUAL_EFFECT_OF_NEW_TEXT, _OF_THE_USUAL_EFFECT)
        self._deletion = self._add(0, _OF_THE_USUAL_EFFECT)
        self.edits: dict[Edit, int] = {}
        self._squares, self._runs = _FIRST_NOISE * _GUESSED_RUNS, _GUESSED_RUNS

    def add_edit(self, edit: Edit) -> None:
        usual = self._new_text if edit.adds else self._deletion
        squares = [
            (self.effect(each) - self._means[usual]) ** 2 + self.error(each) ** 2
            for each in self.edits
        ]
        spread = fmean([*squares, *[_BETWEEN_EDITS**2] * _GUESSED_EDITS]) ** 0.5
        self.edits[edit] = self._add(0, spread, around=usual)

    def effect(self, edit: Edit) -> float:
        return self._means[self.edits[edit]]

    def error(self, edit: Edit) -> float:
        at = self.edits[edit]
        return float(max(self._covariances[at][at], 0) ** 0.5)

    def learn(self, observations: Iterable[Observation]) -> None:
        for case, on, graded in observations:
            terms = [self._cases[case], *(at for edit, at in self.edits.items() if edit in on)]
            rows = (self._covariances[at] for at in terms)
            shares = [sum(column) for column in zip(*rows, strict=True)]
            noise = max(self._squares / self._runs, _LEAST_NOISE)
            variance = noise + sum(shares[at] for at in terms)
            surprise = graded.score - sum(self._means[at] for at in terms)
            gains = [share / variance for share in shares]
            self._means = [m + gain * surprise for m, gain in zip(self._means, gains, strict=True)]
            self._covariances = [
                [each - gain * share for each, share in zip(row, shares, strict=True)]
                for row, gain in zip(self._covariances, gains, strict=True)
            ]
            self._squares += surprise**2 * noise / variance
            self._runs += 1

    def _add(self, mean: float, deviation: float, around: int | None = None) -> int:
        """A new unknown, which may lie `around` an earlier one."""
        row, variance = [0.0] * len(self._means), deviation**2
        if around is not None:
            row = list(self._covariances[around])
            mean, variance = mean + self._means[around], variance + row[around]
        for other, covariance in zip(self._covariances, row, strict=True):
            other.append(covariance)
        self._covariances.append([*row, variance])
        self._means.append(mean)
        return len(self._means) - 1
