"""The seal: its stored form, a superset of OrchestKit's lock, and whether it still holds."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Annotated, Literal, Self

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer, model_validator

from gitork.errors import FileError, SealBroken
from gitork.ledger.records import Evidence, NoWorseTest, SealRecord
from gitork.reading.json import Stored, digest, read_model, sha256
from gitork.repo.git import Repo
from gitork.repo.objects import Tree
from gitork.repo.worktree import snapshot
from gitork.skills.layout import HOLDOUT, MOCKS, PIN, RUBRIC, SEAL, Skill
from gitork.skills.pin import read_pin
from gitork.text import shell_word

DEFAULT_MARGIN = 0.5
LEAST_NO_WORSE_MARGIN = 0.1  # showing a tie within this already takes about 540 pairs of runs

Score = Annotated[float, Field(ge=0, le=10, strict=True)]
TOOL_NAME = r"^[A-Z][A-Za-z]*$"


class Seal(Stored):
    """`evals/holdout.lock.json`: the hashes of the sealed files, and the rules of a bake-off."""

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
    gives_declared: bool = False  # whether a side that declares more than its runs get is refused
    shell_for_scripts: bool = False  # whether `tools` has Bash only for an agent to start those
    network: bool = False  # whether commands in the sandbox may use it
    open: bool = False  # whether the holdout is a copy of the practice cases
    no_worse: bool = False  # whether `promote --no-worse` is allowed
    no_worse_test: NoWorseTest | None = None  # see `no_worse_test_of`
    runner_model: str | None = None
    judge_model: str | None = None
    # These hold paths in the form that `Skill.file` takes, so they survive a moved folder.
    rubric_file: str | None = None
    files: dict[str, str] = Field(default_factory=dict)
    folders: list[str] = Field(default_factory=list)  # that cases attach; `files` has all in them

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if self.no_worse and self.margin < LEAST_NO_WORSE_MARGIN:
            raise ValueError(
                f"no_worse needs a margin of at least {LEAST_NO_WORSE_MARGIN}; "
                "raise it, or pass --forbid-no-worse"
            )
        return self

    @model_serializer(mode="wrap")
    def _without_unused_keys(self, serialize: SerializerFunctionWrapHandler) -> dict[str, object]:
        """So that sealing an older seal again, unchanged, gives the digest that it had."""
        fields: dict[str, object] = serialize(self)
        about_runs = ("gives_declared", "shell_for_scripts", "network")
        for key in ("open", "folders", "no_worse_test", *about_runs):
            if not getattr(self, key):
                fields.pop(key, None)
        return fields

    def only_adds_to(self, earlier: "Seal") -> bool:
        """Whether nothing differs but the holdout and further files. The records tell the cases."""
        rules = [
            seal.model_dump(exclude={"hash", "n", "frozen_at", "files", "folders"})
            for seal in (self, earlier)
        ]
        return rules[0] == rules[1] and self.files.items() >= earlier.files.items()

    @property
    def digest(self) -> str:
        """The hash that pins and records name the seal by.

        It covers only the keys in the file, so keys that later versions add leave it as it is.
        """
        return digest(self.model_dump(mode="json", exclude_unset=True, exclude={"frozen_at"}))


def no_worse_test_of(seal: Seal | SealRecord) -> NoWorseTest:
    """A seal that allows `--no-worse` and names no test has asked for the betting test."""
    return seal.no_worse_test or ("betting" if seal.no_worse else "light")


def read_seal(tree: Tree, skill: Skill) -> Seal | None:
    data = tree.read(skill.file(SEAL))
    return None if data is None else read_model(Seal, data, skill.file(SEAL))


def readable_seals(tree: Tree, skills: Iterable[Skill]) -> dict[Skill, Seal | None]:
    """Leaves out the skills whose seal is damaged, so that each can fail alone when it is used."""
    seals = {}
    for skill in skills:
        with suppress(FileError):
            seals[skill] = read_seal(tree, skill)
    return seals


def holdout_hash(data: bytes) -> str:
    """The same as `LC_ALL=C sort | sha256sum`, so the order of cases does not matter."""
    lines = data.removesuffix(b"\n").split(b"\n") if data else []
    return sha256(b"".join(line + b"\n" for line in sorted(lines)))


def seal_faults(tree: Tree, skill: Skill) -> list[FileError]:
    """An error for each file that is not as it was sealed.

    A seal that has no pin yet is checked by its holdout's hash alone.
    """
    try:
        pin, seal = read_pin(tree, skill), read_seal(tree, skill)
    except FileError as error:
        return [error]
    if not pin:
        sealed = {HOLDOUT: seal.hash} if seal and seal.hash else {}
    elif seal and seal.digest == pin.seal:
        sealed = {HOLDOUT: seal.hash, **seal.files}
    else:
        return [_fault(skill, SEAL, "changed" if seal else "deleted")]
    faults = []
    for path, expected in sealed.items():
        data = tree.read(skill.file(path))
        if data is None:
            faults.append(_fault(skill, path, "deleted"))
        elif (holdout_hash if path == HOLDOUT else sha256)(data) != expected:
            faults.append(_fault(skill, path, "changed"))
    for folder in seal.folders if pin and seal else ():
        added = tree.subtree(skill.file(folder)).files(folder).keys() - sealed.keys()
        faults += [_fault(skill, path, "added") for path in sorted(added)]
    if pin and seal and not seal.rubric_file and tree.entry(skill.file(RUBRIC)):
        faults.append(_fault(skill, RUBRIC, "added"))
    if pin and seal and MOCKS not in seal.files and tree.entry(skill.file(MOCKS)):
        faults.append(_fault(skill, MOCKS, "added"))
    return faults


def require_intact(tree: Tree, skill: Skill) -> None:
    if faults := seal_faults(tree, skill):
        raise SealBroken(f"the seal of {skill.name} is broken: {faults[0].message}", faults[0].fix)


def working_tree(repo: Repo, head: Tree, seals: Mapping[Skill, Seal | None]) -> Tree:
    """HEAD with these skills and their sealed files as they are on disk. Pins stay HEAD's."""
    paths = [place for skill in seals for place in skill.places]
    for skill, seal in seals.items():
        paths += [skill.file(path) for path in (seal.files if seal else ()) if path.startswith("/")]
    pins = {skill.file(PIN): head.entry(skill.file(PIN)) for skill in seals}
    return snapshot(repo, head, paths).edited(pins)


def fix_for_broken_seal(skill: Skill, undo: str = "undo that") -> str:
    return f"{undo}, or if it is meant, run `git ork seal {shell_word(skill.name)} -m REASON`"


def _fault(skill: Skill, path: str, what: str) -> FileError:
    return FileError(skill.file(path), None, f"{what} after sealing", fix_for_broken_seal(skill))
