"""What use has shown: of every skill in brief, of one in full, and of one's versions."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from gitork.evolution.answers import Answers, read_answers, shared_ledger
from gitork.evolution.named_patterns import named_patterns, own
from gitork.evolution.patterns import Pattern, find_patterns
from gitork.evolution.settings import Thresholds
from gitork.evolution.suggestions import Suggestion, pending
from gitork.ledger.records import ImportedVersion
from gitork.protocols.lessons.for_skills import lessons_by_skill
from gitork.repo.git import Repo
from gitork.repo.settings import shared_settings
from gitork.skills.discovery import Catalog
from gitork.skills.history import HistoryStep
from gitork.skills.layout import Skill
from gitork.usage.checkout import checkout_of
from gitork.usage.health import TOTALS, Alert, Figures, alerts_for, figures_by_version
from gitork.usage.outputs import findings_key, look_for_corrections
from gitork.usage.store import Store, open_store
from gitork.usage.versions import label_contents

_MOST_NOTES = 5
_RULES = 3  # raise it when the finding of patterns changes, to expire what is remembered


@dataclass(frozen=True)
class Health:
    """How one skill is doing in use: its figures, its suggestions and its alerts."""

    skill: Skill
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
    with _current_store(repo) as store:
        analyst, figures = _Analyst(repo, store), _figures(store)
        skills = _originals(catalog, store)
        alerts: dict[str, list[Alert]] = {skill.name: [] for skill in skills}
        for alert in alerts_for(store, [skill for skill in skills if skill.name in figures]):
            alerts[alert.skill].append(alert)
        healths = [
            Health(
                skill,
                figures.get(skill.name, Figures()),
                analyst.suggestions(skill, analyst.due(skill) if skill.name in figures else []),
                alerts[skill.name],
            )
            for skill in skills
        ]
        analyst.remember()
    return healths


def analyze(repo: Repo, name: str, memory: Path | None = None) -> Analysis:
    """All that use has shown of one skill. `memory` is the folder that holds the lessons."""
    skill = Catalog(repo).find(name)
    with _current_store(repo) as store:
        analyst = _Analyst(repo, store, memory)
        patterns = analyst.patterns(skill)
        notes = store.rows(
            """SELECT feedback, note FROM uses WHERE skill = ? AND note > ''
            ORDER BY id DESC LIMIT ?""",
            skill.name,
            _MOST_NOTES,
        )
        return Analysis(
            skill=skill,
            figures=_figures(store).get(skill.name, Figures()),
            suggestions=analyst.suggestions(skill, patterns),
            alerts=alerts_for(store, [skill]),
            patterns=patterns,
            notes=[(bool(ok), text) for ok, text in notes],
            thresholds=analyst.thresholds,
        )


def version_figures(repo: Repo, steps: list[HistoryStep]) -> dict[str, Figures]:
    """The usage figures of each version in one skill's history, by its label."""
    if not steps:
        return {}
    skill = steps[0].record.skill
    with _current_store(repo) as store:
        label_contents(store, [skill])
        collected = figures_by_version(store, skill)
    figures = {step.label: collected.get(step.label, Figures()) for step in steps}
    for step in steps:
        if isinstance(record := step.record, ImportedVersion):
            carried = Figures.from_averages(record.uses, record.success_rate, record.average_edits)
            figures[step.label] = figures[step.label].plus(carried)
    return figures


@contextmanager
def _current_store(repo: Repo) -> Iterator[Store]:
    with open_store(checkout_of(repo), create=False) as store:
        with store.writing():
            look_for_corrections(store, reviewed=False)
        yield store


def _figures(store: Store) -> dict[str, Figures]:
    columns = f"SELECT skill, {', '.join(Figures._fields)} FROM"
    query = f"SELECT skill, {TOTALS} FROM ({columns} contents UNION ALL {columns} imported)"
    return {row[0]: Figures(*row[1:]) for row in store.rows(f"{query} GROUP BY skill")}


def _originals(catalog: Catalog, store: Store) -> list[Skill]:
    """One skill for each name, since usage goes by name: the sealed one, or the used one."""
    used = {Skill(*row) for row in store.rows("SELECT skill, path FROM contents WHERE uses")}
    groups = (catalog.named(name) for name in sorted({skill.name for skill in catalog.skills}))
    return [
        max(group, key=lambda skill: (catalog.is_sealed(skill), skill in used))
        if len(group) > 1
        else group[0]
        for group in groups
    ]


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
        stored = store.recall("answers", repr(ledger.tips))
        if stored is None:
            stored = {skill: asdict(each) for skill, each in read_answers(ledger).items()}
            self._fresh.append(("answers", repr(ledger.tips), stored))
        self._answers = {skill: Answers(**each) for skill, each in stored.items()}

    def patterns(self, skill: Skill) -> list[Pattern]:
        answers = self._answers_of(skill)
        return find_patterns(self._store, skill.name, self._named, self.thresholds, answers)

    def due(self, skill: Skill) -> list[Pattern]:
        """The patterns that are suggested, without their samples."""
        revision = self._store.rows(
            """SELECT sum(revision), (SELECT at FROM imported WHERE skill = ?1)
            FROM contents WHERE skill = ?1""",
            skill.name,
        )
        key, basis = findings_key(skill.name), f"{revision} {self._answers_of(skill)} {self._rules}"
        stored = self._store.recall(key, basis)
        if stored is None:
            due = (each for each in self.patterns(skill) if each.status == "suggested")
            stored = [vars(replace(each, samples=[])) for each in due]
            self._fresh.append((key, basis, stored))
        return [Pattern(**each) for each in stored]

    def suggestions(self, skill: Skill, patterns: list[Pattern]) -> list[Suggestion]:
        return pending(patterns, self._lessons.get(skill.name, []), self._answers_of(skill))

    def remember(self) -> None:
        """Stores what was worked out, all at the end, so that hooks never wait for an analysis."""
        with self._store.writing():
            for memo in self._fresh:
                self._store.memorize(*memo)

    def _answers_of(self, skill: Skill) -> Answers:
        return self._answers.get(skill.name) or Answers()
