"""The stored form of every record. A record's id is the sha256 of its stored bytes."""

import hashlib
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field
from pydantic_core import from_json

from gitork.errors import OrkError
from gitork.reading.json import Stored

FORMAT = "ork-record/1"
SHORT_ID_LENGTH = 12
LOWEST, HIGHEST = 0, 10  # of a score

Evidence = Literal["test", "margin"]
Runs = dict[str, list[float]]  # dimension -> its score in each run


class Record(Stored):
    """One that has a `version` takes effect: it says which content is current for its skill."""

    id: str = Field(default="", exclude=True)  # empty until it is stamped
    format: str = FORMAT
    kind: str
    skill: str
    path: str = ""
    reason: str = ""
    created_at: str = ""
    author: str = ""
    head: str | None = None  # the commit it was made on
    ledger_tip: str | None = None
    replaces: str | None = None  # the record that was in effect before
    version: str | None = None
    content: str | None = None  # the version's tree
    minted_by: str | None = None  # the record that made the version, if an earlier one did
    seal: str | None = None
    waiver: bool = False
    suggestion: str | None = None  # the id of the one that it tries, applies or rejects

    @property
    def short_id(self) -> str:
        return self.id[:SHORT_ID_LENGTH]

    @property
    def mints(self) -> bool:
        return self.version is not None and self.minted_by is None

    @property
    def version_id(self) -> str:
        """Version numbers can collide between clones. This cannot."""
        return self.minted_by or self.id

    def stamped(self, *, created_at: str, author: str, head: str, ledger_tip: str | None) -> Self:
        stamp = {"created_at": created_at, "author": author, "head": head, "ledger_tip": ledger_tip}
        stamped = self.model_copy(update=stamp)
        return stamped.model_copy(update={"id": record_id(stamped.to_bytes())})

    def as_json(self) -> dict[str, object]:
        return {"id": self.id, **self.model_dump(mode="json")}


class Outline(BaseModel):
    """What an audit needs of every record. It reads many times faster than the whole."""

    model_config = ConfigDict(defer_build=True)

    skill: str
    ledger_tip: str | None = None
    version: str | None = None


class SealRecord(Record):
    kind: Literal["seal"] = "seal"
    holdout_hash: str
    holdout_n: int
    margin: float
    min_pass: float | None
    evidence: Evidence
    tools: list[str] = Field(default_factory=list)
    no_worse: bool = False
    runner_model: str | None = None
    judge_model: str | None = None
    weights: dict[str, float]
    blockers: dict[str, float]
    cases: dict[str, str]  # id -> a short hash, to tell what the next seal changes
    added: list[str] = Field(default_factory=list)
    changed: list[str] = Field(default_factory=list)
    dropped: list[str] = Field(default_factory=list)


class Decision(StrEnum):
    PROMOTED = "promoted"
    REJECTED = "rejected"
    INCONCLUSIVE = "inconclusive"


class Rule(StrEnum):
    """What decided a verdict."""

    ALL_MET = "all_met"
    INCOMPLETE = "incomplete"
    MARGIN = "margin"
    MIN_PASS = "min_pass"
    MIN_BLOCKER = "min_blocker"
    REGRESSION = "regression"
    NOISE = "noise"
    LEAK = "leak"
    NO_SAVING = "no_saving"


@dataclass(frozen=True)
class CaseScores:
    id: str
    champion: Runs
    challenger: Runs


class DimensionResult(Stored):
    champion: float
    challenger: float
    delta: float
    weight: float
    min_blocker: float | None = None


class BackendUsed(Stored):
    backend: str
    fingerprint: str
    models: list[str] = Field(default_factory=list)  # those that really answered


class CallTotals(Stored):
    calls: int = 0  # retries included
    cached: int = 0
    failed: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = None


class Footprint(Stored):
    """What one side costs to use. Tokens are the runner's for one run, where it reports them."""

    size: int  # of the content, in bytes
    input_tokens: float | None = None
    output_tokens: float | None = None
    tokens_by_case: list[int] = Field(default_factory=list)


class Verdict(Record):
    kind: Literal["verdict"] = "verdict"
    decision: Decision
    rule: Rule
    rule_version: int
    champion_version: str
    promoted_to_version: str | None = None
    champion_score: float | None = None
    challenger_score: float | None = None
    delta: float | None = None
    uncertainty: float | None = None  # half the width of a 95% interval around delta
    p_value: float | None = None
    p_needed: float | None = None
    margin: float
    min_pass: float | None
    evidence: Evidence
    no_worse: bool = False  # decided by that rule instead of the main one
    per_dimension: dict[str, DimensionResult] = Field(default_factory=dict)
    holdout_hash: str
    holdout_n: int
    attempt: int = Field(ge=1)
    runs_per_case: int = 0
    graded_n: int = 0
    failed: dict[str, str] = Field(default_factory=dict)  # case id -> kind of failure
    worse: list[str] = Field(default_factory=list)
    champion_content: str
    graded_content: str
    contest: str  # a hash of both contents, the seal, the context and the backends
    replay_of: str | None = None
    runner: BackendUsed
    judge: BackendUsed | None
    usage: CallTotals = CallTotals()
    champion_footprint: Footprint | None = None
    challenger_footprint: Footprint | None = None
    cases: list[CaseScores] = Field(default_factory=list)  # in the order that the rule read them


class Rejection(Record):
    """A person's no to a suggestion."""

    kind: Literal["rejection"] = "rejection"
    covers: list[str] = Field(default_factory=list)  # the ids that its parts would have alone
    imported: bool = False


class ImportedVersion(Record):
    kind: Literal["imported-version"] = "imported-version"
    imported: Literal[True] = True
    date: str | None = None
    uses: int = 0
    success_rate: float | None = None
    average_edits: float | None = None


class ImportedVerdict(Record):
    """Another tool's, with its scores as further keys. It is no `Verdict`, so no rule reads it."""

    kind: Literal["imported-verdict"] = "imported-verdict"
    imported: Literal[True] = True
    date: str | None = None
    source: str  # a hash of the line that it came from
    decision: str


_KINDS: dict[str, type[Record]] = {
    "seal": SealRecord,
    "verdict": Verdict,
    "rejection": Rejection,
    "imported-version": ImportedVersion,
    "imported-verdict": ImportedVerdict,
}


def record_id(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def parse_record(data: bytes) -> Record:
    """Raises ValueError for anything that is no record."""
    identity = record_id(data)
    name = f"record {identity[:SHORT_ID_LENGTH]}"
    fields = from_json(data)
    if not isinstance(fields, dict):
        raise ValueError("not a JSON object")
    if fields.get("format") != FORMAT:
        raise OrkError(f"{name} has the unknown format {fields.get('format')}", "upgrade gitork")
    return _KINDS.get(str(fields.get("kind")), Record).model_validate({**fields, "id": identity})
