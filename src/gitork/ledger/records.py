"""The stored form of every record. A record's id is the sha256 of its stored bytes."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    SerializerFunctionWrapHandler,
    field_serializer,
    model_serializer,
)
from pydantic_core import from_json

from gitork.errors import OrkError
from gitork.reading.json import Stored

FORMAT = "ork-record/1"
SHORT_ID_LENGTH = 12
LOWEST, HIGHEST = 0, 10  # of a score

Evidence = Literal["test", "margin"]
NoWorseTest = Literal["light", "betting"]
SideName = Literal["champion", "challenger"]
Runs = dict[str, list[float]]  # dimension -> its score in each run


class Kind(StrEnum):
    """What a record is of. Reading takes other kinds too, which a later release may write."""

    SEAL = "seal"
    VERDICT = "verdict"
    RELEASE = "release"
    ROLLBACK = "rollback"
    RETIRE = "retire"
    REJECTION = "rejection"
    ERASURE = "erasure"
    RECHECK = "recheck"
    APPROVAL = "approval"
    IMPORTED_VERSION = "imported-version"
    IMPORTED_VERDICT = "imported-verdict"


class Record(Stored):
    """An entry in the ledger. One with a `version` says which content is current for its skill."""

    id: str = Field(default="", exclude=True)  # empty until it is stamped
    format: str = FORMAT
    kind: str
    skill: str
    path: str = ""
    reason: str = ""
    reason_id: str | None = None  # the blob of a typed reason, which is then not stored in here
    created_at: str = ""
    author: str = ""
    head: str | None = None  # the commit it was made on
    ledger_tip: str | None = None
    replaces: str | None = None  # the record that was in effect before
    version: str | None = None
    content: str | None = None  # the version's tree
    context: str | None = None  # the tree of the sealed context that goes with it, if there is one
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

    @property
    def has_typed_reason(self) -> bool:
        """Whether its reason is a person's words about work that may never be published."""
        return bool(self.reason) and self.kind not in (Kind.VERDICT, Kind.ERASURE, Kind.APPROVAL)

    @property
    def stored_reason(self) -> str:
        """The reason, if it is one that goes wherever the record goes."""
        return "" if self.reason_id else self.reason

    @property
    def shown_reason(self) -> str:
        return self.reason or ("(its reason is not in this clone)" if self.reason_id else "")

    def to_bytes(self) -> bytes:
        return Stored.to_bytes(self.model_copy(update={"reason": self.stored_reason}))

    def with_values(self, **values: object) -> Self:
        """A new record like this one. Unlike `model_copy`, it checks the names and the values."""
        if unknown := values.keys() - type(self).model_fields.keys():
            raise ValueError(f"a {self.kind} record has no field {min(unknown)}")
        return self.model_validate({**dict(self), **values, "id": ""})

    def stamped(self, *, created_at: str, author: str, head: str, ledger_tip: str | None) -> Self:
        """The record with its id, ready for the ledger, where a typo could never be mended."""
        Kind(self.kind)
        if not self._has_foreign_keys and (unknown := next(_unknown_keys(self), None)):
            raise ValueError(f"a {self.kind} record has no field {unknown}")
        stamped = self.with_values(
            created_at=created_at, author=author, head=head, ledger_tip=ledger_tip
        )
        return stamped.model_copy(update={"id": record_id(stamped.to_bytes())})

    @property
    def _has_foreign_keys(self) -> bool:
        """Whether it may keep keys that another tool, or a later release, wrote."""
        return False

    def as_json(self) -> dict[str, object]:
        return {"id": self.id, **self.model_dump(mode="json")}


def _unknown_keys(value: object) -> Iterator[str]:
    if isinstance(value, Stored):
        yield from value.model_extra or ()
        value = dict(value)
    if isinstance(value, dict):
        for inner in value.values():
            yield from _unknown_keys(inner)


class Outline(BaseModel):
    """What an audit needs of every record. It reads many times faster than the whole."""

    model_config = ConfigDict(defer_build=True)

    skill: str
    ledger_tip: str | None = None
    version: str | None = None
    reason_id: str | None = None


class SealRecord(Record):
    """That a holdout was sealed, with its thresholds and a hash of each case."""

    kind: Literal[Kind.SEAL] = Kind.SEAL
    holdout_hash: str
    holdout_n: int
    margin: float
    min_pass: float | None
    evidence: Evidence
    tools: list[str] = Field(default_factory=list)
    gives_declared: bool = False
    shell_for_scripts: bool = False
    network: bool = False
    open: bool = False
    no_worse: bool = False
    no_worse_test: NoWorseTest | None = None
    runner_model: str | None = None
    judge_model: str | None = None
    weights: dict[str, float]
    blockers: dict[str, float]
    cases: dict[str, str]  # id -> a short hash, to tell what the next seal changes
    # The same for requirements that say more than their words, which alone are in `cases`.
    requirements: dict[str, str] | None = None  # None in the records of 0.2.0 and earlier
    added: list[str] = Field(default_factory=list)
    changed: list[str] = Field(default_factory=list)
    dropped: list[str] = Field(default_factory=list)
    lost: list[str] = Field(default_factory=list)  # records that pins or tags name, given up on
    only_adds: bool = False  # cases to the seal before it, which makes it no waiver

    def changed_since(self, earlier: "SealRecord") -> list[str]:
        """The cases that both have, but not alike."""
        changed = {case for case, old in earlier.cases.items() if self.cases.get(case) != old}
        if self.requirements is not None and earlier.requirements is not None:
            changed.update(dict(self.requirements.items() ^ earlier.requirements.items()))
        return [case for case in self.cases if case in changed and case in earlier.cases]


class Decision(StrEnum):
    """How a contest ended."""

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
    NO_SAVING = "no_saving"  # only in records of rule 1


@dataclass(frozen=True)
class OwnFailure:
    """A run in which the skill itself failed: it crashed, refused, or ran out of turns."""

    side: SideName
    run: int  # from 1
    failure: str
    scored_zero: bool  # since every send failed; otherwise a later one got through


@dataclass(frozen=True)
class CaseScores:
    """One case's scores in every run of each side."""

    id: str
    champion: Runs
    challenger: Runs
    # For each run, a 1 or a 0 for each requirement in turn, if the judge answered them.
    met: dict[SideName, list[str]] | None = None
    own_failures: list[OwnFailure] | None = None

    @property
    def runs(self) -> int:
        return min(map(len, [*self.champion.values(), *self.challenger.values()]), default=0)

    def first_runs(self, runs: int) -> "CaseScores":
        champion, challenger = (
            {name: scores[:runs] for name, scores in side.items()}
            for side in (self.champion, self.challenger)
        )
        own_failures = [each for each in self.own_failures or () if each.run <= runs]
        return CaseScores(self.id, champion, challenger, own_failures=own_failures)


class OldRuns(Stored):
    """The runs that a bake-off took from the cache, apart from its own pairs."""

    count: int
    oldest: str | None  # when it was made, unless it was cached without a time


class DimensionResult(Stored):
    """Each side's mean on one dimension."""

    champion: float
    challenger: float
    delta: float
    weight: float
    min_blocker: float | None = None


class BackendUsed(Stored):
    """A runner or a judge, in words that are safe to publish."""

    backend: str
    fingerprint: str
    models: list[str] = Field(default_factory=list)  # those that really answered
    skill_models: list[str] = Field(default_factory=list)  # of those, the ones only a skill chose

    @property
    def is_command(self) -> bool:
        return self.backend.startswith("command:")

    @property
    def spec_key(self) -> str:
        """Equal where the same was asked for. An agent's fingerprint changes with each update."""
        return self.fingerprint if self.is_command else self.backend

    @property
    def model_key(self) -> tuple[str, ...]:
        """Equal where the same model answered in the same way. A command names no model."""
        if self.is_command:
            return (self.fingerprint,)
        return self.backend.partition(":")[0], *(self.skill_models or self.models)

    @property
    def own_models(self) -> list[str]:
        return [model for model in self.models if model not in self.skill_models]

    @model_serializer(mode="wrap")
    def _without_empty_skill_models(self, dump: SerializerFunctionWrapHandler) -> dict[str, object]:
        """So that a record from before that key reads as it was written."""
        return {key: value for key, value in dump(self).items() if key != "skill_models" or value}


class CallTotals(Stored):
    """How many calls a bake-off took, and what they cost."""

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


class Opponent(Stored):
    """What a challenger ran against: the champion or, under `--no-worse`, the yardstick."""

    version: str
    content: str
    context: str | None = None


class Rivals(Stored):
    """The other skills that trigger cases offered."""

    key: str  # a hash of their names and descriptions
    count: int
    chosen: dict[str, tuple[int, int]]  # in how many runs of the champion, and of the challenger


class Verdict(Record):
    """The record of a contest: its decision, and every score that led to it."""

    kind: Literal[Kind.VERDICT] = Kind.VERDICT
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
    no_worse: bool = False  # decided by that rule; a win never is
    per_dimension: dict[str, DimensionResult] = Field(default_factory=dict)
    holdout_hash: str
    open_seal: bool = False
    lacked: list[str] = Field(default_factory=list)  # what a side needs, and its runs did not get
    denied_writes: dict[SideName, list[str]] = Field(default_factory=dict)  # the cases of each
    first_holdout_hash: str | None = None  # before any seal that only added cases
    holdout_n: int
    attempt: int = Field(ge=1)
    runs_per_case: int = 0
    graded_n: int = 0
    failed: dict[str, str] = Field(default_factory=dict)  # case id -> kind of failure
    worse: list[str] = Field(default_factory=list)
    champion_content: str
    opponent: Opponent | None = None  # every score of "the champion" here is this one's
    graded_content: str
    contest: str  # a hash of both contents, the seal, the context and the backends
    replay_of: str | None = None
    runner: BackendUsed
    judge: BackendUsed | None
    usage: CallTotals = CallTotals()
    old_runs: OldRuns | None = None  # that a rejection rests on; a win never does
    champion_footprint: Footprint | None = None
    challenger_footprint: Footprint | None = None
    rivals: Rivals | None = None
    cases: list[CaseScores] = Field(default_factory=list)  # in the order that the rule read them
    further_runs: list[CaseScores] = Field(default_factory=list)  # of earlier cases that took more

    @field_serializer("cases", "further_runs", mode="wrap")
    def _without_empty_keys(
        self, cases: list[CaseScores], serialize: SerializerFunctionWrapHandler
    ) -> list[dict[str, object]]:
        return [
            {key: value for key, value in case.items() if value is not None}
            for case in serialize(cases)
        ]

    @model_serializer(mode="wrap")
    def _without_absent_rivals(self, dump: SerializerFunctionWrapHandler) -> dict[str, object]:
        return {key: value for key, value in dump(self).items() if key != "rivals" or value}

    @property
    def is_win(self) -> bool:
        return self.decision is Decision.PROMOTED and not self.no_worse

    @property
    def ran_against(self) -> Opponent:
        champion = Opponent(version=self.champion_version, content=self.champion_content)
        return self.opponent or champion

    @property
    def _has_foreign_keys(self) -> bool:
        return self.replay_of is not None


class Trend(StrEnum):
    """How a recheck's score stands to its baseline."""

    FIRST = "first"  # it has none
    STEADY = "steady"
    UNCLEAR = "unclear"  # the runs neither show a fall nor rule one out
    FELL = "fell"
    ROSE = "rose"
    ACCEPTED = "accepted"  # as the new baseline, by a person


class Since(Stored):
    """A recheck against an earlier measurement, on the cases that both have."""

    record: str
    created_at: str
    version: str
    runner: BackendUsed
    judge: BackendUsed | None
    cases_n: int
    score: float  # then
    delta: float


class RecheckedCase(Stored):
    """One case's score in every run of a recheck."""

    id: str
    champion: list[float] = Field(min_length=1)
    no_skill: list[float] = Field(default_factory=list)
    baseline: float | None = None  # its mean there
    own_failures: int = 0  # the champion's runs that scored 0 for one


class Recheck(Record):
    """A champion's score on one model, measured afresh. It is no try and makes no version."""

    kind: Literal[Kind.RECHECK] = Kind.RECHECK
    rule_version: int
    started_at: str  # the same in all the records of one command
    champion_version: str
    champion_content: str
    runner: BackendUsed
    judge: BackendUsed | None
    usage: CallTotals = CallTotals()
    score: float
    no_skill_score: float | None = None
    lift: float | None = None
    is_needed: bool | None = None  # whether the lift is clear
    trend: Trend
    last: Since | None = None
    baseline: Since | None = None
    p_value: float | None = None  # of the change from the baseline, in its direction
    p_needed: float | None = None
    is_baseline: bool  # whether later rechecks are held to this one
    cases: list[RecheckedCase] = Field(min_length=1)

    @property
    def has_typed_reason(self) -> bool:
        return self.trend is Trend.ACCEPTED  # gitork writes the others


class Rejection(Record):
    """A person's no to a suggestion."""

    kind: Literal[Kind.REJECTION] = Kind.REJECTION
    covers: list[str] = Field(default_factory=list)  # the ids that its parts would have alone
    imported: bool = False


class Erasure(Record):
    """That the content of some versions was erased. Their records stay."""

    kind: Literal[Kind.ERASURE] = Kind.ERASURE
    erases: dict[str, str]  # the record that made a version -> its number


class ImportedVersion(Record):
    """A version that another tool made."""

    kind: Literal[Kind.IMPORTED_VERSION] = Kind.IMPORTED_VERSION
    imported: Literal[True] = True
    date: str | None = None
    uses: int = 0
    success_rate: float | None = None
    average_edits: float | None = None


class ImportedVerdict(Record):
    """Another tool's, with its scores as further keys. It is no `Verdict`, so no rule reads it."""

    kind: Literal[Kind.IMPORTED_VERDICT] = Kind.IMPORTED_VERDICT
    imported: Literal[True] = True
    date: str | None = None
    source: str  # a hash of the line that it came from
    decision: str

    @property
    def _has_foreign_keys(self) -> bool:
        return True


_KINDS: dict[str, type[Record]] = {
    Kind.SEAL: SealRecord,
    Kind.VERDICT: Verdict,
    Kind.RECHECK: Recheck,
    Kind.REJECTION: Rejection,
    Kind.ERASURE: Erasure,
    Kind.IMPORTED_VERSION: ImportedVersion,
    Kind.IMPORTED_VERDICT: ImportedVerdict,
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
