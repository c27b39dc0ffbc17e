"""`cases check`: the review and the calibration together, for one skill or for all."""

from dataclasses import asdict, dataclass

from gitork.authoring.calibration import Calibration, Calibrator
from gitork.authoring.review import Review, review
from gitork.bakeoff.budget import Budget
from gitork.bakeoff.panel import Backends
from gitork.bakeoff.pool import Work
from gitork.errors import INCOMPLETE, INTERRUPTED
from gitork.gate.all_skills import AllSkills, Expense, Preview, Shard
from gitork.gate.on_disk import SkillOnDisk
from gitork.skills.layout import HOLDOUT, Skill
from gitork.skills.repo_state import RepoState

_ENDINGS = {0: "ok", 1: "with problems", INCOMPLETE: "incomplete", INTERRUPTED: "incomplete"}
_WITHOUT_A_HOLDOUT = "without a holdout"


@dataclass(frozen=True)
class Checked:
    """What a check of one skill's cases found."""

    review: Review
    calibration: Calibration | None = None

    @property
    def exit_code(self) -> int:
        calibration = self.calibration
        if calibration and calibration.unfinished:
            return INTERRUPTED if calibration.interrupted else INCOMPLETE
        return 1 if self.review.problems or (calibration and calibration.problems) else 0

    def as_json(self) -> dict[str, object]:
        return asdict(self.review) | {
            "calibration": self.calibration and self.calibration.as_json()
        }


class Checks(AllSkills[Review, Checked]):
    """A check of each skill that has a holdout, sealed or not."""

    endings = tuple(dict.fromkeys(_ENDINGS.values()))
    omissions = (_WITHOUT_A_HOLDOUT,)

    def __init__(
        self,
        repo_state: RepoState,
        shard: Shard,
        backends: Backends,
        budget: Budget,
        *,
        calibrate: bool,
    ) -> None:
        super().__init__(repo_state, shard.share_of(repo_state.catalog.skills))
        self._backends, self._budget, self._calibrate = backends, budget, calibrate

    def omission(self, skill: Skill) -> str | None:
        is_on_disk = (self.repo_state.repo.root / skill.file(HOLDOUT)).exists()
        return (
            None if is_on_disk or self.repo_state.catalog.is_sealed(skill) else _WITHOUT_A_HOLDOUT
        )

    def preview(self, skill: Skill) -> Preview[Review]:
        on_disk = SkillOnDisk(self.repo_state, skill)
        holdout = on_disk.holdout()
        found = review(on_disk, holdout)
        if not self._calibrate:
            return Preview(found)
        calibrator = Calibrator(on_disk, holdout, self._backends, self._budget)
        roles, most = calibrator.caller.roles, calibrator.most_calls
        expense = Expense(roles, None, most, calibrator.cost_per_call)
        return Preview(found, expense, calibrator.warnings)

    def work_on(self, skill: Skill) -> Work[Checked]:
        found = self.previews[skill].plan
        if not self._calibrate:
            return Checked(found)
        on_disk = SkillOnDisk(self.repo_state, skill)
        calibrator = Calibrator(on_disk, on_disk.holdout(), self._backends, self._budget)
        return Checked(found, (yield from calibrator.run()))

    def ending_of(self, result: Checked) -> str:
        return _ENDINGS[result.exit_code]
