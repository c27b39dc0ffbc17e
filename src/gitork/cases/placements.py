"""The entries of a case's `files`: where each goes in the workspace, and what git does with it."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from gitork.backends.protocol import File
from gitork.backends.workspace_git import Layer
from gitork.cases.keys import respelt

_UNFIT_FOR_A_REF = re.compile(
    r"[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|/\.|\.lock(/|$)|^[-./]|[./]$|^(HEAD|@)$"
)


class Placement(BaseModel):
    """An entry that says more than a path."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    source: str = Field(default="", alias="from")  # a file or a folder in the skill
    to: str = ""
    delete: tuple[str, ...] = ()
    staged: bool = False
    commit: str = ""  # its message
    branch: str = ""
    tag: str = ""

    @model_validator(mode="before")
    @classmethod
    def _as_typed(cls, raw: Any) -> Any:
        return respelt(raw, [field.alias or name for name, field in cls.model_fields.items()])

    @field_validator("source")
    @classmethod
    def _in_the_skill(cls, path: str) -> str:
        return path_in_skill(path)

    @field_validator("to")
    @classmethod
    def _in_the_workspace(cls, path: str) -> str:
        return _path_in_workspace(path)

    @field_validator("delete", mode="before")
    @classmethod
    def _as_list(cls, paths: Any) -> Any:
        return [paths] if isinstance(paths, str) else paths

    @field_validator("delete")
    @classmethod
    def _all_in_the_workspace(cls, paths: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(map(_path_in_workspace, paths))

    @field_validator("commit")
    @classmethod
    def _fit_for_a_message(cls, message: str) -> str:
        if not message.strip() or "\0" in message:
            raise ValueError("should be the commit's message")
        return message

    @field_validator("branch", "tag")
    @classmethod
    def _fit_for_a_ref(cls, name: str) -> str:
        if _UNFIT_FOR_A_REF.search(name):
            raise ValueError(f"git does not allow the name {name!r}")
        return name

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if self.to and not self.source:
            raise ValueError('"to" needs "from"')
        if not (self.source or self.delete or self.commit or self.branch):
            raise ValueError('this entry needs "from", "delete", "commit" or "branch"')
        if self.staged and self.commit:
            raise ValueError('an entry is either "staged" or a "commit"')
        if self.tag and not self.commit:
            raise ValueError('"tag" needs "commit"')
        return self


Entry = str | Placement


def read_entry(raw: object) -> Entry:
    if isinstance(raw, str):
        return path_in_skill(raw)
    if not isinstance(raw, dict):
        raise ValueError('an entry should be a path, or an object like {"from": PATH, "to": "."}')
    return Placement.model_validate(raw)


def source_of(entry: Entry) -> str:
    return entry if isinstance(entry, str) else entry.source


def path_in_skill(path: str) -> str:
    normal = normal_path(path)
    if normal.split("/")[0] in ("", ".", "..") or "\0" in normal:
        raise ValueError(f"{normal} is not a file inside the skill's folder")
    return normal


def layers_of(entries: Sequence[Entry], attached: Mapping[str, Sequence[File]]) -> list[Layer]:
    """`attached` has the files that each source stands for, by their paths in the skill."""
    layers = []
    for entry in entries:
        if isinstance(entry, str):
            layers.append(Layer(tuple(attached[entry])))
            continue
        files = tuple(_placed(file, entry) for file in attached.get(entry.source, ()))
        layers.append(
            Layer(files, entry.delete, entry.staged, entry.commit, entry.branch, entry.tag)
        )
    return layers


def _placed(file: File, entry: Placement) -> File:
    if not entry.to:
        return file
    below = file.path.removeprefix(entry.source)
    if not below and entry.to.endswith("/"):
        below = posixpath.basename(file.path)
    return File(posixpath.normpath(f"{entry.to}/{below}"), file.data, file.kind)


def _path_in_workspace(path: str) -> str:
    """One that was written as a folder ends in a slash."""
    normal = normal_path(path)
    if normal.split("/")[0] in ("", "..") or "\0" in normal:
        raise ValueError(f"{path} is not inside the run's folder")
    if ".git" in normal.lower().split("/"):
        raise ValueError(f'{path} is git\'s own; "commit" or "staged" makes a repository')
    return f"{normal}/" if normal == "." or path.endswith(("/", "\\")) else normal


def normal_path(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/"))
