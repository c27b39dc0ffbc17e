"""The line that accounts for every input of a batch."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Tally:
    """The total is counted apart from the parts, so that an input which went missing shows."""

    total: int
    parts: Mapping[str, int]
    total_label: str = "total"
    remainder_label: str = "unrecognized"

    @property
    def remainder(self) -> int:
        return self.total - sum(self.parts.values())

    def __str__(self) -> str:
        parts = dict(self.parts)
        if self.remainder:
            parts[self.remainder_label] = parts.get(self.remainder_label, 0) + self.remainder
        terms = " + ".join(f"{label} {number}" for label, number in parts.items())
        return f"{self.total_label} {self.total} = {terms}"
