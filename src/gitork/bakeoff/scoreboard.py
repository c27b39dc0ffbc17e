"""The scoreboard: which trials a bake-off has finished, and what they add up to."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime

from gitork.backends.protocol import CallFailed, Failure
from gitork.bakeoff.conditions import Conditions, Side
from gitork.bakeoff.trials import Trial, TrialResult
from gitork.ledger.records import CaseScores, OldRuns, OwnFailure, Runs, SideName
from gitork.rule.needs import RunKind

_SIDE_NAMES: tuple[SideName, SideName] = ("champion", "challenger")


class Scoreboard:
    """Each trial's result or failure. Once a run is made as a pair, only that pair counts."""

    def __init__(self, conditions: Conditions, sides: tuple[Side, Side]) -> None:
        self._case_set, self._cases = conditions.case_set, conditions.case_set.cases
        self._sides = sides
        # Then whatever a stopped `promote --fresh` has made is a pair, and the next one keeps it.
        self._has_only_pairs = conditions.fresh and conditions.case_set.is_holdout
        self._paired: set[tuple[int, int]] = set()
        self._graded: dict[int, TrialResult] = {}  # one of each case, to show what it is scored on
        self.results: dict[Trial, TrialResult] = {}
        self.failures: dict[Trial, CallFailed] = {}
        self.zeros: dict[Trial, TrialResult] = {}  # the results that are own failures

    def trials(self, position: int, repeat: int, kind: RunKind = RunKind.ANY_AGE) -> list[Trial]:
        """Those that give this run of this case, the champion's first."""
        is_paired = (
            kind is RunKind.PAIRED or self._has_only_pairs or (position, repeat) in self._paired
        )
        sides = self._sides[:1] if kind is RunKind.CHAMPION and not is_paired else self._sides
        return [Trial(position, repeat, side, is_paired) for side in sides]

    def start(self, trial: Trial) -> None:
        if trial.is_paired:
            self._paired.add((trial.position, trial.repeat))

    def has(self, position: int, repeat: int, kind: RunKind = RunKind.ANY_AGE) -> bool:
        return all(trial in self.results for trial in self.trials(position, repeat, kind))

    def add(self, trial: Trial, result: TrialResult) -> None:
        self.results[trial] = result
        if result.why_zero:
            self.zeros[trial] = result
        else:
            self._graded[trial.position] = result

    def result(self, trial: Trial) -> TrialResult:
        """With an own failure filled out: 0 on every dimension, and no requirement met."""
        result = self.results[trial]
        if not result.why_zero:
            return result
        case = self._cases[trial.position]
        like = self._graded.get(trial.position)
        names = like.scores if like else self._case_set.rubric.dimensions_for(case)
        met = (False,) * len(like.met) if like else ()
        return replace(result, scores=dict.fromkeys(names, 0.0), met=met)

    @property
    def champion_fails_most(self) -> bool:
        """Then it is more likely broken here, by a missing program say, than worse."""
        failed = {trial.position for trial in self.zeros if trial.side is self._sides[0]}
        return self._case_set.is_holdout and 2 * len(failed) > len(self._cases)

    @property
    def has_scores(self) -> bool:
        return any(self.has(trial.position, trial.repeat) for trial in self.results)

    def counted(self) -> dict[Trial, TrialResult]:
        """The results that no pair has replaced."""
        return {
            trial: result
            for trial, result in self.results.items()
            if trial.is_paired or (trial.position, trial.repeat) not in self._paired
        }

    def case_scores(self, position: int, runs: int, kind: RunKind) -> CaseScores:
        by_run = [self.trials(position, repeat, kind) for repeat in range(runs)]
        results = {
            name: list(map(self.result, trials))
            for name, trials in zip(_SIDE_NAMES, zip(*by_run, strict=True), strict=False)
        }
        met = {name: [_as_digits(each.met) for each in side] for name, side in results.items()}
        own_failures = [
            failure
            for trials in by_run
            for trial in trials
            if (failure := self._own_failure(trial))
        ]
        return CaseScores(
            id=self._cases[position].id,
            champion=_by_dimension(results["champion"]),
            challenger=_by_dimension(results.get("challenger", [])),
            met=met if any(met["champion"]) else None,
            own_failures=own_failures or None,
        )

    def old_runs(self, case_ids: Iterable[str]) -> OldRuns | None:
        """The runs of these cases that were made before this bake-off, and not as its pairs."""
        wanted = set(case_ids)
        times = [
            result.made_at
            for trial, result in self.counted().items()
            if result.made_at is not None and self._cases[trial.position].id in wanted
        ]
        if not times:
            return None
        oldest = datetime.fromtimestamp(min(times), UTC).isoformat(timespec="seconds")
        return OldRuns(count=len(times), oldest=oldest if min(times) else None)

    def denied_writes(self) -> dict[SideName, list[str]]:
        """For each side, the cases in which the agent's own rules denied a run a write."""
        denied: dict[SideName, set[str]] = {}
        for trial, result in self.counted().items():
            if result.was_denied:
                side = _SIDE_NAMES[self._sides.index(trial.side)]
                denied.setdefault(side, set()).add(self._cases[trial.position].id)
        return {side: sorted(denied[side]) for side in _SIDE_NAMES if side in denied}

    def _own_failure(self, trial: Trial) -> OwnFailure | None:
        """Also one in this bake-off's run that a pair has replaced, which would go unseen."""
        result, replaced = self.results[trial], self.results.get(trial._replace(is_paired=False))
        failure = result.own_failure
        if not failure and replaced and replaced.made_at is None:
            # An outage can end a program too, and the other side was not running to meet it.
            may_be_an_outage = replaced.own_failure == Failure.ERROR and not replaced.why_zero
            failure = None if may_be_an_outage else replaced.own_failure
        side = _SIDE_NAMES[self._sides.index(trial.side)]
        return (
            OwnFailure(side, trial.repeat + 1, str(failure), bool(result.why_zero))
            if failure
            else None
        )


def _by_dimension(results: list[TrialResult]) -> Runs:
    names = results[0].scores if results else ()
    return {name: [result.scores[name] for result in results] for name in names}


def _as_digits(met: tuple[bool, ...]) -> str:
    return "".join(str(int(each)) for each in met)
