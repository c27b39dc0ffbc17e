"""Taking out the text that no case is seen to need."""

from gitork.search.averages import Averages
from gitork.search.credit import Credit
from gitork.search.edits import Edit
from gitork.search.experiment import BATCH, Experiment, Probe
from gitork.search.needs import Searching
from gitork.search.probes import Question, most_telling

_RUNS_A_REMOVAL = 4  # with fewer, neighbouring pieces are tried together
_MOST_REMOVALS = 100
_WORTH_A_RUN = 0.002
_NEEDED = 0.5  # the chance that taking a piece out breaks something, at which it stays
_AFFORDABLE = 0.01  # of the mean score, from 0 to 1


def prune_by_requirement(experiment: Experiment, kept: frozenset[Edit]) -> Searching[list[Edit]]:
    """Finds which requirements need any of the text, and then which piece each of them needs."""
    removals, credit = _removals(experiment, kept), Credit()
    if not removals:
        return []
    for removal in removals:
        credit.add_edit(removal)
    credit.learn(each for each in experiment.observations if each.on == kept)
    cases = experiment.least_recent(experiment.cases)
    survey = [Probe(case, kept) for case in cases if case not in credit.cases]
    survey += [Probe(case, kept.union(removals)) for case in cases]
    credit.learn((yield from experiment.run(survey)), rounds=2)
    while experiment.runs_left:
        question = Question(frozenset(removals), kept.union(_spare(credit)), focus=1, fatigue=2)
        offers = most_telling(credit, question, credit.cases, BATCH, experiment.dice)
        if not offers or offers[0].worth < _WORTH_A_RUN:
            break
        credit.learn((yield from experiment.run([offer.probe for offer in offers])), rounds=2)
    return _spare(credit)


def prune_on_average(experiment: Experiment, kept: frozenset[Edit]) -> Searching[list[Edit]]:
    """Leaves each piece out of half the runs, and sees what that does to the mean score."""
    removals, averages = _removals(experiment, kept), Averages(experiment.cases)
    for removal in removals:
        averages.add_edit(removal)
    while removals and experiment.runs_left:
        probes = [
            Probe(case, kept.union(each for each in removals if experiment.dice.random() < 0.5))
            for case in experiment.least_recent(BATCH)
        ]
        averages.learn((yield from experiment.run(probes)))
    return [
        each for each in removals if averages.effect(each) - averages.error(each) / 2 > -_AFFORDABLE
    ]


def _removals(experiment: Experiment, kept: frozenset[Edit]) -> list[Edit]:
    most = min(experiment.runs_left // _RUNS_A_REMOVAL, _MOST_REMOVALS)
    return experiment.text.removals(kept, most)


def _spare(credit: Credit) -> list[Edit]:
    beliefs = credit.beliefs.items()
    return [edit for edit, belief in beliefs if belief.was_run and belief.kinds.breaks < _NEEDED]
