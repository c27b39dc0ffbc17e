"""What people keep changing in a skill's output, as reports and suggestions have it."""

from dataclasses import dataclass, field

from gitork.evolution.shapes import Sample


@dataclass(frozen=True)
class Pattern:
    """A correction or a complaint that recurs, how often, and whether that makes it a suggestion.

    It has the shapes of corrections and none of their values. Only its `terms` are not for a model.
    """

    id: str
    title: str
    instruction: str
    count: int  # of the uses that show it
    uses: int
    frequency: float
    confidence: float
    high: bool
    status: str  # "suggested", "rejected", "watching", or "withheld" if it cannot be quoted
    covers: list[str] = field(default_factory=list)  # the ids of all its parts
    samples: list[Sample] = field(default_factory=list)
    terms: list[str] = field(default_factory=list)  # the words that it quotes from corrected lines

    @property
    def is_named(self) -> bool:
        """Whether its id says all that its title does."""
        return self.title == self.id.replace("_", " ")

    def as_json(self) -> dict[str, object]:
        samples = [{"path": s.path, "removed": s.removed, "added": s.added} for s in self.samples]
        names = ("id", "title", "count", "uses", "frequency", "confidence", "high", "status")
        return {name: getattr(self, name) for name in names} | {"samples": samples}
