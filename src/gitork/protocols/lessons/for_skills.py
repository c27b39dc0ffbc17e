"""What the skill loop needs from the lessons: those aimed at a skill, and word of their fate."""

from pathlib import Path

from gitork.protocols.lessons.destinations import DestinationKind
from gitork.protocols.lessons.lesson import Lesson, LessonStage
from gitork.protocols.lessons.memory import edit, memory_folders, scan
from gitork.protocols.lessons.promotion import Destination, values_after
from gitork.protocols.lessons.skill_targets import SkillTargets
from gitork.repo.git import Repo


def lessons_by_skill(repo: Repo, folder: Path | None = None) -> dict[str, list[Lesson]]:
    """The lessons whose DESIGN chose a skill, and that no version of it holds yet."""
    skills, aimed = SkillTargets(repo), dict[str, list[Lesson]]()
    for lesson in scan(*memory_folders(repo, folder)).lessons:
        untested = lesson.is_under_way and LessonStage.TEST in lesson.stages_left
        name = skills.name_of(lesson.target) if untested else None
        if name and not skills.is_version(lesson.target):
            aimed.setdefault(name, []).append(lesson)
    return aimed


def record_version(path: Path, tag: str, *, won: bool) -> Lesson:
    """Notes in a lesson that a version of a skill now holds it.

    A win in a bake-off counts as its TEST, and completes it. A release does not.
    """
    stage = LessonStage.ACTIVATE if won else LessonStage.IMPLEMENT
    return edit(
        path, lambda lesson: values_after(stage, Destination(tag, DestinationKind.SKILL), lesson)
    ).after
