"""Models that a skill asks for with `model:` in its frontmatter, in place of the runner's own."""

from dataclasses import dataclass, field


@dataclass
class SkillModels:
    """The one model whose answers count for each name that a side asks for."""

    names: set[str] = field(default_factory=set)
    _answering: dict[str, str] = field(default_factory=dict)
    _live: set[str] = field(default_factory=set)

    @property
    def models(self) -> list[str]:
        return sorted(set(self._answering.values()))

    def accept_cached(self, name: str, model: str) -> bool:
        return self._answering.setdefault(name, model) == model

    def live_model(self, name: str) -> str | None:
        return self._answering[name] if name in self._live else None

    def note_live(self, name: str, model: str) -> bool:
        """Whether the name has moved away from the model of cached answers that were used."""
        has_moved = self._answering.get(name, model) != model
        self._answering[name] = model
        self._live.add(name)
        return has_moved
