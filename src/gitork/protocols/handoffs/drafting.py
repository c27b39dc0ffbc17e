"""A new brief, and what its executor should know that it cannot remember."""

import re
from collections.abc import Mapping, Sequence
from datetime import date
from itertools import count
from pathlib import Path

from gitork.files import read_text
from gitork.protocols.decisions.decision_set import DecisionSet
from gitork.protocols.forms import filled, template
from gitork.protocols.handoffs.papers import TEMPLATE
from gitork.protocols.lessons.counting import similar
from gitork.protocols.lessons.lesson import LessonStatus
from gitork.protocols.lessons.memory import Scan
from gitork.repo.git import Repo
from gitork.text import one_line
from gitork.translation import Language, tr

FOLDER = "handoffs"
_MOST_OFFERS = 5  # of each kind


def new_task_id(folder: Path) -> str:
    names = (f"TASK-{date.today():%Y%m%d}-{number:02}" for number in count(1))
    return next(name for name in names if not (folder / f"{name}.md").exists())


def file_for(folder: Path, task_id: str) -> Path:
    name = re.sub(r"[^\w-]+", "-", task_id).strip("-")[:60] or new_task_id(folder)
    return folder / f"{name}.md"


def related(repo: Repo | None, memory: Scan, topic: str) -> list[str]:
    """One line for each decision in force, and each lesson, that bears on the topic."""
    lines = []
    for record, _ in DecisionSet.in_work_tree(repo).search(topic)[:_MOST_OFFERS] if repo else []:
        decided = one_line(record.field("DECISION"))
        line = tr(
            "{id} ({path}): {summary}. {decision}",
            id=record.id,
            path=record.path,
            summary=record.summary,
            decision=decided,
        )
        lines.append(line.rstrip())
    lessons = [
        each for each, _ in similar(memory, topic) if each.status is not LessonStatus.ARCHIVED
    ]
    for lesson in lessons[:_MOST_OFFERS]:
        lines.append(one_line(f"{lesson.name}: {lesson.description or lesson.body}"))
    return lines


def brief_text(
    repo: Repo | None, language: Language, values: Mapping[str, str], context: Sequence[str]
) -> str:
    if context:
        lines = [values.get("CONTEXT", ""), *(f"- {line}" for line in context)]
        values = {**values, "CONTEXT": "\n".join(lines).strip()}
    return filled(_form(repo, language), values)


def _form(repo: Repo | None, language: Language) -> str:
    """The team's own template, if it is a form with our headings and not a page about one."""
    if repo and (repo.root / TEMPLATE).is_file():
        own = read_text(repo.root / TEMPLATE)
        if re.match(r"(# .*\n)?\s*## TASK_ID", own):
            return own
    return template("HANDOFF.md", language)
