"""What the ledger knows of a champion's score, and which of that a recheck is held to."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from operator import attrgetter
from statistics import fmean

from gitork.ledger.records import BackendUsed, Recheck, Record, Since, Trend, Verdict
from gitork.ledger.signatures import unsigned
from gitork.rule.recheck import Baseline, Scores, change_in, pooled, shared_cases
from gitork.rule.scores import Policy, tidy
from gitork.skills.state import SkillState
from gitork.skills.timeline import rechecks_of
from gitork.skills.yardstick import seals_in_force, yardstick_of

_FIRST_RULE_WITH_TODAYS_SCALE = 2  # before it, a judge did not answer each requirement


@dataclass(frozen=True, eq=False)
class Measurement:
    """The champion's scores in an earlier recheck or verdict."""

    record: Recheck | Verdict
    made_at: str
    version: str
    scores: Scores
    may_be_lucky: bool = False

    @property
    def setting(self) -> object:
        """Scores are pooled only if this is the same."""
        return [
            use and (use.model_key, use.fingerprint)
            for use in (self.record.runner, self.record.judge)
        ]

    def may_share_runs_with(self, other: "Measurement") -> bool:
        """An edit's runs are used again when it is continued, replayed, or tried as no worse."""
        if not (isinstance(self.record, Verdict) and isinstance(other.record, Verdict)):
            return False
        mine, theirs = self.record, other.record
        if (mine.replay_of or mine.id) == (theirs.replay_of or theirs.id):
            return self.version == other.version  # or they are the two sides of one bake-off
        is_same_edit = (
            mine.graded_content == theirs.graded_content or mine.contest == theirs.contest
        )
        return is_same_edit or mine.old_runs is not None

    @property
    def share_read(self) -> float:
        """Of the cases that its seal had."""
        return len(self.scores) / self.record.holdout_n if isinstance(self.record, Verdict) else 1

    def continues(self, other: "Measurement") -> bool:
        """Whether it has all of the other's runs, and more."""
        return self.scores != other.scores and all(
            self.scores.get(case, ())[: len(runs)] == runs for case, runs in other.scores.items()
        )

    def against(self, scores: Scores) -> Since:
        pairs = shared_cases(self.scores, scores)
        return Since(
            record=self.record.id,
            created_at=self.made_at,
            version=self.version,
            runner=self.record.runner,
            judge=self.record.judge,
            cases_n=len(pairs),
            score=tidy(fmean(fmean(old) for old, _ in pairs)),
            delta=tidy(change_in(pairs)),
        )


@dataclass(frozen=True)
class Precedents:
    """What a recheck on some models is compared with."""

    last: Measurement
    held_to: Measurement
    baseline: Baseline  # the same, as the rule reads it


class Measurements:
    """Those of one champion that a fresh run of it can be compared with."""

    def __init__(self, state: SkillState, policy: Policy) -> None:
        self._margin = policy.margin
        found = list(_measurements_in(state, policy))
        distrusted = {each.id for each in unsigned(state.ledger, [each.record for each in found])}
        trusted = (each for each in found if each.record.id not in distrusted)
        self._all = sorted(trusted, key=lambda each: each.made_at, reverse=True)
        latest = {
            each.runner.model_key: each for each in rechecks_of(state.ledger, state.skill.name)
        }
        self._known_models = {key for key, each in latest.items() if each.trend is not Trend.FELL}

    def has_recheck_by(self, runner: BackendUsed) -> bool:
        return any(each.record.runner.spec_key == runner.spec_key for each in _rechecks(self._all))

    def precedents(self, runner: BackendUsed, judge: BackendUsed | None) -> Precedents | None:
        """Chooses among them, once it is known which models answer."""
        on_these_models = self._alike(runner, judge, attrgetter("model_key"))
        as_asked_for = self._alike(runner, judge, attrgetter("spec_key"))
        nearest = (
            _rechecks(on_these_models)
            or _rechecks(as_asked_for)  # the name that the user gives has moved to another model
            or [each for each in self._all if each in on_these_models or each in as_asked_for]
            or [each for each in self._all if each.record.runner.model_key == runner.model_key]
        )
        # A weaker model that earlier versions were rechecked on must not fall anew with each win.
        if not nearest and runner.model_key not in self._known_models:
            nearest = self._all
        if not nearest:
            return None
        first, has_fallen = self._baseline_left_by(nearest)
        held_to = self._with_later_runs(first) if isinstance(first.record, Verdict) else first
        baseline = Baseline(
            held_to.scores,
            is_recheck=isinstance(held_to.record, Recheck),
            is_on_these_models=first in on_these_models,
            may_be_lucky=held_to.may_be_lucky,
            has_fallen=has_fallen and nearest[0] in on_these_models,
        )
        return Precedents((on_these_models or nearest)[0], held_to, baseline)

    def _alike(
        self, runner: BackendUsed, judge: BackendUsed | None, key: Callable[[BackendUsed], object]
    ) -> list[Measurement]:
        return [
            each
            for each in self._all
            if key(each.record.runner) == key(runner)
            and (each.record.judge and key(each.record.judge)) == (judge and key(judge))
        ]

    def _baseline_left_by(self, nearest: Sequence[Measurement]) -> tuple[Measurement, bool]:
        """The baseline in force after these, and whether the champion was last found below it."""
        for each in nearest:
            if isinstance(latest := each.record, Recheck):
                if latest.is_baseline or not latest.baseline:
                    return each, False
                wanted = latest.baseline.record
                named = (other for other in reversed(self._all) if other.record.id == wanted)
                return next(named, each), latest.trend is Trend.FELL
        # A later verdict may have come after a fall, and an early stop read only some cases.
        spec = nearest[0].record.runner.spec_key
        oldest_first = (each for each in reversed(nearest) if each.record.runner.spec_key == spec)
        return max(oldest_first, key=attrgetter("share_read")), False

    def _with_later_runs(self, first: Measurement) -> Measurement:
        """A verdict's scores, with those of the later ones that came before any recheck."""
        since = reversed(self._all[: self._all.index(first) + 1])
        alike = (each for each in since if each.setting == first.setting)
        parts: list[Measurement] = []
        for each in takewhile(lambda each: isinstance(each.record, Verdict), alike):
            shared = list(filter(each.may_share_runs_with, parts))
            if not shared:
                parts.append(each)
            elif each.continues(shared[0]):
                parts = [
                    each if other is shared[0] else other
                    for other in parts
                    if other not in shared[1:]
                ]
        baselines = [Baseline(each.scores, may_be_lucky=each.may_be_lucky) for each in parts]
        joined = pooled(baselines, self._margin)
        return replace(first, scores=joined.scores, may_be_lucky=joined.may_be_lucky)


def was_ever_measured(state: SkillState) -> bool:
    records = state.ledger.records(state.skill.name)
    return any(isinstance(each, Recheck | Verdict) and each.cases for each in records)


def _measurements_in(state: SkillState, policy: Policy) -> Iterator[Measurement]:
    versions = _versions_with_one_yardstick(state.lineage)
    seals = {record.seal for record in seals_in_force(state.lineage)}
    for record in state.ledger.records(state.skill.name):
        if not (isinstance(record, Recheck | Verdict) and record.cases and record.seal in seals):
            continue
        if isinstance(record, Recheck):
            if (record.champion_version, record.champion_content) in versions:
                scores = {case.id: case.champion for case in record.cases}
                yield Measurement(record, record.created_at, record.champion_version, scores)
        elif record.rule_version >= _FIRST_RULE_WITH_TODAYS_SCALE or not record.judge:
            made_at = (state.ledger.get(record.replay_of) or record).created_at
            if record.version and (record.version, record.content) in versions:
                scores = {case.id: policy.combine(case.challenger) for case in record.cases}
                yield Measurement(record, made_at, record.version, scores, record.is_win)
            # A no-worse step measures the yardstick too, and luck cancels between its two sides.
            if (version := record.ran_against.version, record.ran_against.content) in versions:
                scores = {case.id: policy.combine(case.champion) for case in record.cases}
                # Old runs may be the ones with which it won.
                yield Measurement(record, made_at, version, scores, record.old_runs is not None)


def _rechecks(measurements: Sequence[Measurement]) -> list[Measurement]:
    return [each for each in measurements if isinstance(each.record, Recheck)]


def _versions_with_one_yardstick(lineage: Sequence[Record]) -> set[tuple[str | None, str | None]]:
    """The champion's number and content, and those of the versions that it is no worse than.

    If each no-worse step started afresh, mending a typo would be enough to forget a fall.
    """
    yardstick = yardstick_of(lineage)
    return {
        (record.version, record.content)
        for position, record in enumerate(lineage[: lineage.index(yardstick) + 1])
        if yardstick_of(lineage[position:]).id == yardstick.id
    }
