"""Mending requirement by requirement, for cases whose requirements each pass or fail.

A draft is asked for the lasting failures of a few cases. Its edits are then tried on those cases
alone, in the combinations that tell most. Spare runs look for the next failures.
"""

from collections import Counter
from dataclasses import dataclass

from gitork.search.agenda import Agenda
from gitork.search.credit import Credit
from gitork.search.edits import Edit
from gitork.search.experiment import BATCH, Experiment, Observation, Probe
from gitork.search.needs import Mended, Searching
from gitork.search.probes import Question, most_telling
from gitork.search.requirement import Requirement

_RUNS_A_BATCH = 2  # for each draft
_KEPT_TILL_STALE = 5  # edits, after which a share of each batch always looks at other cases
_MOST_RUNS = 10  # for each draft
_WORTH_A_RUN = 0.015
_KEPT, _DROPPED = 0.4, 0.1  # by the chance that an edit mends
_LEAST_GAIN = 0.1  # in requirements, after those that it breaks


@dataclass
class _Draft:
    """A draft whose edits are on trial."""

    aims: list[Requirement]
    edits: list[Edit]
    runs: int = 0


class Mending:
    """The edits that are kept so far, and the drafts on trial."""

    def __init__(self, experiment: Experiment) -> None:
        self._experiment, self._credit = experiment, Credit()
        self._learn(experiment.observations)
        self._kept: frozenset[Edit] = frozenset()
        self._drafts: list[_Draft] = []
        self._tries = Counter[Requirement]()

    def go_on(self, until: int) -> Searching[None]:
        """Works until the search has made so many runs, or no failure is worth another draft."""
        experiment = self._experiment
        while experiment.runs_left and experiment.runs < until:
            yield from self._start_drafts()
            agenda = self._agenda()
            if not (self._drafts or agenda.has_hope):
                return
            probes = []
            for draft in self._drafts:
                probes += self._next_probes(draft)
                draft.runs += _RUNS_A_BATCH
            probes += [Probe(case, self._kept) for case in agenda.to_survey(BATCH - len(probes))]
            self._learn((yield from experiment.run(probes)))
            self._take_stock()

    def result(self) -> dict[Edit, Mended]:
        kept = {}
        for edit, belief in self._credit.beliefs.items():
            aims = sorted((aim.case, aim.name) for aim in belief.aims)
            if edit in self._kept and (mended := self._experiment.mended_by(edit, aims)):
                kept[edit] = mended
        return kept

    def _learn(self, observations: list[Observation]) -> None:
        self._credit.learn(observations)
        self._credit.find_alike(self._experiment.failures)

    def _agenda(self) -> Agenda:
        on_trial = (aim for draft in self._drafts for aim in draft.aims)
        return Agenda(self._experiment, self._credit, self._kept, self._tries, on_trial)

    def _start_drafts(self) -> Searching[None]:
        experiment, credit = self._experiment, self._credit
        at_once = BATCH // _RUNS_A_BATCH
        if len(self._kept) >= _KEPT_TILL_STALE:
            at_once -= 1
        for _ in range(2):  # once more, for those that came back empty
            room = at_once - len(self._drafts) if experiment.runs_left >= BATCH else 0
            if room < 1 or not (groups := self._agenda().worst_failures(room)):
                return
            shown = [[experiment.failures[aim.case, aim.name] for aim in aims] for aims in groups]
            drafts = yield from experiment.draft(self._kept, shown, credit.beliefs)
            for aims, edits in zip(groups, drafts, strict=True):
                self._tries.update(aims)
                for edit in edits:
                    credit.add_edit(edit, aims)
                if edits:
                    self._drafts.append(_Draft(aims, edits))
            if any(drafts):
                credit.learn()

    def _next_probes(self, draft: _Draft) -> list[Probe]:
        controls, (telling, worth) = self._controls(draft), self._telling(draft, _RUNS_A_BATCH)
        probes = [*controls[:1], *telling] if worth >= _WORTH_A_RUN else controls or telling
        return probes[:_RUNS_A_BATCH]

    def _telling(self, draft: _Draft, count: int) -> tuple[list[Probe], float]:
        """The probes of its cases that tell most, and what the best of them is worth."""
        cases = sorted({aim.case for aim in draft.aims})
        aimed_here = frozenset(
            edit
            for edit, belief in self._credit.beliefs.items()
            if any(aim.case in cases for aim in belief.aims)
        )
        question = Question(aimed_here, self._kept, focus=2, fatigue=10)
        offers = most_telling(self._credit, question, cases, count, self._experiment.dice)
        return [offer.probe for offer in offers], offers[0].worth

    def _controls(self, draft: _Draft) -> list[Probe]:
        """Runs of all that is kept but one edit, until its failure has been seen to come back.

        Otherwise an edit could have the credit for what another one mends.
        """
        controls = []
        for edit in filter(self._kept.__contains__, draft.edits):
            aim = max(draft.aims, key=lambda each: each.chance_mended_by(edit))
            others = self._kept - {edit}
            if not any(score < 1 and edit not in on and others <= on for on, score in aim.runs):
                controls.append(Probe(aim.case, others))
        return controls

    def _take_stock(self) -> None:
        """Keeps and drops edits, and ends the trial of each draft that has little more to tell."""
        beliefs = self._credit.beliefs
        chances = {edit: belief.kinds.mends for edit, belief in beliefs.items()}
        best_first = sorted(beliefs, key=lambda edit: -beliefs[edit].gain)
        self._kept = self._experiment.text.without_rivals(
            e for e in best_first if chances[e] > _KEPT and beliefs[e].gain > _LEAST_GAIN
        )
        self._credit.drop([e for e in beliefs if beliefs[e].was_run and chances[e] < _DROPPED])
        for draft in list(self._drafts):
            has_more = self._controls(draft) or self._telling(draft, 1)[1] >= _WORTH_A_RUN
            if draft.runs >= _MOST_RUNS or not has_more:
                self._drafts.remove(draft)
                self._credit.drop([e for e in draft.edits if e in beliefs and e not in self._kept])
