"""The rubric: the dimensions that a judge scores, and how much each counts."""

import difflib
from statistics import fmean
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StringConstraints, field_validator, model_validator

from gitork.backends.protocol import Criterion
from gitork.cases.case import Case
from gitork.cases.checks import DIMENSION as CHECKS
from gitork.cases.keys import known_as, respelt
from gitork.reading.json import Stored
from gitork.rule.scores import MUST
from gitork.skills.seal import Score

TRIGGER = "trigger"
_BUILT_IN = (CHECKS, TRIGGER, MUST)


class _Typed(Stored):
    @model_validator(mode="before")
    @classmethod
    def _in_any_spelling(cls, raw: Any) -> Any:
        return respelt(raw, cls.model_fields)


class Dimension(_Typed):
    """One thing that a run is scored on."""

    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
    weight: Annotated[float, Field(ge=0, le=1e9, strict=True)] | None = None
    min_blocker: Score | None = None
    description: str = ""

    @field_validator("name")
    @classmethod
    def _built_in(cls, name: str) -> str:
        """Reads `Checks` as `checks`. As another dimension it would go to the judge."""
        return known_as(name, _BUILT_IN)

    @model_validator(mode="after")
    def _no_misspelt_keys(self) -> Self:
        for key in self.model_extra or {}:
            if near := difflib.get_close_matches(key.lower(), type(self).model_fields, 1, 0.8):
                raise ValueError(f'"{key}" is not a key of a dimension; did you mean "{near[0]}"?')
        return self


class Rubric(_Typed):
    """`evals/rubric.json`: the dimensions of a grade, with their weights and floors."""

    rubric: Literal["ork-rubric/1.0"] = "ork-rubric/1.0"
    dimensions: list[Dimension] = Field(min_length=1)

    @field_validator("dimensions")
    @classmethod
    def _make_sense(cls, dimensions: list[Dimension]) -> list[Dimension]:
        names = [dimension.name for dimension in dimensions]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"{repeated[0]} is listed twice")
        unweighted = [dimension.name for dimension in dimensions if dimension.weight is None]
        if 0 < len(unweighted) < len(dimensions):
            raise ValueError(f"{unweighted[0]} has no weight; give one to all or to none")
        if all(dimension.weight == 0 for dimension in dimensions):
            raise ValueError("every weight is 0")
        return dimensions

    @property
    def weights(self) -> dict[str, float]:
        """A dimension that the rubric does not list counts as much as an average one."""
        weights = {
            each.name: 1.0 if each.weight is None else each.weight for each in self.dimensions
        }
        average = fmean(weights.values())
        for name in (CHECKS, TRIGGER, *(criterion.name for criterion in self._criteria)):
            weights.setdefault(name, average)
        return weights

    @property
    def blockers(self) -> dict[str, float]:
        return {
            each.name: each.min_blocker for each in self.dimensions if each.min_blocker is not None
        }

    @property
    def share_dimension(self) -> str:
        """The dimension that the share of a case's requirements that were met gives."""
        return MUST

    def criteria_for(self, case: Case) -> tuple[Criterion, ...]:
        """What the judge grades on this case; nothing if it has only checks."""
        if not case.is_judged:
            return ()
        named = [each for each in self._criteria if each.name in case.dimensions]
        share = [Criterion(MUST, each.description) for each in self.dimensions if each.name == MUST]
        if share and case.must:
            has_its_own = any(each.name not in _BUILT_IN for each in self.dimensions)
            return (*(named or self._criteria), *share) if has_its_own else tuple(share)
        return tuple(named) or self._criteria

    def dimensions_for(self, case: Case) -> list[str]:
        dimensions = [each.name for each in self.criteria_for(case)]
        if case.checks:
            dimensions.append(CHECKS)
        if case.should_trigger is not None:
            dimensions.append(TRIGGER)
        return dimensions

    @property
    def _criteria(self) -> tuple[Criterion, ...]:
        judged = [each for each in self.dimensions if each.name not in _BUILT_IN] or [_QUALITY]
        return tuple(Criterion(each.name, each.description) for each in judged)


_QUALITY = Dimension.model_construct(
    name="quality", description="How well the output does the task and meets what is expected"
)


class _NoRubric(Rubric):
    @property
    def share_dimension(self) -> str:
        return _QUALITY.name


DEFAULT_RUBRIC: Rubric = _NoRubric.model_construct(dimensions=[_QUALITY])
