"""Finished calls and their keys, kept so that none is paid for twice. Safe to delete."""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from gitork.backends.protocol import Reply
from gitork.cases.case import Case
from gitork.cases.case_set import CaseSet
from gitork.cases.rubric import TRIGGER
from gitork.reading.json import digest, sha256
from gitork.repo.git import Repo
from gitork.repo.objects import Tree
from gitork.skills.content import masked
from gitork.skills.layout import Skill


class _Line(BaseModel):
    model_config = ConfigDict(defer_build=True, ser_json_bytes="base64", val_json_bytes="base64")

    key: str
    reply: Reply


class CallCache:
    """One side's calls, in a file that only grows, so that processes can share it unlocked."""

    def __init__(self, repo: Repo, side_key: str) -> None:
        self._path: Path = repo.state_dir / "cache" / "v1" / f"{side_key[-40:]}.jsonl"
        self._replies: dict[str, dict[str, Reply]] = defaultdict(dict)
        with suppress(FileNotFoundError), self._path.open("rb") as file:
            for text in file:
                with suppress(ValidationError):  # blank, or cut short by a kill
                    line = _Line.model_validate_json(text)
                    self._replies[line.key].setdefault(line.reply.model, line.reply)

    def get(self, key: str, model: str | None = None) -> Reply | None:
        """That model's reply, or without one, the latest model's."""
        replies = self._replies.get(key, {})
        return replies.get(model) if model else next(reversed(replies.values()), None)

    def put(self, key: str, reply: Reply) -> None:
        self._replies[key].setdefault(reply.model, reply)
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("ab", buffering=0) as file:
            file.write(b"\n" + _Line(key=key, reply=reply).model_dump_json().encode())


def key_of_side(scope: str, skill: Skill, context: Tree, content: Tree) -> str:
    """Names a side's file. Calls are reused only within a scope: for a holdout, its seal."""
    return digest([scope, *skill, context.id, masked(content).id])


def keys_of_cases(case_set: CaseSet) -> dict[str, str]:
    """Each case's key, by its id.

    Under an intact seal the id is enough. Other cases change, so their key holds all that can
    change their result.
    """
    if case_set.is_sealed:
        return {case.id: case.id for case in case_set.cases}
    seal = case_set.seal.model_dump(mode="json", exclude={"hash", "n", "frozen_at", "files"})

    def key(case: Case) -> str:
        files = [sha256(file.data) for file in case_set.task(case).files]
        criteria = [vars(criterion) for criterion in case_set.rubric.criteria_for(case)]
        return digest([case.fingerprint, files, criteria, seal])

    return {case.id: key(case) for case in case_set.cases}


def key_of_run(runner_fingerprint: str, case_key: str, repeat: int) -> str:
    return digest([runner_fingerprint, case_key, repeat])


def key_of_trigger(run_key: str) -> str:
    return digest([TRIGGER, run_key])


def key_of_grade(judge_fingerprint: str, run_key: str, output: Reply) -> str:
    # By run as well as by text: equal outputs that shared one grade would look like certainty.
    files = [[file.path, file.kind, sha256(file.data)] for file in output.written]
    return digest([judge_fingerprint, run_key, output.model, output.text, files, output.deleted])
