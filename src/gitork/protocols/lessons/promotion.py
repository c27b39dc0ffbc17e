"""Walking a lesson through the five stages that turn it into a mechanism."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import zip_longest
from pathlib import Path

from gitork.errors import OrkError
from gitork.protocols.lessons.destinations import DestinationKind, has_content, kind_of
from gitork.protocols.lessons.lesson import Lesson, LessonStage, LessonStatus
from gitork.protocols.lessons.memory import edit, load
from gitork.protocols.lessons.skill_targets import SkillTargets
from gitork.repo.git import Repo
from gitork.text import shell_word
from gitork.translation import tr


@dataclass(frozen=True)
class Destination:
    """The place that is to enforce a lesson."""

    target: str  # a path from the repository's root, an absolute path, or a version's tag
    kind: DestinationKind


class LessonPromotion:
    """One lesson's way to one destination: the one that is named, or else the one DESIGN chose."""

    def __init__(
        self, repo: Repo | None, path: Path, wanted: str | None, kind: DestinationKind | None
    ) -> None:
        self._root = repo.root if repo else Path.cwd()
        self._skills = SkillTargets(repo)
        self.lesson = load(path)
        _require_promotable(self.lesson)
        self.destination = self._destination(wanted, kind)

    @property
    def stages_left(self) -> list[LessonStage]:
        """The stages that are not done yet.

        Another destination starts the walk again, but a version of the same skill does not.
        """
        new, old = self.destination.target, self.lesson.target
        skill = self._skills.name_of(new)
        same = new == old or (skill is not None and skill == self._skills.name_of(old))
        return self.lesson.stages_left if same else list(LessonStage)

    @property
    def evolvable_skill(self) -> str | None:
        target = self.destination.target
        return None if self._skills.is_version(target) else self._skills.name_of(target)

    def complete(self, stages: Sequence[LessonStage]) -> None:
        """Marks all of these stages done, or none.

        Naming a destination is DESIGN, so that may be left out.
        """

        def changes(lesson: Lesson) -> dict[str, str]:
            _require_promotable(lesson)
            self.lesson = lesson
            left = self.stages_left
            claimed = list(dict.fromkeys(stages))
            if left[0] is LessonStage.DESIGN and LessonStage.DESIGN not in claimed:
                claimed.insert(0, LessonStage.DESIGN)
            for stage, expected in zip_longest(claimed, left[: len(claimed)]):
                if stage not in left:
                    raise OrkError(
                        tr("{stage} is done already", stage=stage),
                        tr("the next stage is {stage}", stage=left[0]),
                    )
                if stage is not expected:
                    raise OrkError(
                        tr(
                            "the next stage is {expected}, not {stage}",
                            expected=expected,
                            stage=stage,
                        )
                    )
                if obstacle := self._obstacle(stage):
                    raise obstacle
            return values_after(claimed[-1], self.destination, lesson) if claimed else {}

        self.lesson = edit(self.lesson.path, changes).after

    def walk(self, is_done: Callable[[LessonStage], bool]) -> None:
        """Asks about each stage in turn, and keeps each yes, until a no or an obstacle."""
        self.complete([])
        for stage in self.stages_left:
            if self._obstacle(stage) or not is_done(stage):
                return
            self.complete([stage])

    def _obstacle(self, stage: LessonStage) -> OrkError | None:
        """Why a stage cannot be done yet, as far as that can be checked without asking."""
        target = self.destination.target
        if stage is LessonStage.DESIGN:
            return None
        if not ((self._root / target).exists() or self._skills.is_version(target)):
            return OrkError(
                tr("{stage} is not done: {target} does not exist", stage=stage, target=target),
                tr("make it, then go on"),
            )
        if not (self._skills.is_version(target) or has_content(self._root / target)):
            fix = tr("put in it what enforces the lesson, then go on")
            return OrkError(
                tr("{stage} is not done: {target} is empty", stage=stage, target=target), fix
            )
        if stage is not LessonStage.IMPLEMENT and self._skills.lacks_a_win(target):
            skill = shell_word(self._skills.name_of(target) or "")
            return OrkError(
                tr("{skill} is sealed, so TEST is winning its bake-off", skill=skill),
                tr(
                    "aim the lesson with `--to {skill}` alone and run `git ork evolve "
                    "{skill}`, or give --to the tag of a version that won",
                    skill=skill,
                ),
            )
        return None

    def _destination(self, wanted: str | None, kind: DestinationKind | None) -> Destination:
        lesson = self.lesson
        if not wanted and not lesson.is_under_way:
            raise OrkError(
                tr("{name} has no destination yet", name=lesson.name),
                tr("pass --to PATH or --to SKILL"),
            )
        target = self._target(wanted) if wanted else lesson.target
        if self._is_mere_folder(target):
            raise OrkError(
                tr("{target} is a folder, which enforces nothing by itself", target=target),
                tr("give --to the file that enforces the lesson"),
            )
        if lesson.is_under_way and target == lesson.target:
            kind = kind or lesson.target_kind
        if not (
            kind := kind
            or (DestinationKind.SKILL if self._skills.name_of(target) else kind_of(target))
        ):
            fix = tr("pass --kind, one of {kinds}", kinds=", ".join(DestinationKind))
            raise OrkError(
                tr("cannot tell what kind of destination {target} is", target=target), fix
            )
        failed = lesson.promoted_kind if lesson.recurrences else None
        if failed and failed.stronger() and kind not in failed.stronger():
            raise OrkError(
                tr(
                    "{name} came back in spite of a {failed}, and a {kind} is no stronger",
                    name=lesson.name,
                    failed=failed,
                    kind=kind,
                ),
                tr("choose one of these kinds: {kinds}", kinds=", ".join(failed.stronger())),
            )
        return Destination(target, kind)

    def _is_mere_folder(self, target: str) -> bool:
        """Whether it is a folder, and neither a skill nor one of hooks, tests or scripts."""
        path = self._root / target
        if not path.is_dir() or self._skills.name_of(target):
            return False
        return self._root.is_relative_to(path) or not kind_of(f"{path.name}/")

    def _target(self, wanted: str) -> str:
        if self._skills.is_version(wanted):
            return wanted
        path = Path(wanted).expanduser().resolve()
        if not path.exists() and (entry := self._skills.entry_of(wanted)):
            return entry
        if not path.exists() and (self._root / wanted).exists():
            path = (self._root / wanted).resolve()
        return str(path.relative_to(self._root) if path.is_relative_to(self._root) else path)


def _require_promotable(lesson: Lesson) -> None:
    if lesson.status is LessonStatus.ARCHIVED:
        raise OrkError(
            tr("{name} is ARCHIVED", name=lesson.name), tr("set its status to ACTIVE first")
        )
    if lesson.status is LessonStatus.PROMOTED and not lesson.recurrences:
        fix = tr("if it has happened again, `git ork learn bump` it first")
        raise OrkError(tr("{name} is already PROMOTED", name=lesson.name), fix)


def values_after(stage: LessonStage, destination: Destination, lesson: Lesson) -> dict[str, str]:
    """The frontmatter values that say that this stage is done."""
    values = {
        "promotion_target": destination.target,
        "promotion_kind": destination.kind.value,
        "promotion_stage": stage.value,
    }
    if stage is LessonStage.ACTIVATE:
        values |= {
            "status": LessonStatus.PROMOTED.value,
            "promoted_to": destination.target,
            "promoted_at": date.today().isoformat(),
            "promoted_kind": destination.kind.value,
            "promoted_count": str(lesson.count),
        }
    return values
