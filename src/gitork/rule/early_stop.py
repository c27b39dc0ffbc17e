"""The early stop: giving up on a challenger that can no longer reach the margin."""

import math

from gitork.rule.noise import chance_above
from gitork.rule.scores import ROUNDING

FEWEST_CASES = 8  # before an early rejection
_FEWEST_WORSE = 2  # without this, fixing a few cases and breaking none is often rejected
HOPELESS = 0.06
_PROMISING = 0.5
_LEAST_SPREAD = 0.5  # a few equal gains must not look like certainty


class Outlook:
    """Whether the first pass can still reach the margin, judged by the cases read so far."""

    def __init__(self, total: int, margin: float) -> None:
        self._total, self._margin = total, margin
        self._seen = self._worse = 0
        self._sum = self._squares = 0.0

    def add(self, gain: float) -> None:
        self._seen += 1
        self._worse += gain < -ROUNDING
        self._sum += gain
        self._squares += gain * gain

    def is_hopeless(self) -> bool:
        may_stop = self._seen >= FEWEST_CASES and self._worse >= _FEWEST_WORSE
        return may_stop and self._chance() < HOPELESS

    def worth_starting(self) -> int:
        if self._seen < FEWEST_CASES // 2:
            return min(FEWEST_CASES, self._total)
        if self._worse and self._chance() < _PROMISING:
            return min(max(FEWEST_CASES, self._seen + self._seen // 3), self._total)
        return min(4 * self._seen, self._total)

    def _chance(self) -> float:
        seen, left, mean = self._seen, self._total - self._seen, self._sum / self._seen
        variance = max(self._squares - seen * mean * mean, 0.0) / (seen - 1)
        spread = max(math.sqrt(variance), _LEAST_SPREAD) * math.sqrt(1 / seen + 1 / left)
        needed = (self._margin * self._total - self._sum) / left
        return chance_above((needed - mean) / spread, seen - 1)
