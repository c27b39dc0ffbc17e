"""The seal as it is stored: a superset of OrchestKit's `ork-holdout/1.0` lock."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from gitork.formats import Stored, digest, read_model
from gitork.ledger.records import Evidence
from gitork.repo.objects import Tree
from gitork.skills.layout import LOCK, Skill

DEFAULT_MARGIN = 0.5
LEAST_NO_WORSE_MARGIN = 0.1  # showing a tie within this already takes about 540 pairs of runs

Score = Annotated[float, Field(ge=0, le=10, strict=True)]
TOOL_NAME = r"^[A-Z][A-Za-z]*$"


class Lock(Stored):
    format: Literal["ork-holdout/1.0"] = Field(default="ork-holdout/1.0", alias="schema")
    hash: str = ""
    n: int = 0
    frozen_at: str = ""
    rubric: str | None = None  # as the user named it: from the skill's folder, or from the root
    margin: Score = DEFAULT_MARGIN
    min_pass: Score | None = None
    evidence: Evidence = "test"
    context: list[str] = Field(default_factory=list)
    tools: list[Annotated[str, Field(pattern=TOOL_NAME)]] = Field(default_factory=list)
    no_worse: bool = False  # whether `promote --no-worse` is allowed
    runner_model: str | None = None
    judge_model: str | None = None
    # These two hold paths in the form that `Skill.file` takes, so they survive a moved folder.
    rubric_file: str | None = None
    files: dict[str, str] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if self.no_worse and self.margin < LEAST_NO_WORSE_MARGIN:
            raise ValueError(f"no_worse needs a margin of at least {LEAST_NO_WORSE_MARGIN}")
        return self

    @property
    def digest(self) -> str:
        """Covers the keys in the file only, so keys that later versions add leave it as it is."""
        return digest(self.model_dump(mode="json", exclude_unset=True, exclude={"frozen_at"}))


def read_lock(tree: Tree, skill: Skill) -> Lock | None:
    data = tree.read(skill.file(LOCK))
    return None if data is None else read_model(Lock, data, skill.file(LOCK))
