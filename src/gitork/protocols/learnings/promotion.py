"""Walking a lesson through the five stages that turn it into a mechanism."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

from gitork.errors import OrkError
from gitork.protocols.learnings.destinations import Kind, kind_of
from gitork.protocols.learnings.lesson import Lesson, Stage, Status
from gitork.protocols.learnings.memory import edit
from gitork.protocols.learnings.skill_targets import SkillTargets
from gitork.repo.git import Repo
from gitork.text import shell_word


@dataclass(frozen=True)
class Destination:
    target: str  # a path from the repository's root, an absolute path, or a version's tag
    kind: Kind


class Promotion:
    def __init__(self, repo: Repo | None, path: Path) -> None:
        self._root = repo.root if repo else Path.cwd()
        self._skills = SkillTargets(repo)
        self._path = path

    def destination(self, lesson: Lesson, wanted: str | None, kind: Kind | None) -> Destination:
        """The one that is named, or else the one that DESIGN chose."""
        if lesson.status is Status.ARCHIVED:
            raise OrkError(f"{lesson.name} is ARCHIVED", "set its status to ACTIVE first")
        if lesson.status is Status.PROMOTED and not (lesson.recurrences or lesson.is_under_way):
            message = f"{lesson.name} is already PROMOTED to {lesson.promoted_to}"
            raise OrkError(message, "if it has happened again, `git ork learn bump` it first")
        if not wanted and not lesson.is_under_way:
            raise OrkError(f"{lesson.name} has no destination yet", "pass --to PATH or --to SKILL")
        target = self._target(wanted) if wanted else lesson.target
        if lesson.is_under_way and target == lesson.target:
            kind = kind or lesson.target_kind
        if not (kind := kind or (Kind.SKILL if self._skills.name_of(target) else kind_of(target))):
            fix = f"pass --kind, one of {', '.join(Kind)}"
            raise OrkError(f"cannot tell what kind of destination {target} is", fix)
        failed = lesson.promoted_kind if lesson.recurrences else None
        if failed and failed.stronger() and kind not in failed.stronger():
            raise OrkError(
                f"{lesson.name} came back in spite of a {failed}, and a {kind} is no stronger",
                f"choose one of these kinds: {', '.join(failed.stronger())}",
            )
        return Destination(target, kind)

    def stages_left(self, lesson: Lesson, destination: Destination) -> list[Stage]:
        """Another destination starts the walk again, but a version of the same skill does not."""
        skill = self._skills.name_of(destination.target)
        same_skill = skill is not None and skill == self._skills.name_of(lesson.target)
        same = destination.target == lesson.target or same_skill
        return lesson.stages_left if same else list(Stage)

    def evolvable_skill(self, destination: Destination) -> str | None:
        is_version = self._skills.is_version(destination.target)
        return None if is_version else self._skills.name_of(destination.target)

    def exists(self, destination: Destination) -> bool:
        target = destination.target
        return (self._root / target).exists() or self._skills.is_version(target)

    def _require_possible(self, stage: Stage, destination: Destination) -> None:
        """What can be checked is checked, and not left to the user's word."""
        target = destination.target
        if stage is not Stage.DESIGN and not self.exists(destination):
            raise OrkError(f"{stage} is not done: {target} does not exist", "make it, then go on")
        if stage not in (Stage.DESIGN, Stage.IMPLEMENT) and self._skills.lacks_a_win(target):
            skill = shell_word(self._skills.name_of(target) or "")
            raise OrkError(
                f"{skill} is sealed, so TEST is winning its bake-off",
                f"run `git ork evolve {skill}`, or pass --to with the tag of a version that won",
            )

    def complete(self, stage: Stage, destination: Destination) -> Lesson:
        def changes(lesson: Lesson) -> dict[str, str]:
            if (
                lesson.stage is Stage.ACTIVATE
                and lesson.status is Status.PROMOTED
                and not lesson.recurrences
            ):
                raise OrkError(f"{lesson.name} is already PROMOTED to {lesson.promoted_to}")
            if stage is not (expected := self.stages_left(lesson, destination)[0]):
                raise OrkError(f"the next stage is {expected}, not {stage}", f"do {expected} first")
            self._require_possible(stage, destination)
            return values_after(stage, destination, lesson)

        return edit(self._path, changes).after

    def _target(self, wanted: str) -> str:
        if self._skills.is_version(wanted):
            return wanted
        path = Path(wanted).expanduser().resolve()
        if not path.exists() and (entry := self._skills.entry_of(wanted)):
            return entry
        if not path.exists() and (self._root / wanted).exists():
            path = (self._root / wanted).resolve()
        return str(path.relative_to(self._root) if path.is_relative_to(self._root) else path)


def values_after(stage: Stage, destination: Destination, lesson: Lesson) -> dict[str, str]:
    values = {
        "promotion_target": destination.target,
        "promotion_kind": destination.kind.value,
        "promotion_stage": stage.value,
    }
    if stage is Stage.ACTIVATE:
        values |= {
            "status": Status.PROMOTED.value,
            "promoted_to": destination.target,
            "promoted_at": date.today().isoformat(),
            "promoted_kind": destination.kind.value,
            "promoted_count": str(lesson.count),
        }
    return values
