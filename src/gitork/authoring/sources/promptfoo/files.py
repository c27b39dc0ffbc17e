"""What a configuration keeps elsewhere: behind `file://`, or behind `$ref`."""

import re
from copy import copy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from gitork.authoring.candidate import Unportable
from gitork.authoring.sources.references import Reach
from gitork.authoring.sources.yaml_files import parse_yaml
from gitork.errors import FileError
from gitork.reading.json import parse_json
from gitork.size_limits import NESTING

SCHEME = "file://"
DATA = (".json", ".yaml", ".yml")

_CODE = re.compile(r"\.([cm]?[jt]s|py|rb|go|sh|bash|pl|ps1)(:[\w.]+)?$")
_MOST_VALUES = 100_000  # in one test, with every reference written out


def is_reference(value: object) -> bool:
    return isinstance(value, str) and value.startswith(SCHEME)


def is_code(reference: str) -> bool:
    return bool(_CODE.search(reference)) or reference.startswith(("exec:", "package:"))


@dataclass
class Files:
    """The files of one configuration. Paths start at its folder, whichever file names them."""

    source: Path
    reach: Reach
    base: str = ""  # its basePath
    _texts: dict[str, str] = field(default_factory=dict)
    _documents: dict[str, Any] = field(default_factory=dict)

    def matches(self, reference: str) -> list[str]:
        """References to the files that a glob names."""
        paths = self.reach.matches(self.source, self.relative(reference))
        return [SCHEME + str((self.source.parent / path).absolute()) for path in paths]

    def path(self, reference: str) -> Path:
        return self.reach.find(self.source, self.relative(reference))

    def text(self, reference: str) -> str:
        if reference not in self._texts:
            self._texts[reference] = self.reach.read(self.source, self.relative(reference))
        return self._texts[reference]

    def content(self, reference: str) -> Any:
        """JSON and YAML are parsed, and any other file is text."""
        if is_code(reference):
            raise Unportable(f"{self.relative(reference)} is code")
        if not reference.endswith(DATA):
            return self.text(reference)
        if reference not in self._documents:
            text, file = self.text(reference), self.path(reference)
            is_json = reference.endswith(".json")
            parsed = parse_json(text, str(file)) if is_json else parse_yaml(text, file)
            self._documents[reference] = parsed
        return self._documents[reference]

    def written_out(self, value: Any, document: Any, *, with_files: bool = False) -> Any:
        """With each `$ref` replaced, where `#/...` points into `document`.

        In a file of tests or a chat prompt, promptfoo also replaces each `file://` but those
        under `vars`, which is what `with_files` does.
        """
        values = 0

        def walk(value: Any, document: Any, with_files: bool, depth: int) -> Any:
            nonlocal values
            values += 1
            if depth > NESTING or values > _MOST_VALUES:
                raise Unportable("its references go round in a circle, or stand for too much")
            if isinstance(value, list):
                return [walk(each, document, with_files, depth + 1) for each in value]
            if isinstance(value, dict) and isinstance(value.get("$ref"), str):
                target, home = self._target(value["$ref"], document)
                target = walk(target, home, False, depth + 1)
                others = {key: each for key, each in value.items() if key != "$ref"}
                others = walk(others, document, with_files, depth + 1)
                return {**target, **others} if isinstance(target, dict) else target
            if isinstance(value, dict):
                same = copy(value)  # which keeps the line of a YAML mapping
                for key, each in value.items():
                    same[key] = walk(each, document, with_files and key != "vars", depth + 1)
                return same
            if with_files and is_reference(value) and not is_code(value):
                return walk(self._contents(value), document, False, depth + 1)
            return value

        return walk(value, document, with_files, 0)

    def _contents(self, reference: str) -> Any:
        """A glob gives one list of all that its files hold."""
        matches = self.matches(reference)
        if [self.relative(each) for each in matches] == [self.relative(reference)]:
            return self.content(reference)
        contents = map(self.content, matches)
        return [item for each in contents for item in (each if isinstance(each, list) else [each])]

    def _target(self, reference: str, document: Any) -> tuple[Any, Any]:
        """What a `$ref` points to, and the document that holds it."""
        file, _, pointer = reference.partition("#")
        if file:
            document = self.content(file)
        target = document
        for step in pointer.split("/")[1:]:
            key = unquote(step).replace("~1", "/").replace("~0", "~")
            if isinstance(target, list):
                target = {str(at): item for at, item in enumerate(target)}
            if not isinstance(target, dict) or key not in target:
                raise Unportable(f"the $ref {reference} points to nothing")
            target = target[key]
        return target, document

    def relative(self, reference: str) -> str:
        path = reference.removeprefix(SCHEME)
        if "://" in path:
            raise FileError(reference, None, "is not a local file")
        if "{{" in path:
            raise FileError(reference, None, "has a template in its path, which gitork never fills")
        whole, folder = Path(self.base, path), self.source.parent.absolute()
        return str(whole.relative_to(folder) if whole.is_relative_to(folder) else whole)
