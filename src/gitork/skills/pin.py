"""The pin: a tracked file that names a sealed skill's champion."""

import re
from functools import lru_cache
from typing import Literal

from pydantic import field_validator

from gitork.errors import FileError
from gitork.ledger.records import Record
from gitork.reading.json import Stored, read_model
from gitork.repo.objects import Tree
from gitork.skills.layout import PIN, Skill, name_from

CONFLICT_MARK = "^<{7,} "  # a pattern that git reads too


class Pin(Stored):
    """`evals/champion.json`: the champion's version and content, its seal, and its record."""

    format: Literal["ork-pin/1"] = "ork-pin/1"
    name: str
    version: str
    content: str
    seal: str
    record: str

    @field_validator("name")
    @classmethod
    def _legal(cls, name: str) -> str:
        if name != name_from(name):
            raise ValueError("is not a legal name")
        return name

    def is_vouched_by(self, record: Record) -> bool:
        claimed = (self.record, self.name, self.version, self.content, self.seal)
        return claimed == (record.id, record.skill, record.version, record.content, record.seal)


def pin_for(record: Record) -> Pin | None:
    if not (record.version and record.content and record.seal):
        return None
    return Pin(
        name=record.skill,
        version=record.version,
        content=record.content,
        seal=record.seal,
        record=record.id,
    )


def read_pin(tree: Tree, skill: Skill) -> Pin | None:
    data = tree.read(skill.file(PIN))
    return None if data is None else parse_pin(data, skill.file(PIN))


@lru_cache(maxsize=4096)  # discovery has read most of them already
def parse_pin(data: bytes, path: str) -> Pin:
    if marker := re.search(CONFLICT_MARK.encode(), data, re.MULTILINE):
        raise FileError(
            path,
            data.count(b"\n", 0, marker.start()) + 1,
            "two branches each made a version, and the pin holds their conflict",
            "run `git ork doctor`, which says which side to keep and how",
        )
    return read_model(Pin, data, path)
