"""The scoreboard: which trials a bake-off has finished, and what they add up to."""

from collections.abc import Iterable
from datetime import UTC, datetime

from gitork.backends.protocol import CallFailed
from gitork.bakeoff.conditions import Side
from gitork.bakeoff.trials import SkillFailed, Trial, TrialResult
from gitork.cases.case import Case
from gitork.ledger.records import CaseScores, OldRuns, OwnFailure, Runs, SideName
from gitork.rule.needs import RunKind

_SIDE_NAMES: tuple[SideName, SideName] = ("champion", "challenger")


class Scoreboard:
    """Each trial's result or failure. Once a run is made as a pair, only that pair counts."""

    def __init__(self, cases: list[Case], sides: tuple[Side, Side]) -> None:
        self._cases, self._sides = cases, sides
        self._paired: set[tuple[int, int]] = set()
        self.results: dict[Trial, TrialResult] = {}
        self.failures: dict[Trial, CallFailed] = {}
        self.zeros: dict[Trial, CallFailed] = {}  # own failures that were scored

    def trials(self, position: int, repeat: int, kind: RunKind = RunKind.ANY_AGE) -> list[Trial]:
        """Those that give this run of this case, the champion's first."""
        is_paired = kind is RunKind.PAIRED or (position, repeat) in self._paired
        sides = self._sides[:1] if kind is RunKind.CHAMPION and not is_paired else self._sides
        return [Trial(position, repeat, side, is_paired) for side in sides]

    def start(self, trial: Trial) -> None:
        if trial.is_paired:
            self._paired.add((trial.position, trial.repeat))

    def has(self, position: int, repeat: int, kind: RunKind = RunKind.ANY_AGE) -> bool:
        return all(trial in self.results for trial in self.trials(position, repeat, kind))

    def add(self, trial: Trial, outcome: TrialResult | CallFailed) -> None:
        if isinstance(outcome, CallFailed):
            self.failures[trial] = outcome
        else:
            self.results[trial] = outcome
        if trial.is_paired:
            first, second = self.trials(trial.position, trial.repeat, RunKind.PAIRED)
            self._score_own_failure(first, second)
            self._score_own_failure(second, first)

    @property
    def lost_trials(self) -> int:
        """How many failed for good. An own failure may yet be scored, once its partner is in."""

        def is_lost(trial: Trial) -> bool:
            partners = self.trials(trial.position, trial.repeat, RunKind.PAIRED)
            is_own = isinstance(self.failures[trial], SkillFailed)
            return not is_own or all(each in self.failures for each in partners)

        return sum(map(is_lost, self.failures))

    @property
    def champion_fails_most(self) -> bool:
        """Then it is more likely broken here, by a missing program say, than worse."""
        failed = {trial.position for trial in self.zeros if trial.side is self._sides[0]}
        return 2 * len(failed) > len(self._cases)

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
            name: [self.results[trial] for trial in trials]
            for name, trials in zip(_SIDE_NAMES, zip(*by_run, strict=True), strict=False)
        }
        met = {name: [_as_digits(each.met) for each in side] for name, side in results.items()}
        own_failures = [
            OwnFailure(name, run, str(result.own_failure), result.is_zero)
            for name, side in results.items()
            for run, result in enumerate(side, 1)
            if result.own_failure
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

    def _score_own_failure(self, trial: Trial, partner: Trial) -> None:
        """It is a 0 only beside a run that got through, which shows that the case can be run."""
        if isinstance(self.failures.get(trial), SkillFailed) and partner in self.results:
            error, other = self.failures.pop(trial), self.results[partner]
            self.zeros[trial] = error
            self.results[trial] = TrialResult(
                scores=dict.fromkeys(other.scores, 0.0),
                met=(False,) * len(other.met),
                own_failure=error.failure,
                is_zero=True,
            )


def _by_dimension(results: list[TrialResult]) -> Runs:
    names = results[0].scores if results else ()
    return {name: [result.scores[name] for result in results] for name in names}


def _as_digits(met: tuple[bool, ...]) -> str:
    return "".join(str(int(each)) for each in met)
