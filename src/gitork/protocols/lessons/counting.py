"""Counting a lesson again, finding the one to count, and the queue of those that are due."""

from pathlib import Path

from gitork.errors import FileError
from gitork.files import replace_file
from gitork.protocols.lessons.lesson import DUE_AT, Lesson, LessonStatus
from gitork.protocols.lessons.location import INDEX
from gitork.protocols.lessons.memory import Edit, Scan, edit, scan
from gitork.protocols.search import ranked
from gitork.text import listed, one_line
from gitork.translation import tr

_LEAST_SIMILARITY = 0.2
_MOST_LINES = 20  # a long message reaches the agent only as a preview


def bump(path: Path, *, critical: bool = False, dry: bool = False) -> Edit:
    def changes(lesson: Lesson) -> dict[str, str]:
        values = {"count": str(lesson.count + 1)}
        if critical and not lesson.critical:
            values["critical"] = "true"
        due = critical or lesson.critical or lesson.count + 1 >= DUE_AT
        if lesson.status is LessonStatus.ACTIVE and due:
            values["status"] = LessonStatus.PROMOTE.value
        if lesson.status is LessonStatus.PROMOTED and lesson.promoted_count is None:
            values["promoted_count"] = str(lesson.count)  # it was promoted by hand
        return values

    return edit(path, changes, dry=dry)


def similar(found: Scan, text: str) -> list[tuple[Lesson, float]]:
    def texts(lesson: Lesson) -> tuple[str, str]:
        return lesson.description or lesson.name, f"{lesson.name}\n{lesson.body}"

    return ranked(text, found.lessons, texts, _LEAST_SIMILARITY)


def due(found: Scan) -> list[Lesson]:
    return [lesson for lesson in found.lessons if lesson.is_due]


def goal(lesson: Lesson) -> str:
    return tr("Systematize: {name}", name=one_line(lesson.name))


def queue_lines(found: Scan) -> list[str]:
    lines = []
    for lesson in due(found):
        facts = [tr("critical")] if lesson.critical else []
        facts.append(tr("count {count}", count=lesson.count))
        if lesson.recurrences:
            facts.append(tr("recurred after its promotion"))
        if lesson.is_under_way:
            facts.append(tr("next {stage}", stage=lesson.stages_left[0]))
        facts.append(one_line(found.name_of(lesson.path)))
        lines.append("- " + tr("{name} ({facts})", name=goal(lesson), facts=listed(facts)))
    return lines


def save_queue(found: Scan, path: Path) -> None:
    memories = [each.path for each in found.lessons] + [Path(f.path) for f in found.unparsable]
    memories += [each for each in found.out_of_scope if b"---" in each.read_bytes()[:6]]
    memories += [folder / INDEX for folder in found.folders]
    if path.exists() and path.resolve() in map(Path.resolve, memories):
        raise FileError(str(path), None, tr("is a memory file"), tr("give --out another path"))
    lines = [*queue_lines(found), "", found.tally.line()]
    replace_file(path, "\n".join(lines).lstrip() + "\n")


def queue_briefing(*folders: Path) -> str:
    """The queue as an agent is shown it at the start of its work.

    It is empty when nothing is due and every file could be read.
    """
    found = scan(*folders)
    lines = queue_lines(found)[:_MOST_LINES]
    if not (lines or found.unparsable):
        return ""
    if lines:
        headline = tr(
            "Add these lessons to the candidate goals (`git ork learn queue` lists them all):"
        )
        lines.insert(0, headline)
    return "\n".join([*lines, found.tally.line()])
