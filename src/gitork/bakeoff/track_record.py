"""What one command has seen of a backend in one role, over all of its skills."""

from dataclasses import dataclass

_MOST_SKILLS_STOPPED = 3


@dataclass
class TrackRecord:
    """How a backend has served as runner, as judge or as drafter."""

    answers: int = 0
    dearest_call: float | None = None
    why_given_up: str | None = None
    _skills_stopped: int = 0  # since it last answered

    def note_answer(self) -> None:
        self.answers += 1
        self._skills_stopped = 0

    def note_stopped_skill(self, reason: str) -> None:
        """One skill can make a sound backend fail. Several in a row show that it is dead."""
        self._skills_stopped += 1
        if self._skills_stopped >= _MOST_SKILLS_STOPPED:
            self.why_given_up = self.why_given_up or reason
