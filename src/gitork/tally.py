"""The line that accounts for every input of a batch."""

from collections.abc import Mapping
from dataclasses import dataclass

from gitork.translation import speaking, term


@dataclass(frozen=True)
class Tally:
    """How many inputs there were, and how many ended in each way.

    The total is counted apart from the parts, so that an input which went missing shows.
    """

    total: int
    parts: Mapping[str, int]
    total_label: str = "total"
    remainder_label: str = "unrecognized"

    @property
    def remainder(self) -> int:
        return self.total - sum(self.parts.values())

    def line(self) -> str:
        parts = dict(self.parts)
        if self.remainder:
            parts[self.remainder_label] = parts.get(self.remainder_label, 0) + self.remainder
        terms = " + ".join(f"{term('tally', label)} {number}" for label, number in parts.items())
        return f"{term('tally', self.total_label)} {self.total} = {terms}"

    def as_json(self) -> dict[str, int]:
        numbers = {self.total_label: self.total, **self.parts}
        return {label.replace(" ", "_"): number for label, number in numbers.items()}

    def __str__(self) -> str:
        with speaking("en"):
            return self.line()
