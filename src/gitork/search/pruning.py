"""Taking out the text that no case is seen to need."""

from gitork.search.averages import Averages
from gitork.search.credit import Credit
from gitork.search.edits import Edit
from gitork.search.experiment import BATCH, Experiment, Probe
from gitork.search.needs import Searching
from gitork.search.probes import Question, most_telling

_RUNS_A_REMOVAL = 4  # with fewer, neighbouring pieces are tried together
_MOST_REMOVALS = 100
_RUNS_A_CASE = 6  # with fewer, only some cases are looked at
_WIDE_BATCH = 64  # for runs that are not chosen by those before them
_WORTH_A_RUN = 0.002
_RUNS_THAT_SHOULD_VARY = 40
_NEEDED = 0.6  # the chance that taking a piece out breaks something, at which it stays
_AFFORDABLE = 0.01  # of the mean score, from 0 to 1


def prune_by_requirement(experiment: Experiment, kept: frozenset[Edit]) -> Searching[list[Edit]]:
    """Looks at each case with half of the text left out, and then follows up what failed."""
    removals, credit = _removals(experiment, kept), Credit()
    if not removals:
        return []
    for removal in removals:
        credit.add_edit(removal)
    credit.learn(each for each in experiment.observations if each.on == kept)
    affordable = max(experiment.runs_left // _RUNS_A_CASE, BATCH)
    cases = experiment.least_recent(min(experiment.cases, affordable))
    survey = [Probe(case, kept) for case in cases if case not in credit.cases]
    survey += [Probe(case, kept | _half_of(removals, experiment)) for case in cases]
    credit.learn((yield from experiment.run(survey)), rounds=2)
    while experiment.runs_left and not _shows_nothing(experiment):
        credit.find_alike(experiment.failures)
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
    while removals and experiment.runs_left and not _shows_nothing(experiment):
        size = BATCH if experiment.scores_never_move else _WIDE_BATCH
        probes = [
            Probe(case, kept | _half_of(removals, experiment))
            for case in experiment.least_recent(size)
        ]
        averages.learn((yield from experiment.run(probes)))
    return [
        each for each in removals if averages.effect(each) - averages.error(each) / 2 > -_AFFORDABLE
    ]


def _shows_nothing(experiment: Experiment) -> bool:
    return experiment.runs >= _RUNS_THAT_SHOULD_VARY and experiment.scores_never_move


def _removals(experiment: Experiment, kept: frozenset[Edit]) -> list[Edit]:
    most = min(experiment.runs_left // _RUNS_A_REMOVAL, _MOST_REMOVALS)
    return experiment.text.removals(kept, most)


def _half_of(removals: list[Edit], experiment: Experiment) -> frozenset[Edit]:
    return frozenset(each for each in removals if experiment.dice.random() < 0.5)


def _spare(credit: Credit) -> list[Edit]:
    beliefs = credit.beliefs.items()
    return [edit for edit, belief in beliefs if belief.was_run and belief.kinds.breaks < _NEEDED]
