"""What follows from a report: the lessons to count, and the decisions to record."""

from typing import NamedTuple

from gitork.protocols.handoffs.follow_ups import Choice, Learning
from gitork.text import shell_word
from gitork.translation import tr


class FollowUp(NamedTuple):
    """One item of a report, with what to do about it."""

    field: str
    text: str
    match: str | None  # the similar lesson's file, or the related decision's id
    advice: str
    command: str | None


def after_learning(learning: Learning) -> FollowUp:
    text, lesson = learning
    if not lesson:
        advice = tr("No lesson is like it. If it should last, write a memory of type feedback.")
        return FollowUp("LEARNING", text, None, advice, None)
    advice = tr("The lesson {name} is like it. If they are the same, count it:", name=lesson.name)
    command = f"git ork learn bump {shell_word(str(lesson.path))}"
    return FollowUp("LEARNING", text, str(lesson.path), advice, command)


def after_choice(choice: Choice) -> FollowUp:
    text, record = choice
    command = (
        f"git ork decision new {shell_word(choice.title)} --set {shell_word(f'DECISION={text}')}"
    )
    if not record:
        return FollowUp("DECISIONS", text, None, tr("If it should last, record it:"), command)
    advice = tr(
        "{id} ({summary}) may bear on it. If this is new, record it:",
        id=record.id,
        summary=record.summary,
    )
    return FollowUp("DECISIONS", text, record.id, advice, command)


def follow_up_lines(each: FollowUp) -> str:
    command = f"\n    {each.command}" if each.command else ""
    return f"{each.field}: {each.text}\n  {each.advice}{command}"
