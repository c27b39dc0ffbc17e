"""What an agent and its user are told when a session starts."""

import os

from gitork.skills.layout import ENTRY, Skill
from gitork.translation import choosing_with, speaking, tr
from gitork.usage.checkout import Checkout
from gitork.usage.faults import logged
from gitork.usage.lessons_due import lessons_due
from gitork.usage.store import has_store, open_store

_RECENT_USES = 500
_MOST_SKILLS = 20
_LONGEST = 9_000  # Claude Code replaces a longer text with the path of a file


def briefing(checkout: Checkout) -> str:
    """The alerts and the lessons that are due, or "" when there is nothing to say.

    A section that fails does not silence the others.
    """
    sections = []
    for section in (_alerts, lessons_due):
        with logged(checkout, "SessionStart"):
            sections.append(section(checkout))
    return "\n\n".join(filter(None, sections))[:_LONGEST]


def _alerts(checkout: Checkout) -> str:
    if not has_store(checkout):
        return ""
    from gitork.usage.health import alerts_for
    from gitork.usage.shares import shares_of

    with open_store(checkout) as store, choosing_with(checkout.language):
        used = store.rows(
            """SELECT DISTINCT skill, path FROM contents JOIN (
                SELECT skill, max(id) AS latest FROM (
                    SELECT id, skill FROM uses ORDER BY id DESC LIMIT ?)
                GROUP BY skill ORDER BY latest DESC LIMIT ?
            ) USING (skill) ORDER BY latest DESC""",
            _RECENT_USES,
            _MOST_SKILLS,
        )
        skills = map(Skill._make, used)
        here = [skill for skill in skills if os.path.exists(checkout.file(skill.file(ENTRY)))]
        by_skill = alerts_for(store, list(shares_of(store, here).values()))
    alerts = [alert for each in by_skill.values() for alert in each]
    if not alerts:
        return ""
    with speaking(checkout.language()):
        lines = [
            tr("- {message}. Suggested: {command}", message=alert.message, command=alert.command)
            for alert in alerts
        ]
        heading = tr("gitork has alerts about skills. Only the user decides on a rollback.")
    return "\n".join([heading, *lines])
