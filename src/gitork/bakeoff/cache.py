"""Finished calls and their keys, kept so that none is paid for twice. Safe to delete."""

import math
import time
from contextlib import suppress
from dataclasses import astuple, dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, ValidationError

from gitork.backends import conversation, judging
from gitork.backends.protocol import NO_MODEL, Reply
from gitork.cases.case import Case
from gitork.cases.case_set import CaseSet
from gitork.cases.rubric import TRIGGER
from gitork.reading.json import digest, sha256
from gitork.repo.git import Repo
from gitork.repo.objects import Tree
from gitork.skills.content import masked
from gitork.skills.layout import Skill

_KEPT_KEYS = 1024  # a plan asks for each many times


class _Line(BaseModel):
    model_config = ConfigDict(defer_build=True, ser_json_bytes="base64", val_json_bytes="base64")

    key: str
    reply: Reply
    pair: str = ""  # names the other side's call that this one was made beside
    made_at: float | None = None


@dataclass(frozen=True)
class CallCache:
    """One side's calls, in a file that only grows, so that processes can share it unlocked.

    It gives the latest call under a key, or with `pair`, only the one that was made for that pair.
    """

    _path: Path
    _lines: dict[str, list[_Line]]
    _pair_names: dict[str, None]  # in the order that they were made
    _pair: str = ""
    _pairs: dict[str, "CallCache"] = field(default_factory=dict)
    _since: float = 0.0

    @classmethod
    def read(cls, repo: Repo, side_key: str, since: float = 0.0, until: float = math.inf) -> Self:
        """Calls made before `since` count only within their pair, and those after `until` never."""
        path = repo.state_dir / "cache" / "v1" / f"{side_key[-40:]}.jsonl"
        lines: dict[str, list[_Line]] = {}
        pair_names: dict[str, None] = {}
        with suppress(FileNotFoundError), path.open("rb") as file:
            for text in file:
                with suppress(ValidationError):  # blank, or cut short by a kill
                    line = _Line.model_validate_json(text)
                    if (line.made_at or 0) <= until:
                        lines.setdefault(line.key, []).append(line)
                        pair_names[line.pair] = None
        return cls(path, lines, pair_names, _since=since)

    def pair_names(self, prefix: str) -> list[str]:
        return [name for name in self._pair_names if name.rpartition(".")[0] == prefix]

    def of_pair(self, pair: str) -> "CallCache":
        if pair not in self._pairs:
            self._pairs[pair] = replace(self, _pair=pair)
        return self._pairs[pair]

    def get(self, key: str, model: str | None = None) -> Reply | None:
        """That model's reply, or any model's if none is given or the skill chose its own."""
        line = self._latest(key, model)
        return line.reply if line else None

    def made_at(self, key: str, model: str | None = None) -> float:
        """When the reply that `get` gives was made, or 0 if that was not kept."""
        line = self._latest(key, model)
        return (line and line.made_at) or 0.0

    def create(self) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._path.open("ab").close()

    def put(self, key: str, reply: Reply) -> None:
        line = _Line(key=key, reply=reply, pair=self._pair, made_at=time.time())
        self._lines.setdefault(key, []).append(line)
        self._pair_names[self._pair] = None
        self.create()
        with self._path.open("ab", buffering=0) as file:
            file.write(b"\n" + line.model_dump_json().encode())

    def _latest(self, key: str, model: str | None) -> _Line | None:
        for line in reversed(self._lines.get(key, ())):
            counts = line.pair == self._pair if self._pair else (line.made_at or 0) >= self._since
            is_for_any_model = line.reply.skill_model or line.reply.model == NO_MODEL
            if counts and (is_for_any_model or model in (None, "", line.reply.model)):
                return line
        return None


def key_of_side(scope: str, skill: Skill, context: Tree, content: Tree) -> str:
    """Names a side's file. Calls are reused only within a scope: for a holdout, its seal."""
    return digest([scope, *skill, context.id, masked(content).id])


def keys_of_cases(case_set: CaseSet) -> dict[str, str]:
    """Each case's key, by its id.

    Under an intact seal the id is enough. Other cases change, so their key holds all that can
    change their result.
    """
    if case_set.is_seal_intact:
        return {case.id: _with_wording(case.id, case) for case in case_set.cases}
    seal = case_set.seal.model_dump(
        mode="json", exclude={"hash", "n", "frozen_at", "files", "folders"}
    )
    hashes = {path: sha256(file.data) for path, file in case_set.files.items()}

    def key(case: Case) -> str:
        files = case_set.hashes_of(case, hashes)
        criteria = [vars(criterion) for criterion in case_set.rubric.criteria_for(case)]
        return digest([case.fingerprint, case.must, files, criteria, seal])

    return {case.id: _with_wording(key(case), case) for case in case_set.cases}


def _with_wording(key: str, case: Case) -> str:
    """How conversations are held is no part of a backend's fingerprint, which all cases share."""
    return digest([key, conversation.FINGERPRINT]) if case.script or case.mock_tools else key


@lru_cache(maxsize=_KEPT_KEYS)
def key_of_run(runner_fingerprint: str, case_key: str, repeat: int) -> str:
    return digest([runner_fingerprint, case_key, repeat])


def key_of_trigger(run_key: str, rivals_key: str) -> str:
    return digest([TRIGGER, run_key, rivals_key] if rivals_key else [TRIGGER, run_key])


@lru_cache(maxsize=_KEPT_KEYS)
def key_of_failure(run_key: str) -> str:
    """Of a run that scored 0 because the skill failed. Its reply's text says how."""
    return digest(["failure", run_key])


def key_of_grade(judge_fingerprint: str, run_key: str, case: Case, output: Reply) -> str:
    # By run as well as by text: equal outputs that shared one grade would look like certainty.
    files = [[file.path, file.kind, sha256(file.data)] for file in output.written]
    seen: list[object] = [judge_fingerprint, run_key, output.model, output.text]
    seen += [files, output.deleted]
    if case.was_misread:
        seen.append(case.must)
    steps, listed = case.shown_to_judge(output), case.listed_calls(output)
    if steps or listed or case.earlier_messages:
        seen += [judging.CONVERSATION_FINGERPRINT, list(map(astuple, steps)), listed]
    return digest(seen)
