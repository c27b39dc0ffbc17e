"""Reading the inputs of an import, and accounting for each of them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError

from gitork.errors import FileError
from gitork.reading.json import Model, describe_invalid, parse_json, read_model
from gitork.skills.discovery import Catalog
from gitork.skills.layout import Skill, name_from
from gitork.tally import Tally
from gitork.text import decode

FATES = ("imported", "already there", "skipped", "failed")


@dataclass
class Account:
    """What became of the inputs of one kind.

    `total` is counted as they are read, apart from what becomes of them.
    """

    total: int = 0
    fates: Counter[str] = field(default_factory=Counter)
    remarks: Counter[str] = field(default_factory=Counter)
    failures: list[str] = field(default_factory=list)

    @property
    def tally(self) -> Tally:
        return Tally(self.total, {fate: self.fates[fate] for fate in FATES})

    def as_json(self) -> dict[str, object]:
        fates = {fate.replace(" ", "_"): self.fates[fate] for fate in FATES}
        return {"total": self.total, **fates, "why_skipped": self.remarks, "faults": self.failures}

    def take(self, *, new: bool, number: int = 1) -> None:
        self.fates["imported" if new else "already there"] += number

    def skip(self, why: str) -> None:
        self.fates["skipped"] += 1
        self.remarks[why] += 1

    def fail(self, message: str) -> None:
        self.fates["failed"] += 1
        self.failures.append(message)

    def file(self, root: Path, path: str, model: type[Model]) -> Model | None:
        """Reads a JSON file, if it is there. One that cannot be read counts as a failed input."""
        try:
            return read_model(model, (root / path).read_bytes(), path)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except FileError as error:
            self.total += 1
            self.fail(error.message)
            return None

    def entry(self, value: object, place: str, model: type[Model]) -> Model | None:
        self.total += 1
        try:
            return model.model_validate(value)
        except ValidationError as error:
            self.fail(f"{place}: {describe_invalid(error)}")
            return None

    def lines(self, root: Path, path: str, model: type[Model]) -> Iterator[Model]:
        """Reads JSON Lines, or objects spread over several lines, as `jq` writes without `-c`."""
        if not (root / path).is_file():
            return
        try:
            text = decode((root / path).read_bytes(), path)
        except FileError as error:
            self.total += 1
            self.fail(error.message)
            return
        for number, source in _objects(text):
            try:
                entry = model.model_validate_json(source)
                self.total += 1
                yield entry
            except ValidationError:
                yield from filter(None, [self._explained(source, path, number, model)])

    def _explained(self, source: str, path: str, number: int, model: type[Model]) -> Model | None:
        try:
            return self.entry(parse_json(source, path, number), f"{path}:{number}", model)
        except FileError as error:
            self.total += 1
            self.fail(error.message)
            return None


def skill_for(catalog: Catalog, skill_id: str, account: Account) -> Skill | None:
    name = skill_id.rpartition(":")[2]
    if found := catalog.named(name) or catalog.answering_to(name_from(name)):
        return found[0]
    account.skip(f"there is no skill {skill_id} here")
    return None


def _objects(text: str) -> Iterator[tuple[int, str]]:
    pending: list[str] = []
    start = 0
    for number, line in enumerate(text.split("\n"), 1):
        if pending and not line.startswith("{"):
            pending.append(line)
            if line.rstrip() != "}":
                continue
            line = ""
        if pending:
            yield start, "\n".join(pending)
            pending = []
        if line.rstrip() == "{":
            pending, start = [line], number
        elif line.strip():
            yield number, line
    if pending:
        yield start, "\n".join(pending)
