"""`metrics.json` and `edit-patterns.jsonl`, as totals in the usage store."""

import json
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from gitork.orchestkit.formats import BySkill, EditEvent, Metrics
from gitork.orchestkit.inputs import Account, skill_for
from gitork.skills.discovery import Catalog
from gitork.usage.health import Figures
from gitork.usage.store import Store

METRICS = ".claude/feedback/metrics.json"
EDITS = ".claude/feedback/edit-patterns.jsonl"

Totals = dict[str, tuple[Figures, dict[str, int]]]  # by skill; each pattern with its uses


@dataclass
class _Edits:
    events: int = 0
    # Its log has a line for each edit. Those of one session are taken as one use.
    by_use: dict[str | int, set[str]] = field(default_factory=lambda: defaultdict(set))


def plan_usage(
    root: Path, catalog: Catalog, store: Store, metrics_account: Account, edits_account: Account
) -> Totals:
    """The totals that differ from what an earlier import left."""
    metrics, entries = _read_metrics(root, catalog, metrics_account)
    edits = _read_edits(root, catalog, edits_account)
    changed: Totals = {}
    for skill in metrics.keys() | edits.keys():
        stored = store.rows("SELECT * FROM imported WHERE skill = ?", skill)
        old = (Figures(*stored[0][2:-1]), json.loads(stored[0][-1])) if stored else (Figures(), {})
        # What a missing file once gave stays.
        figures, patterns = metrics.get(skill, old[0]), old[1]
        if skill in edits:
            uses = edits[skill].by_use.values()
            # A log that was trimmed since takes nothing away.
            patterns = dict(Counter(patterns) | Counter(name for names in uses for name in names))
            figures = figures._replace(uses=max(figures.uses, len(uses)))
        figures = figures._replace(uses=max([figures.uses, *patterns.values()]))
        metrics_account.take(new=not stored or figures != old[0], number=entries[skill])
        if skill in edits:
            edits_account.take(new=not stored or patterns != old[1], number=edits[skill].events)
        if not stored or (figures, patterns) != old:
            changed[skill] = figures, patterns
    return changed


def store_usage(store: Store, totals: Totals) -> None:
    with store.writing():
        for skill, (figures, patterns) in totals.items():
            row = (skill, time.time(), *figures, json.dumps(patterns))
            store.run("REPLACE INTO imported VALUES (?, ?, ?, ?, ?, ?, ?, ?)", *row)


def _read_metrics(
    root: Path, catalog: Catalog, account: Account
) -> tuple[dict[str, Figures], Counter[str]]:
    file = account.file(root, METRICS, BySkill)
    figures: dict[str, Figures] = {}
    entries = Counter[str]()  # `name` and `ork:name` are one skill
    for skill_id, value in file.skills.items() if file else ():
        place = f"{METRICS}: skills.{skill_id}"
        if not (found := account.entry(value, place, Metrics)):
            continue
        if (found.successes or 0) > found.uses:
            account.fail(f"{place}: has more successes than uses")
        elif skill := skill_for(catalog, skill_id, account):
            known = found.successes is not None and found.uses
            rate = (found.successes or 0) / found.uses if known else None
            these = Figures.from_averages(found.uses, rate, found.average_edits)
            figures[skill.name] = figures.get(skill.name, Figures()).plus(these)
            entries[skill.name] += 1
    return figures, entries


def _read_edits(root: Path, catalog: Catalog, account: Account) -> dict[str, _Edits]:
    edits: dict[str, _Edits] = defaultdict(_Edits)
    for number, event in enumerate(account.lines(root, EDITS, EditEvent)):
        if skill := skill_for(catalog, event.skill_id, account):
            session = event.session_id if event.session_id != "unknown" else None
            edits[skill.name].events += 1
            edits[skill.name].by_use[session or number].update(event.patterns)
    return dict(edits)
