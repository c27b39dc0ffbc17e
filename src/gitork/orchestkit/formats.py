"""OrchestKit's files, as far as they are read."""

from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

Count = Annotated[int, Field(ge=0, le=10**12)]
Average = Annotated[float, Field(ge=0, le=10**6)]
# Written as a share by some of its scripts, and as a percentage by others.
Rate = Annotated[float, Field(ge=0, le=100), AfterValidator(lambda r: r / 100 if r > 1 else r)]
PatternName = Annotated[str, Field(pattern=r"^\w[\w.-]*$", max_length=100)]


class _Foreign(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, defer_build=True)


class Manifest(_Foreign):
    """A skill's `versions/manifest.json`."""

    versions: list[Any]


class ManifestEntry(_Foreign):
    """One version in a manifest."""

    version: str
    date: str | None = None
    changelog: str | list[str] | None = None
    uses: Count | None = None
    success_rate: Rate | None = Field(None, alias="successRate")
    average_edits: Average | None = Field(None, alias="avgEdits")


class OrchestKitPromotion(_Foreign):
    """One past verdict."""

    decision: str
    ts: str | None = None
    reason: str | None = None
    champion_version: str | None = None
    promoted_to_version: str | None = None
    champion_score: float | None = None
    challenger_score: float | None = None
    delta: float | None = None
    margin: float | None = None
    per_dimension: dict[str, Any] | None = None
    holdout_hash: str | None = None
    holdout_n: int | None = None
    grader_model: str | None = None


class EditEvent(_Foreign):
    """One line of `edit-patterns.jsonl`."""

    skill_id: str
    patterns: list[PatternName]
    session_id: str | None = None


class BySkill(_Foreign):
    """A file that has an entry for each skill."""

    skills: dict[str, Any] = {}


class Metrics(_Foreign):
    """One skill's totals in `metrics.json`."""

    uses: Count
    successes: Count | None = None
    average_edits: Average | None = Field(None, alias="avgEdits")


class RegistryEntry(_Foreign):
    """One skill in the registry."""

    suggestions: list[Any] = []


class RegisteredSuggestion(_Foreign):
    """A suggestion in a skill's registry entry."""

    pattern: PatternName
    status: str = "pending"
