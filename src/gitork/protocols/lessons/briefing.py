"""The queue as an agent is shown it at the start of its work."""

from pathlib import Path

from gitork.protocols.language import language_of
from gitork.protocols.lessons.counting import queue_lines
from gitork.protocols.lessons.memory import scan
from gitork.repo.git import Repo

_MOST_LINES = 20  # a long message reaches the agent only as a preview
_HEADLINE = {
    "en": "Add these lessons to the candidate goals (`git ork learn queue` lists them all):",
    "ja": "次の学びをゴール候補に加えてください(全件は `git ork learn queue`):",
}


def queue_briefing(repo: Repo, folder: Path) -> str:
    """Empty when nothing is due and every memory could be read."""
    found, language = scan(folder), language_of(repo)
    lines = queue_lines(found, language)[:_MOST_LINES]
    if not (lines or found.unparsable):
        return ""
    if lines:
        lines.insert(0, _HEADLINE[language])
    return "\n".join([*lines, found.tally.line(language)])
