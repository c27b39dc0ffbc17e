"""What the cases read so far say about the gain on all of them, for the early stop.

A challenger is hopeless once its scores speak against a gain of twice the margin, however that is
spread: evenly, or in jumps on a few cases. Each way is one of Wald's sequential tests against no
gain, so the odds at which it gives up are about its chance of stopping such an edit.
"""

import math
from collections.abc import Sequence
from statistics import fmean, median

from gitork.ledger.records import HIGHEST
from gitork.rule.noise import variance
from gitork.rule.scores import ROUNDING

FEWEST_CASES = 8  # before an early stop
_FEWEST_SAVED = 5  # for fewer cases, a stop is not worth its risk
_FEWEST_WORSE = 2  # without this, fixing a few cases and breaking none is often rejected
_FEWEST_TO_PROMISE = 3
_PROMISING_ERRORS = 0.55  # how many standard errors above the margin
_WEAK = 3.5  # points under the champion's median
_LEAST_VARIANCE = 0.25  # a few equal gains must not look like certainty
_JUMP = 4  # a fix gains this much on each case that it mends, or all the room that there is
_EVEN_ODDS = 0.016
_JUMP_ODDS = 0.042
_SURVEY_MISS = 0.005  # the chance that a survey meets none of the cases that a fix mends
_CHECKS_ONE_BY_ONE = 60


def can_stop_early(total: int) -> bool:
    return total >= FEWEST_CASES + _FEWEST_SAVED


class Outlook:
    """The scores of one run a side, as they come in."""

    def __init__(self, total: int, margin: float) -> None:
        self._total, self._margin = total, margin
        self.champion: dict[int, float] = {}  # its score on each case where that is known
        self.weak: set[int] = set()  # the cases on which it has much room
        self._first: dict[int, float] = {}  # as first known. Pairs replace the low ones more often.
        self._challenger: dict[int, float] = {}
        self._worse = 0
        self._sum = self._squares = 0.0  # of the gains

    def add(self, position: int, champion: float, challenger: float) -> None:
        self.champion[position], self._challenger[position] = champion, challenger
        self._first.setdefault(position, champion)
        gain = challenger - champion
        self._worse += gain < -ROUNDING
        self._sum += gain
        self._squares += gain * gain

    def add_survey(self, positions: Sequence[int], scores: Sequence[float]) -> None:
        self.champion.update(zip(positions, scores, strict=True))
        self._first.update(zip(positions, scores, strict=True))
        typical = median(self._first.values())
        self.weak = {each for each, score in self.champion.items() if score <= typical - _WEAK}

    @property
    def is_promising(self) -> bool:
        if self._read < _FEWEST_TO_PROMISE:
            return False
        return self._gain - _PROMISING_ERRORS * self._error >= self._margin

    def is_behind(self, errors: float) -> bool:
        """Whether the gain so far is short of the margin by more than so many standard errors."""
        if self._read < 2:
            return False
        error = math.sqrt(max(self._variance, _LEAST_VARIANCE) / self._read)
        widened = errors * (1 + (1 + errors**2) / (4 * (self._read - 1)))  # as Student's t is
        return self._gain + widened * error < self._margin - ROUNDING

    @property
    def may_stop(self) -> bool:
        # Each check goes through every case, so a long bake-off makes fewer of them.
        is_due = self._read % (1 + self._read // _CHECKS_ONE_BY_ONE) ** 2 == 0
        has_enough = self._read >= FEWEST_CASES and self._worse >= _FEWEST_WORSE
        saves_enough = self._total - self._read >= _FEWEST_SAVED
        return is_due and has_enough and saves_enough and self._gain < self._margin - ROUNDING

    def worth_starting(self, *, is_screening: bool) -> int:
        """How many cases after the next one are likely to be needed."""
        if is_screening and self._read < _FEWEST_TO_PROMISE:
            return _FEWEST_TO_PROMISE - self._read  # a winner would have to run them again
        goes_on = self.is_promising or not self._worse
        return max(FEWEST_CASES - self._read - 1, 3 * self._read if goes_on else self._read // 4)

    @property
    def cases_to_survey(self) -> int:
        """On how many more to run the champion, so as to meet some that a sharp fix mends."""
        mended = self._total * (2 * self._margin + self._loss) / (HIGHEST + self._loss)
        known, missed = 0, 1.0
        while missed > _SURVEY_MISS and known < self._total:
            missed *= 1 - mended / (self._total - known)
            known += 1
        if any(self._challenger.get(each, 0) - self.champion[each] >= _JUMP for each in self.weak):
            known = min(2 * known, self._total)  # it mends weak cases, so more of them matter
        return max(known - len(self.champion), 0)

    def is_hopeless(self) -> bool:
        """Whether the scores speak against a gain of twice the margin, in every shape."""
        if self.cases_to_survey:
            return False
        # A challenger that clearly loses on most cases has that to make up on the others too.
        levels = {each: level - self._loss for each, level in self._levels().items()}
        sought = 2 * self._margin + self._loss
        gains = {each: score - levels[each] for each, score in self._challenger.items()}
        noise = max(variance(list(gains.values())), _LEAST_VARIANCE)

        def log_odds(gain: float, jump: float) -> float:
            """Of this gain, if the case truly gained `jump` against if it gained nothing."""
            return jump * (2 * gain - jump) / (2 * noise)

        def may_gain_in_jumps(most: float) -> bool:
            """If some cases, picked at random, each gain `most` or as much as they have room for.

            Enough must be picked to add up to the gain sought. Each case that is read and shows no
            jump makes that less likely, and the more so the larger the share that must be picked.
            """
            jumps = {
                each: min(most + self._loss, HIGHEST - level) for each, level in levels.items()
            }
            room = fmean(jumps.values()) * self._total
            if room < (self._margin + self._loss) * self._total:
                return False
            evidence = 0.0
            for position, gain in gains.items():
                share_to_mend = min(sought * self._total / max(room, ROUNDING), 1)
                evidence += _log_mixture(share_to_mend, log_odds(gain, jumps[position]))
                room -= jumps[position]
            return evidence > math.log(_JUMP_ODDS)

        may_gain_evenly = sum(log_odds(each, sought) for each in gains.values()) > math.log(
            _EVEN_ODDS
        )
        return not (may_gain_evenly or may_gain_in_jumps(_JUMP) or may_gain_in_jumps(HIGHEST))

    def _levels(self) -> dict[int, float]:
        """The champion's likely true scores: each run, moved towards the mean by its share of luck.

        A gain holds the luck of two runs, so half of its variance is that of one.
        """
        scores = list(self._first.values())
        spread, mean = variance(scores), fmean(scores)
        luck = min(self._variance / 2 / spread, 1) if spread else 0
        return {each: score - luck * (score - mean) for each, score in self.champion.items()}

    @property
    def _read(self) -> int:
        return len(self._challenger)

    @property
    def _gain(self) -> float:
        return self._sum / self._read

    @property
    def _variance(self) -> float:
        return max(self._squares - self._read * self._gain**2, 0.0) / (self._read - 1)

    @property
    def _error(self) -> float:
        return math.sqrt(self._variance / self._read)

    @property
    def _loss(self) -> float:
        """How much the challenger surely loses on a typical case: two standard errors short."""
        return max(-self._gain - 2 * self._error, 0.0)


def _log_mixture(share: float, log_odds: float) -> float:
    """The log of `1 - share + share * odds`, without overflow."""
    if share in (0, 1):
        return share * log_odds
    largest = max(log_odds, 0.0)
    return largest + math.log(
        (1 - share) * math.exp(-largest) + share * math.exp(log_odds - largest)
    )
