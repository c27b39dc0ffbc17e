"""What use has shown: of every skill in brief, and of one in full."""

from dataclasses import dataclass, replace
from pathlib import Path

from gitork.evolution.answers import Answers, Event, read_events, shared_ledger
from gitork.evolution.figures import current_store
from gitork.evolution.named_patterns import named_patterns, own
from gitork.evolution.patterns import Pattern
from gitork.evolution.settings import Thresholds
from gitork.evolution.suggestions import Suggestion, pending
from gitork.protocols.lessons.for_skills import lessons_by_skill
from gitork.repo.git import Repo
from gitork.repo.settings import shared_settings
from gitork.skills.discovery import Catalog
from gitork.skills.layout import Skill
from gitork.usage.health import Alert, Figures, alerts_for, figures_of
from gitork.usage.outputs import findings_key
from gitork.usage.shares import Share, shares_of
from gitork.usage.store import Store

_MOST_NOTES = 5
_RULES = 9  # raise it when the finding of patterns changes, to expire what is remembered


@dataclass(frozen=True)
class Health:
    """How one skill is doing in use: its figures, its suggestions and its alerts."""

    skill: Skill
    called: str  # its name, or its path if another skill has that name
    figures: Figures
    suggestions: list[Suggestion]
    alerts: list[Alert]

    def as_json(self) -> dict[str, object]:
        return {
            "name": self.skill.name,
            "path": self.skill.shown_path,
            **self.figures.as_json(),
            "suggestions": [suggestion.id for suggestion in self.suggestions],
            "alerts": [alert._asdict() for alert in self.alerts],
        }


@dataclass(frozen=True)
class Analysis(Health):
    """A skill's health, with the patterns and the feedback behind it."""

    patterns: list[Pattern]
    notes: list[tuple[bool, str]]  # the latest feedback that came with words
    thresholds: Thresholds

    def as_json(self) -> dict[str, object]:
        return super().as_json() | {
            "patterns": [pattern.as_json() for pattern in self.patterns],
            "feedback": [{"ok": ok, "text": text} for ok, text in self.notes],
        }


def report(repo: Repo) -> list[Health]:
    """The health of every skill, for `git ork report`."""
    catalog = Catalog(repo)
    with current_store(repo) as store:
        analyst = _Analyst(repo, store)
        by_name = sorted(catalog.skills, key=lambda skill: skill.name)
        shares = list(shares_of(store, by_name).values())
        alerts = alerts_for(store, [share for share in shares if share.contents])
        healths = []
        for share in shares:
            figures = figures_of(store, share)
            suggestions = analyst.suggestions(share, analyst.due(share) if figures.uses else [])
            healths.append(
                Health(share.skill, share.called, figures, suggestions, alerts.get(share.skill, []))
            )
        analyst.remember()
    return healths


def analyze(repo: Repo, name: str, memory: Path | None = None) -> Analysis:
    """All that use has shown of one skill. `memory` is the folder that holds the lessons."""
    catalog = Catalog(repo)
    skill = catalog.find(name)
    with current_store(repo) as store:
        analyst = _Analyst(repo, store, memory)
        share = shares_of(store, [skill, *catalog.named(skill.name)])[skill]
        patterns = analyst.patterns(share)
        notes = store.rows(
            f"""SELECT feedback, note FROM uses WHERE skill = ? AND note > ''
            AND content IN ({share.content_ids}) ORDER BY id DESC LIMIT ?""",
            skill.name,
            _MOST_NOTES,
        )
        return Analysis(
            skill=skill,
            called=share.called,
            figures=figures_of(store, share),
            suggestions=analyst.suggestions(share, patterns),
            alerts=alerts_for(store, [share])[skill],
            patterns=patterns,
            notes=[(bool(ok), text) for ok, text in notes],
            thresholds=analyst.thresholds,
        )


class _Analyst:
    """Works a skill's patterns out again only when its uses, answers or settings have changed."""

    def __init__(self, repo: Repo, store: Store, memory: Path | None = None) -> None:
        settings, ledger = shared_settings(repo), shared_ledger(repo)
        self._store = store
        self._lessons = lessons_by_skill(repo, memory)
        self._named = named_patterns(settings)
        self.thresholds = Thresholds.read(settings)
        self._rules = repr([_RULES, self.thresholds, own(settings)])
        self._fresh: list[tuple[str, str, object]] = []
        stored = store.recall("events", repr(ledger.tips))
        if stored is None:
            stored = read_events(ledger)
            self._fresh.append(("events", repr(ledger.tips), stored))
        self._events = {name: [Event(*each) for each in events] for name, events in stored.items()}

    def patterns(self, share: Share) -> list[Pattern]:
        # It is slow to load, and most reports find their patterns remembered.
        from gitork.evolution.finding_patterns import find_patterns

        answers = self._answers_of(share)
        return find_patterns(self._store, share, self._named, self.thresholds, answers)

    def due(self, share: Share) -> list[Pattern]:
        """The patterns that are suggested, without their samples."""

        def work_out() -> list[Pattern]:
            patterns = self.patterns(share)
            return [replace(each, samples=[]) for each in patterns if each.status == "suggested"]

        if not share.owns_name:  # a name has one memo, which expires with its corrections
            return work_out()
        revision = self._store.rows(
            """SELECT sum(revision), (SELECT at FROM imported WHERE skill = ?1)
            FROM contents WHERE skill = ?1""",
            share.skill.name,
        )
        key = findings_key(share.skill.name)
        basis = f"{revision} {share.contents} {self._answers_of(share)} {self._rules}"
        stored = self._store.recall(key, basis)
        if stored is None:
            stored = list(map(vars, work_out()))
            self._fresh.append((key, basis, stored))
        return [Pattern(**each) for each in stored]

    def suggestions(self, share: Share, patterns: list[Pattern]) -> list[Suggestion]:
        lessons = self._lessons.get(share.skill.name, []) if share.owns_name else []
        return pending(patterns, lessons, self._answers_of(share))

    def remember(self) -> None:
        """Stores what was worked out, all at the end, so that hooks never wait for an analysis."""
        with self._store.writing():
            for memo in self._fresh:
                self._store.memorize(*memo)

    def _answers_of(self, share: Share) -> Answers:
        events = self._events.get(share.skill.name, [])
        return Answers.after(event for event in events if share.covers(event.path))
