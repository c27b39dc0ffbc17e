"""What every `--all` does: preview each skill, run them in one pool, and account for them all."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, Protocol, TypeVar

from gitork.bakeoff.panel import Role
from gitork.bakeoff.pool import Work, run_together
from gitork.errors import INCOMPLETE, INTERRUPTED, NotTried, OrkError, SealBroken
from gitork.gate.challenger import NoChange
from gitork.skills.layout import Skill
from gitork.skills.repo_state import RepoState
from gitork.tally import Tally

FAILED = "failed"
UNCHANGED = "unchanged"
_WORST_FIRST = (INTERRUPTED, SealBroken.exit_code, OrkError.exit_code, INCOMPLETE, 1, 0)


class _HasExitCode(Protocol):
    @property
    def exit_code(self) -> int: ...


Planned = TypeVar("Planned")
Result = TypeVar("Result", bound=_HasExitCode)


class Shard(NamedTuple):
    """One of several shares of the skills."""

    number: int = 1  # from 1
    of: int = 1

    def share_of(self, skills: Iterable[Skill]) -> list[Skill]:
        """Dealt out by name, so a shard is the same however many of its skills are done."""
        return sorted(skills)[self.number - 1 :: self.of]


@dataclass(frozen=True)
class Expense:
    """The calls that one skill still needs."""

    roles: Sequence[Role]
    fewest: int | None  # None if it is not known
    most: int
    cost_per_call: float | None
    steps: dict[str, int] = field(default_factory=dict)  # amounts between the two, by their name


@dataclass(frozen=True)
class Preview(Generic[Planned]):
    """What is known of one skill before any call. All of them are kept, so it holds no content."""

    plan: Planned
    expense: Expense | None = None
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class AllSkills(ABC, Generic[Planned, Result]):
    """One command over many skills. A subclass says what is done for each.

    A skill is prepared twice from the one `repo_state`: for its preview, and when its turn comes.
    That gives a total before the first call, without holding every skill in memory.
    """

    title = "skills"  # what the tally counts
    endings: tuple[str, ...]  # every word that `ending_of` gives
    omissions: tuple[str, ...] = (UNCHANGED,)  # why a skill may have nothing to be done for it
    reads_work_tree = True

    def __init__(self, repo_state: RepoState, skills: list[Skill]) -> None:
        self.repo_state = repo_state
        self.skills = skills
        self.previews: dict[Skill, Preview[Planned]] = {}
        self.errors: dict[Skill, OrkError] = {}  # also of those that were not tried
        self._counts = Counter[str]()
        self._exit_codes = {0}

    def omission(self, skill: Skill) -> str | None:
        """One of `omissions`, if it applies and can be told without reading the skill."""
        return None

    @abstractmethod
    def preview(self, skill: Skill) -> Preview[Planned]:
        """Makes every check that needs no call, and changes nothing."""

    @abstractmethod
    def work_on(self, skill: Skill) -> Work[Result]: ...

    @abstractmethod
    def ending_of(self, result: Result) -> str: ...

    def clash(self, one: Skill, other: Skill) -> bool:
        """Whether these two must be taken one after the other."""
        return False

    def preview_each(self, on_progress: Callable[[int, int], None]) -> None:
        omissions = {skill: self.omission(skill) for skill in self.skills}
        self._counts.update(filter(None, omissions.values()))
        skills = [skill for skill, omission in omissions.items() if not omission]
        if self.reads_work_tree:
            self.repo_state.read_from_disk(skills)
        for done, skill in enumerate(skills):
            on_progress(done, len(skills))
            try:
                self.previews[skill] = self.preview(skill)
            except OrkError as error:
                self._note_error(skill, error)

    def run(self, on_end: Callable[[Skill, Result | OrkError], None]) -> None:
        """Takes the skills that have a preview, and hands over each result as it ends."""

        def note(skill: Skill, result: Result | OrkError) -> None:
            if isinstance(result, OrkError):
                self._note_error(skill, result)
            else:
                self._counts[self.ending_of(result)] += 1
                self._exit_codes.add(result.exit_code)
            ended.add(skill)
            on_end(skill, result)

        ended: set[Skill] = set()
        if run_together(self.previews, self.work_on, note, self.clash):
            self._exit_codes.add(INTERRUPTED)
        for skill in self.previews.keys() - ended:
            self._note_error(skill, NotTried("It was interrupted."))

    @property
    def exit_code(self) -> int:
        """The worst of any skill's."""
        return min(self._exit_codes, key=_WORST_FIRST.index)

    def tally(self, *, dry_run: bool) -> Tally:
        if dry_run:
            parts = {"planned": len(self.previews)}
        else:
            parts = {word: self._counts[word] for word in self.endings}
        parts |= {word: self._counts[word] for word in (FAILED, *self.omissions)}
        return Tally(len(self.skills), parts, self.title, "not tried")

    def _note_error(self, skill: Skill, error: OrkError) -> None:
        if isinstance(error, NoChange):
            self._counts[UNCHANGED] += 1
            return
        # Its traceback would keep the skill's files in memory.
        error.__traceback__ = error.__context__ = error.__cause__ = None
        self.errors[skill] = error
        self._exit_codes.add(error.exit_code)
        if not isinstance(error, NotTried):
            self._counts[FAILED] += 1
