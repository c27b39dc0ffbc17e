"""All that is known of each skill, from the gate and from use, for the report's page."""

from dataclasses import dataclass

from gitork.evolution.analysis import Health
from gitork.evolution.figures import version_figures
from gitork.ledger.records import Recheck, Record, Verdict
from gitork.repo.git import Repo
from gitork.repo.refs import resolve
from gitork.skills.diff import patch_of
from gitork.skills.history import steps_of
from gitork.skills.names import mere_namesakes
from gitork.skills.state import Branch, SkillState
from gitork.skills.timeline import Milestone, rechecks_of, timeline
from gitork.usage.health import Figures

_MOST_RECORDS = 10


@dataclass(frozen=True)
class Portrait:
    """One skill's section of the report: its health, its versions and its latest records."""

    health: Health
    milestones: list[Milestone]
    figures: dict[str, Figures]  # by the version's label
    latest: list[tuple[Record, str | None]]  # newest first, each with its patch
    earlier: int  # how many records are not among them
    rechecks: list[Recheck]  # oldest first

    @property
    def current(self) -> Milestone | None:
        return next((each for each in self.milestones if each.step.current), None)

    @property
    def latest_rechecks(self) -> list[Recheck]:
        """Of the version in effect, on each runner."""
        version = self.current.step.record.version if self.current else None
        of_it = (each for each in self.rechecks if each.champion_version == version)
        return list({each.runner.spec_key: each for each in of_it}.values())

    @property
    def shown(self) -> list[tuple[Record, str | None]]:
        """The latest records and rechecks, newest first."""
        records = [*self.latest, *((each, "") for each in self.latest_rechecks)]
        return sorted(records, key=lambda each: each[0].created_at, reverse=True)


def portraits(repo: Repo, healths: list[Health]) -> list[Portrait]:
    if not resolve(repo, "HEAD"):
        return list(map(_without_records, healths))
    branch = Branch.read(repo)
    versionless = mere_namesakes(branch, [health.skill for health in healths])
    return [
        _without_records(health) if health.skill in versionless else _portrait(branch, health)
        for health in healths
    ]


def _without_records(health: Health) -> Portrait:
    return Portrait(health, [], {}, [], 0, [])


def _portrait(branch: Branch, health: Health) -> Portrait:
    ledger, steps = branch.ledger, steps_of(SkillState(branch, health.skill))
    records = [r for r in ledger.records(health.skill.name) if r.version or isinstance(r, Verdict)]
    latest = [(record, patch_of(ledger, record)) for record in records[:_MOST_RECORDS]]
    figures = version_figures(branch.repo, steps)
    earlier, rechecks = len(records) - len(latest), rechecks_of(ledger, health.skill.name)
    return Portrait(health, timeline(ledger, steps), figures, latest, earlier, rechecks)
