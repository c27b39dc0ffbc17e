"""The figures of use, brought up to date."""

from collections.abc import Iterator
from contextlib import contextmanager

from gitork.ledger.records import ImportedVersion
from gitork.repo.git import Repo
from gitork.skills.history import HistoryStep
from gitork.usage.checkout import checkout_of
from gitork.usage.health import Figures, figures_by_version
from gitork.usage.outputs import look_for_corrections
from gitork.usage.store import Store, open_store
from gitork.usage.versions import label_contents


def version_figures(repo: Repo, steps: list[HistoryStep]) -> dict[str, Figures]:
    """The usage figures of each version in one skill's history, by its label."""
    if not steps:
        return {}
    skill = steps[0].record.skill
    with current_store(repo) as store:
        label_contents(store, [skill])
        collected = figures_by_version(store, skill)
    figures = {step.label: collected.get(step.label, Figures()) for step in steps}
    for step in steps:
        if isinstance(record := step.record, ImportedVersion):
            carried = Figures.from_averages(record.uses, record.success_rate, record.average_edits)
            figures[step.label] = figures[step.label].plus(carried)
    return figures


@contextmanager
def current_store(repo: Repo) -> Iterator[Store]:
    """The usage store, with the corrections that people have made by now."""
    with open_store(checkout_of(repo), create=False) as store:
        with store.writing():
            look_for_corrections(store, reviewed=False)
        yield store
