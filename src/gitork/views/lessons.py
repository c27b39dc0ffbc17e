"""Lessons: as a list, after a bump, and on their way to a destination."""

from collections.abc import Sequence

from gitork.protocols.lessons.lesson import Lesson, LessonStatus
from gitork.protocols.lessons.memory import Edit
from gitork.text import one_line, shell_word
from gitork.views.terminal import columns, command, lines, say


def lesson_json(lesson: Lesson) -> dict[str, object]:
    return {
        "name": lesson.name,
        "file": str(lesson.path),
        "description": lesson.description,
        "count": lesson.count,
        "status": lesson.status,
        "critical": lesson.critical,
        "due": lesson.is_due,
        "promoted_to": lesson.promoted_to or None,
        "promoted_at": lesson.promoted_at or None,
        "recurrences": lesson.recurrences,
        "next_stage": lesson.stages_left[0] if lesson.is_under_way else None,
    }


def show_lessons(lessons: Sequence[Lesson]) -> None:
    def row(lesson: Lesson) -> list[str]:
        marks = ["critical"] if lesson.critical else []
        if lesson.is_due:
            marks.append("due")
        if lesson.is_under_way:
            marks.append(f"next {lesson.stages_left[0]}")
        if lesson.promoted_to:
            marks.append(f"to {lesson.promoted_to}")
        name = f"{lesson.name} ({', '.join(marks)})" if marks else lesson.name
        return [str(lesson.count), lesson.status, name]

    if lessons:
        columns(["count", "status", "lesson"], map(row, lessons))
    for lesson in (each for each in lessons if each.recurrences):
        say(_recurrence(lesson), "yellow")


def show_similar(matches: Sequence[tuple[Lesson, float]]) -> None:
    if not matches:
        say("No similar lesson. Write a new memory.")
        return
    rows = (
        [f"{score:.2f}", str(each.count), each.path.name, each.description or each.name]
        for each, score in matches
    )
    columns(["match", "count", "file", "lesson"], rows)


def show_bump(edit: Edit, handle: str, *, dry: bool) -> None:
    before, after = edit.before, edit.after
    status = after.status if before.status is after.status else f"{before.status} -> {after.status}"
    facts = [f"count {before.count} -> {after.count}", f"status {status}"]
    if after.critical:
        facts.append("critical")
    remark = " (dry run, nothing written)" if dry else ""
    lines([f"{one_line(after.name)}: {', '.join(facts)}{remark}"])
    if after.recurrences:
        say(_recurrence(after), "yellow")
    if after.is_due and not dry:
        command(f"git ork learn promote {handle} --to PATH", "Next: ")


def show_progress(
    lesson: Lesson, file: str, options: str, evolvable_skill: str | None = None
) -> None:
    name = one_line(lesson.name)
    if not lesson.is_under_way:
        if lesson.status is LessonStatus.PROMOTED:
            say(
                f"{name} is PROMOTED to {lesson.promoted_to} ({lesson.promoted_kind}).",
                "bold green",
            )
        return
    say(f"{name}: {lesson.stage} is done, on the way to {lesson.target} ({lesson.target_kind}).")
    if evolvable_skill:
        command(
            f"git ork evolve {shell_word(evolvable_skill)}{options}", "It is now a suggestion: "
        )
    else:
        command(f"git ork learn promote {file}{options} --done {lesson.stages_left[0]}", "Next: ")


def _recurrence(lesson: Lesson) -> str:
    kinds = lesson.promoted_kind.stronger() if lesson.promoted_kind else []
    options = f": {', '.join(kinds)}" if kinds else ""
    return one_line(
        f"{lesson.name} has recurred since its promotion to {lesson.promoted_to or 'a mechanism'},"
        f" and needs a stronger destination{options}."
    )
