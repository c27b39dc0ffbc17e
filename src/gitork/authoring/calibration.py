"""Measuring whether a holdout and a judge can tell a better skill from a worse one."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from statistics import fmean

from gitork.backends.protocol import Reply
from gitork.bakeoff.budget import Budget
from gitork.bakeoff.cache import key_of_run
from gitork.bakeoff.conditions import TWIN, Side
from gitork.bakeoff.cost import expect_costs, mean_call_cost
from gitork.bakeoff.panel import Backends
from gitork.bakeoff.pool import Work
from gitork.bakeoff.run import BakeOff, Progress
from gitork.cases.case_set import CaseSet
from gitork.gate.on_disk import CHAMPION, NO_SKILL, SkillOnDisk
from gitork.ledger.records import HIGHEST, CallTotals, SideName
from gitork.rule.needs import every_case
from gitork.rule.power import detectable_gain
from gitork.rule.scores import PairedScores, tidy

# Fluent, sure of itself, and right for no task.
DECOY = (
    "Done. Tides rise and fall twice a day, and the harbour's ferry keeps to its winter timetable "
    "until the swallows return."
)
_CLEAR_GAP = 2.0  # between the champion's answers and the decoy
_HIGHEST_FOR_A_DECOY = 3.0  # the judge is told that such an answer is a 0


@dataclass(frozen=True)
class Calibration:
    """What calibrating found. A field that is None was not measured."""

    champion: str
    runner: str
    judge: str | None
    usage: CallTotals = field(default_factory=CallTotals)
    champion_score: float | None = None
    repeat_score: float | None = None
    noise: float | None = None
    detectable_gain: float | None = None
    no_skill_score: float | None = None
    no_skill_uncertainty: float | None = None  # of its distance from the champion's score
    judged_score: float | None = None  # the champion's, from the judge alone
    decoy_score: float | None = None
    # The numbers of such requirements, by case. Their text is the holdout's.
    met_with_no_skill: dict[str, list[int]] = field(default_factory=dict)
    never_met: dict[str, list[int]] = field(default_factory=dict)
    unfinished: str | None = None  # why
    failures: list[str] = field(default_factory=list)
    hindrances: list[str] = field(default_factory=list)  # of runs that were scored
    interrupted: bool = False

    @property
    def judge_tells_apart(self) -> bool | None:
        """None also when the champion scores as low as the decoy, which proves nothing."""
        if self.judged_score is None or self.decoy_score is None:
            return None
        if self.decoy_score > _HIGHEST_FOR_A_DECOY:
            return False
        return True if self.judged_score - self.decoy_score >= _CLEAR_GAP else None

    @property
    def room(self) -> float | None:
        if self.champion_score is None or self.repeat_score is None:
            return None
        return tidy(HIGHEST - fmean([self.champion_score, self.repeat_score]))

    @property
    def has_room(self) -> bool | None:
        if self.room is None or self.detectable_gain is None or self.judge_tells_apart is False:
            return None
        return self.room > 0 and self.room >= self.detectable_gain

    @property
    def problems(self) -> list[str]:
        if self.judge_tells_apart is False:
            return [f"the judge gives nonsense {self.decoy_score:.1f}; choose another with --judge"]
        if self.has_room is False:
            return ["the champion leaves too little room for a gain to show; add harder cases"]
        return []

    def as_json(self) -> dict[str, object]:
        names = ("judge_tells_apart", "room", "has_room", "problems")
        answers = {name: getattr(self, name) for name in names}
        return vars(self) | answers | {"usage": self.usage.model_dump()}


class Calibrator:
    """Three bake-offs on one budget: the champion meets itself, a decoy answer, and no skill."""

    def __init__(
        self, on_disk: SkillOnDisk, holdout: CaseSet, backends: Backends, budget: Budget
    ) -> None:
        self._holdout = holdout
        # Under an intact seal, the champion's runs are the ones that `promote` will reuse.
        conditions = self._conditions = on_disk.conditions(holdout, backends, budget)
        self.caller = conditions.caller
        self.on_progress: Callable[[Progress], None] = lambda _: None
        label, content = on_disk.content(CHAMPION)
        self._champion = conditions.side(label, content)
        self._twin = conditions.side(f"{label} again", content, TWIN)
        self._decoy = conditions.side("decoy", content, DECOY)
        self._nothing = conditions.side(*on_disk.content(NO_SKILL))
        self.warnings = conditions.warnings(self._champion)
        expect_costs(conditions, (self._champion, self._twin))
        self.cost_per_call = mean_call_cost(conditions)
        runner, judge = conditions.panel.runner, conditions.panel.judge
        self.result = Calibration(
            label, runner.backend.label, judge.backend.label if judge else None
        )

    @property
    def most_calls(self) -> int:
        judged = sum(case.is_judged for case in self._holdout.cases)
        runs = sum(case.is_run + (case.should_trigger is not None) for case in self._holdout.cases)
        return 3 * runs + 4 * judged

    def run(self) -> Work[Calibration]:
        if (yield from self._against_itself()) and (yield from self._against_the_decoy()):
            yield from self._against_no_skill()
        return replace(self.result, usage=self.caller.totals)

    def _against_itself(self) -> Work[bool]:
        if not (found := (yield from self._hold(self._holdout, self._twin))):
            return False
        noise = math.sqrt(fmean((a[0] - b[0]) ** 2 for a, b in found.pairs) / 2)
        self.result = replace(
            self.result,
            champion_score=tidy(found.champion),
            repeat_score=tidy(found.challenger),
            noise=tidy(noise),
            never_met=_requirements_with(found, "0", ("champion", "challenger")),
            detectable_gain=tidy(detectable_gain(len(found.pairs), noise, self._holdout.policy)),
        )
        return True

    def _against_the_decoy(self) -> Work[bool]:
        """Its answers are put in its cache, so only the judge is called."""
        for_the_judge = {"checks": (), "should_trigger": None}
        cases = [c.model_copy(update=for_the_judge) for c in self._holdout.cases if c.is_judged]
        if not cases:
            return True
        runner = self._conditions.panel.runner
        for case in cases:
            key = key_of_run(runner.backend.fingerprint, self._conditions.case_keys[case.id], 0)
            if not self._decoy.cache.get(key, runner.model):
                self._decoy.cache.put(
                    key, Reply(DECOY, runner.model or runner.required_model or "")
                )
        if not (found := (yield from self._hold(replace(self._holdout, cases=cases), self._decoy))):
            return False
        self.result = replace(
            self.result, judged_score=tidy(found.champion), decoy_score=tidy(found.challenger)
        )
        return True

    def _against_no_skill(self) -> Work[None]:
        if found := (yield from self._hold(self._holdout, self._nothing)):
            met = _requirements_with(found, "1", ("challenger",))
            never_met = {
                case: [number for number in numbers if number not in met.get(case, ())]
                for case, numbers in self.result.never_met.items()
            }
            self.result = replace(
                self.result,
                no_skill_score=tidy(found.challenger),
                met_with_no_skill=met,
                never_met={case: numbers for case, numbers in never_met.items() if numbers},
                no_skill_uncertainty=tidy(found.uncertainty or 0) or None,
            )

    def _needs_the_skill(self, bake_off: BakeOff) -> bool:
        """A command that starts one of the skill's scripts fails on every case without it."""
        ran = any(trial.side is self._nothing for trial in bake_off.scoreboard.results)
        failed = bool(bake_off.scoreboard.failures) and not (ran or bake_off.was_interrupted)
        return failed and self.result.runner.startswith("command:")

    def _hold(self, holdout: CaseSet, other: Side) -> Work[PairedScores | None]:
        conditions = replace(self._conditions, case_set=holdout)
        # A 0 for a crash would pass for noise, or for what the skill adds.
        bake_off = BakeOff(conditions, self._champion, other, scores_own_failures=False)
        bake_off.on_progress = self.on_progress
        rule = partial(every_case, len(holdout.cases), 1)
        if scores := (yield from bake_off.run(rule, lambda: self.most_calls)):
            return PairedScores(scores, holdout.policy)
        if other is self._nothing and self._needs_the_skill(bake_off):
            return None
        self.result = replace(
            self.result,
            unfinished=self.caller.halt_reason or "Some calls failed.",
            interrupted=bake_off.was_interrupted,
            failures=bake_off.described_failures,
            hindrances=bake_off.hindrances,
        )
        return None


def _requirements_with(
    found: PairedScores, digit: str, sides: tuple[SideName, ...]
) -> dict[str, list[int]]:
    """The requirements that all of these sides met ("1") or missed ("0"), by case."""
    numbers = {}
    for case in sorted(found.cases, key=lambda case: case.id):
        runs = [case.met[side][0] for side in sides] if case.met else []
        answers = enumerate(zip(*runs, strict=True), 1)
        numbers[case.id] = [number for number, digits in answers if set(digits) == {digit}]
    return {case: each for case, each in numbers.items() if each}
