"""Which edit mends or breaks which requirement, as far as all the runs so far can tell.

An edit's links to the requirements say what kind of edit it is, and its kind says how likely each
link is. The two views correct each other in turn, which is belief propagation. The pass rates, and
how common each kind of edit is, start from a guess and are then estimated from the runs.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from gitork.search.edits import Edit
from gitork.search.experiment import Observation
from gitork.search.likeness import Key, alike_failures
from gitork.search.needs import Failure
from gitork.search.requirement import Link, Rates, Requirement, given


class Kinds(NamedTuple):
    """The chance that an edit is of each kind. It may both mend and break, or do neither."""

    mends_few: float  # what it was drafted for, and little else
    mends_many: float
    breaks_few: float
    breaks_many: float

    @property
    def mends(self) -> float:
        return self.mends_few + self.mends_many

    @property
    def breaks(self) -> float:
        return self.breaks_few + self.breaks_many


_FEW, _MANY = 0.04, 0.3  # the share of the other cases that such an edit reaches
_NEW_TEXT = Kinds(0.15, 0.33, 0.07, 0.07)
_DRAFTED_DELETION = Kinds(0.15, 0.15, 0.3, 0.15)
_ANY_DELETION = Kinds(0.02, 0.02, 0.18, 0.18)
_FIRST_RATES = Rates(sound=0.85, weak=0.3, share_sound=0.5)
# What the guesses count for, against what is seen.
_GUESSED_EDITS, _GUESSED_RUNS, _GUESSED_REQUIREMENTS = 8, 30, 10
_ALIKE = 0.9  # that a wide mend reaches a failure which is described like one that it mends
_ALIKE_HARM = 0.6  # the same for a removal, and what it breaks
_GUESSED_LINKS = 8
_SUREST_LINK = 0.95
_TINY = 1e-12


@dataclass
class Belief:
    """What is believed of one edit."""

    first_guess: Kinds  # which is also its family: those with the same one are learned together
    aims: frozenset[Requirement]  # that the drafter was shown
    aim_by_chance: float  # that it would mend one of them, as it looked before any run
    kinds: Kinds
    gain: float = 0.0  # the requirements that it mends, less those that it breaks
    # As far as it changes many: those that it changes unasked, and those that it could have.
    reached: float = 0.0
    room: float = 0.0
    shares: dict[Requirement, float] = field(default_factory=dict)  # of each aim, if it mends
    # For a removal, which has no aims: the requirements that their own runs say it may break.
    suspected_harms: dict[Requirement, float] = field(default_factory=dict)
    surest_harm: float = 0.0  # the highest chance that it breaks any one requirement
    was_run: bool = False

    def certainty(self, *, mends: bool) -> float:
        """A removal stays in doubt until it is known what it breaks. It may only share a blame."""
        chance = self.kinds.mends if mends else self.kinds.breaks
        return chance if self.aims else min(chance, (1 + self.surest_harm) / 2)


class Credit:
    """The runs so far, and what they say of each edit that is still in question."""

    def __init__(self) -> None:
        self.rates = _FIRST_RATES
        self.cases: dict[int, dict[str, Requirement]] = {}
        self.beliefs: dict[Edit, Belief] = {}
        self.alike: dict[Requirement, list[Requirement]] = {}  # by how their failures are described
        self._dropped: list[Belief] = []
        self._requirements: list[Requirement] = []

    def add_edit(self, edit: Edit, aims: Sequence[Requirement] = ()) -> None:
        guess = _NEW_TEXT if edit.adds else _DRAFTED_DELETION if aims else _ANY_DELETION
        misses = math.prod(1 - _aim(aims) * max(each.unchanged()[0], 0.05) for each in aims)
        self.beliefs[edit] = Belief(guess, frozenset(aims), 1 - misses, self._expected(guess))
        for requirement in self._requirements:
            requirement.links[edit] = Link()

    def drop(self, edits: Sequence[Edit]) -> None:
        if not edits:
            return
        for edit in edits:
            self._dropped.append(self.beliefs.pop(edit))
            for requirement in self._requirements:
                requirement.unlink(edit)
        for requirement in self._requirements:
            requirement.weigh_runs(self.rates)
            requirement.find_causes()

    def learn(self, observations: Iterable[Observation] = (), rounds: int = 1) -> None:
        """Brings the beliefs up to date with these runs, and with any new edits."""
        for case, on, graded in observations:
            for edit in on & self.beliefs.keys():
                self.beliefs[edit].was_run = True
            for mark in graded.marks:
                self._requirement(case, mark.requirement).add_run(on, mark.score)
        if not self._requirements:
            return
        for requirement in self._requirements:
            requirement.weigh_runs(self.rates)
        guesses = {belief.first_guess for belief in self.beliefs.values()}
        expected = {guess: self._expected(guess) for guess in guesses}
        reaches = self._reaches()
        for _ in range(rounds):
            for edit, belief in reversed(self.beliefs.items()):
                self._weigh(edit, belief, expected[belief.first_guess], *reaches)
        for requirement in self._requirements:
            requirement.find_causes()
        self.rates = self._estimated_rates()

    def find_alike(self, failures: Mapping[Key, Failure]) -> None:
        known = {(each.case, each.name): each for each in self._requirements}
        alike = alike_failures({key: each for key, each in failures.items() if key in known})
        self.alike = {known[key]: [known[each] for each in keys] for key, keys in alike.items()}

    def _like(
        self, changed: Mapping[Requirement, float], carry: float, least: float
    ) -> dict[Requirement, float]:
        """The chance that an edit reaches each requirement which fails like one of these."""
        chances: dict[Requirement, float] = {}
        for each, chance in changed.items():
            for other in self.alike.get(each, ()):
                chances[other] = max(chances.get(other, least), carry * chance)
        return chances

    def _requirement(self, case: int, name: str) -> Requirement:
        known = self.cases.setdefault(case, {})
        if name not in known:
            known[name] = Requirement(case, name)
            known[name].links = {edit: Link() for edit in self.beliefs}
            self._requirements.append(known[name])
        return known[name]

    def _expected(self, guess: Kinds) -> Kinds:
        """What an edit is likely to be before it is run, going by the others of its family."""
        beliefs = (*self._dropped, *self.beliefs.values())
        seen = [each.kinds for each in beliefs if each.first_guess is guess and each.was_run]
        columns = zip([share * _GUESSED_EDITS for share in guess], *seen, strict=True)
        return Kinds(*(sum(column) / (_GUESSED_EDITS + len(seen)) for column in columns))

    def _estimated_rates(self) -> Rates:
        sound_runs = weak_runs = float(_GUESSED_RUNS)
        sound_total, weak_total = _FIRST_RATES.sound * sound_runs, _FIRST_RATES.weak * weak_runs
        started_sound = _FIRST_RATES.share_sound * _GUESSED_REQUIREMENTS
        for requirement in self._requirements:
            started_sound += requirement.chance_sound(frozenset())
            for on, score in requirement.runs:
                chance = requirement.chance_sound(on)
                sound_runs, sound_total = sound_runs + chance, sound_total + chance * score
                weak_runs, weak_total = weak_runs + 1 - chance, weak_total + (1 - chance) * score
        share = started_sound / (len(self._requirements) + _GUESSED_REQUIREMENTS)
        return Rates(sound_total / sound_runs, weak_total / weak_runs, share)

    def _chance_of_some(self, reach: float) -> float:
        """That an edit with this reach would meet any sound requirement."""
        return 1 - (1 - reach * self.rates.share_sound) ** len(self._requirements)

    def _reaches(self) -> tuple[float, float]:
        """The chance that an edit changes a given requirement, if it changes few, and if many."""
        per_case = len(self.cases) / len(self._requirements)
        reached = _GUESSED_LINKS + sum(each.reached for each in self.beliefs.values())
        room = _GUESSED_LINKS / (_MANY * per_case) + sum(
            each.room for each in self.beliefs.values()
        )
        return _FEW * per_case, max(reached / room, _MANY * per_case / 2)

    def _weigh(self, edit: Edit, belief: Belief, expected: Kinds, few: float, many: float) -> None:
        """Finds the edit's kind from its links, and then each link's odds from its kind."""
        aim = _aim(belief.aims)
        aimed, mends_few, mends_many, breaks_few, breaks_many = (_Reach() for _ in range(5))
        # What fails like something that it changes is far likelier to be changed too.
        near = self._like(belief.shares, _ALIKE, many)
        near_harm = self._like(belief.suspected_harms, _ALIKE_HARM, many)
        rooms = []
        for requirement in self._requirements:
            link = requirement.links[edit]
            requirement.count(link, -1)
            weak, sound = requirement.unchanged()
            rooms.append((requirement, link, weak, sound))
            if requirement in belief.aims:
                aimed.add(aim * weak, link.support)
            elif link.runs:
                mends_few.add(few * weak, link.support)
                mends_many.add(near.get(requirement, many) * weak, link.support)
            breaks_few.add(few * sound, 1 / link.support)
            breaks_many.add(near_harm.get(requirement, many) * sound, 1 / link.support)

        # An edit that mends anything mends something that it was drafted for.
        hit = aimed.some / belief.aim_by_chance if belief.aims else 1.0
        mending = _either(*expected[:2], hit * mends_few.any, hit * mends_many.any)
        of_few, of_many = self._chance_of_some(few), self._chance_of_some(many)
        breaking = _either(*expected[2:], breaks_few.some / of_few, breaks_many.some / of_many)
        kinds = belief.kinds = Kinds(*mending, *breaking)

        on_aim = kinds.mends * aimed.any / aimed.some
        on_few = kinds.breaks_few * breaks_few.any / breaks_few.some
        on_many = kinds.breaks_many * breaks_many.any / breaks_many.some
        belief.gain = belief.reached = belief.room = belief.surest_harm = 0.0
        belief.suspected_harms = {}
        for requirement, link, weak, sound in rooms:
            up, down = link.support, 1 / link.support
            if requirement in belief.aims:
                mends = on_aim * given(aim * weak, up)
                belief.shares[requirement] = min(mends / max(kinds.mends, _TINY), 1)
            elif requirement in near:
                mends = kinds.mends_many * given(near[requirement] * weak, up)
            else:
                widely = kinds.mends_many * given(many * weak, up)
                mends = widely + kinds.mends_few * given(few * weak, up)
                belief.reached += widely
                belief.room += kinds.mends_many * _room(weak, many, up)
            widely = on_many * given(near_harm.get(requirement, many) * sound, down)
            harms = widely + on_few * given(few * sound, down)
            belief.surest_harm = max(belief.surest_harm, harms)
            if not belief.aims and (by_own_runs := given(many * sound, down)) > 2 * many:
                belief.suspected_harms[requirement] = by_own_runs
            belief.reached += widely
            belief.room += kinds.breaks_many * _room(sound, many, down)
            link.mend_odds = _odds_before(mends, weak, up)
            link.harm_odds = _odds_before(harms, sound, down)
            requirement.count(link, 1)
            belief.gain += mends - harms


class _Reach:
    """How likely the runs are if an edit has each of many links by chance, against having none."""

    __slots__ = ("_none", "any")

    def __init__(self) -> None:
        self.any = self._none = 1.0

    def add(self, chance: float, support: float) -> None:
        self.any *= 1 + chance * (support - 1)
        self._none *= 1 - chance
        if self.any > 1e100:  # far past certainty, and short of overflow
            self.any = 1e100

    @property
    def some(self) -> float:
        """The part of `any` in which it has at least one link."""
        return max(self.any - self._none, _TINY)


def _aim(aims: Sequence[Requirement] | frozenset[Requirement]) -> float:
    """The chance that a useful edit is for a given one of the failures that were shown."""
    return min(1 / len(aims), 0.9) if aims else 0.0


def _either(one: float, other: float, support: float, others_support: float) -> tuple[float, float]:
    """Bayes's rule for two chances that exclude each other, each supported against neither."""
    whole = 1 + one * (support - 1) + other * (others_support - 1)
    return one * support / whole, other * others_support / whole


def _room(before: float, reach: float, support: float) -> float:
    """The chance that a requirement was open to a change, now that an edit may have changed it."""
    return given(before, 1 + reach * (support - 1))


def _odds_before(chance: float, room: float, support: float) -> float:
    """The odds of a link that would come to this chance once its own runs are counted."""
    if chance >= 1:
        return _SUREST_LINK / (1 - _SUREST_LINK)
    before = chance / (room * (support - chance * (support - 1)) + 1e-30)
    return before / (1 - before) if before < _SUREST_LINK else _SUREST_LINK / (1 - _SUREST_LINK)
