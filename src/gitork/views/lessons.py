"""Lessons: as a list, after a bump, and on their way to a destination."""

from collections.abc import Sequence

from gitork.protocols.lessons.lesson import Lesson, LessonStatus
from gitork.protocols.lessons.memory import Edit, Scan
from gitork.text import listed, one_line, shell_word
from gitork.translation import tr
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
        marks = [tr("critical")] if lesson.critical else []
        if lesson.is_due:
            marks.append(tr("due"))
        if lesson.is_under_way:
            marks.append(tr("next {stage}", stage=lesson.stages_left[0]))
        if lesson.promoted_to:
            marks.append(tr("to {target}", target=lesson.promoted_to))
        name = lesson.name
        if marks:
            name = tr("{name} ({facts})", name=name, facts=listed(marks))
        return [str(lesson.count), lesson.status, name]

    if lessons:
        columns([tr("count"), tr("status"), tr("lesson")], map(row, lessons))
    for lesson in (each for each in lessons if each.recurrences):
        say(_recurrence(lesson), "yellow")


def show_similar(found: Scan, matches: Sequence[tuple[Lesson, float]]) -> None:
    if not matches:
        say(tr("No similar lesson. Write a new memory."))
        return
    rows = (
        [f"{score:.2f}", str(each.count), found.name_of(each.path), each.description or each.name]
        for each, score in matches
    )
    columns([tr("match"), tr("count"), tr("file"), tr("lesson")], rows)


def show_bump(edit: Edit, handle: str, *, dry: bool) -> None:
    before, after = edit.before, edit.after
    status = after.status if before.status is after.status else f"{before.status} -> {after.status}"
    facts = [
        tr("count {before} -> {after}", before=before.count, after=after.count),
        tr("status {status}", status=status),
    ]
    if after.critical:
        facts.append(tr("critical"))
    change = f"{one_line(after.name)}: {listed(facts)}"
    lines([tr("{change} (dry run, nothing written)", change=change) if dry else change])
    if after.recurrences:
        say(_recurrence(after), "yellow")
    if after.is_due and not dry:
        command(f"git ork learn promote {handle} --to PATH", tr("Next: "))


def show_progress(
    lesson: Lesson, file: str, options: str, evolvable_skill: str | None = None
) -> None:
    name = one_line(lesson.name)
    if not lesson.is_under_way:
        if lesson.status is LessonStatus.PROMOTED:
            say(
                tr(
                    "{name} is PROMOTED to {target} ({kind}).",
                    name=name,
                    target=lesson.promoted_to,
                    kind=lesson.promoted_kind,
                ),
                "bold green",
            )
        return
    say(
        tr(
            "{name}: {stage} is done, on the way to {target} ({kind}).",
            name=name,
            stage=lesson.stage,
            target=lesson.target,
            kind=lesson.target_kind,
        )
    )
    if evolvable_skill:
        command(
            f"git ork evolve {shell_word(evolvable_skill)}{options}", tr("It is now a suggestion: ")
        )
    else:
        command(
            f"git ork learn promote {file}{options} --done {lesson.stages_left[0]}", tr("Next: ")
        )


def _recurrence(lesson: Lesson) -> str:
    name, target = one_line(lesson.name), one_line(lesson.promoted_to)
    kinds = ", ".join(lesson.promoted_kind.stronger() if lesson.promoted_kind else [])
    if not (target and kinds):
        return tr(
            "{name} has recurred since its promotion, and needs a stronger destination.", name=name
        )
    return tr(
        "{name} has recurred since its promotion to {target}, and needs a "
        "stronger destination: {kinds}.",
        name=name,
        target=target,
        kinds=kinds,
    )
