"""Raising the mean score, where no run can show that one requirement was mended.

The drafter is shown the latest failures of many cases. Every edit is then tried on every case, and
the better it looks, the more often it is on.
"""

from gitork.search.averages import Averages
from gitork.search.edits import Edit
from gitork.search.experiment import BATCH, Experiment, Probe, failures_in
from gitork.search.needs import Failure, Mended, Searching

_RUNS_A_DRAFT = 24
_MOST_DRAFTS = 16  # each edit adds to the cost of every later run's arithmetic
_LAST_RUNS = 32  # too few to judge another draft by
_MOST_CASES_SHOWN = 30
_PRICE = 0.003  # what new text must add to the mean score, from 0 to 1
_DARING = 0.5  # in standard errors: how far from its estimate an edit is given the benefit of doubt
_SECOND_THOUGHTS = 0.08  # how often an edit is on or off against all belief, in case that is wrong


def climb(experiment: Experiment) -> Searching[dict[Edit, Mended]]:
    averages = Averages(experiment.cases)
    for edit in experiment.edits:
        averages.add_edit(edit)
    averages.learn(experiment.observations)
    pace, next_draft = max(_RUNS_A_DRAFT, experiment.budget // _MOST_DRAFTS), 0
    last_runs = min(_LAST_RUNS, experiment.budget // 4)
    while experiment.runs_left:
        is_due = experiment.runs >= next_draft and experiment.runs_left >= last_runs
        if is_due and (failures := _latest_failures(experiment)):
            (edits,) = yield from experiment.draft(
                _best(experiment, averages), [failures], averages.edits
            )
            for edit in edits:
                averages.add_edit(edit)
            next_draft = experiment.runs + (pace if edits else 0)
        elif is_due and not experiment.edits and experiment.runs >= experiment.cases:
            break
        probes = [
            Probe(case, _drawn(experiment, averages)) for case in experiment.least_recent(BATCH)
        ]
        averages.learn((yield from experiment.run(probes)))
    best = _best(experiment, averages)
    seen = {e: experiment.mended_by(e, experiment.failures) for e in averages.edits if e in best}
    return {edit: mended for edit, mended in seen.items() if mended}


def _latest_failures(experiment: Experiment) -> list[Failure]:
    latest = {each.case: each for each in experiment.observations}
    worst = sorted(latest.values(), key=lambda each: each.graded.score)[:_MOST_CASES_SHOWN]
    return [failure for each in worst for failure in failures_in(each)]


def _best(experiment: Experiment, averages: Averages) -> frozenset[Edit]:
    ranked = sorted(averages.edits, key=averages.effect, reverse=True)
    return experiment.text.without_rivals(e for e in ranked if averages.effect(e) > _price(e))


def _drawn(experiment: Experiment, averages: Averages) -> frozenset[Edit]:
    def is_on(edit: Edit) -> bool:
        effect = experiment.dice.gauss(averages.effect(edit), _DARING * averages.error(edit))
        return (effect > _price(edit)) != (experiment.dice.random() < _SECOND_THOUGHTS)

    return frozenset(filter(is_on, averages.edits))


def _price(edit: Edit) -> float:
    return _PRICE if edit.adds else 0.0
