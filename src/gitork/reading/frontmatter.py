"""Frontmatter: reading it, and changing one value without touching the rest."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass

import yaml
from frontmatter.default_handlers import YAMLHandler

from gitork.errors import FileError
from gitork.reading.yaml import require_tame
from gitork.size_limits import FRONTMATTER_CHARACTERS

# Agents load `description: Use when: asked`, which YAML refuses.
_UNQUOTED_VALUE = re.compile(r"^[\w-]+:[ \t]+(?P<value>[^\s\"'|>{#].*?:[ \t].*?)\r?$", re.MULTILINE)
_FENCED_YAML = re.compile(r"\ufeff?---[ \t]*\r?\n(.*?)^---[ \t]*\r?$", re.MULTILINE | re.DOTALL)
_PLAIN_YAML = re.compile(r"(?!(?i:null|yes|no|on|off)$)[\w.][\w./+-]*")

Keys = tuple[str, ...]


@dataclass(frozen=True)
class Scalar:
    """A frontmatter value as it was typed (a bare 1.10 stays "1.10"), and where it is."""

    value: str
    start: int
    end: int


class Document:
    def __init__(self, data: bytes) -> None:
        self.text = data.decode("utf-8", "surrogateescape")
        self._offset, source = _frontmatter(self.text)
        self._root = _compose(source)
        self._end = self._offset + len(source)

    @property
    def body_start(self) -> int:
        """Where the text after the closing fence begins."""
        fence = re.compile(r"\s*-{3,}[ \t]*(\r?\n)?").match(self.text, self._end)
        return fence.end() if fence and self._end else 0

    def scalar(self, *keys: str) -> Scalar | None:
        node = self._root
        for key in keys:
            if not isinstance(node, yaml.MappingNode):
                return None
            node = next((value for name, value in node.value if name.value == key), None)
        if not isinstance(node, yaml.ScalarNode) or not node.value:
            return None
        start, end = self._offset + node.start_mark.index, self._offset + node.end_mark.index
        # Inside the node's span lie its quotes, tag and anchor, which stay.
        found = self.text.rfind(node.value, start, end)
        return Scalar(node.value, found, found + len(node.value)) if found >= 0 else None

    def prose(self, key: str) -> str:
        """A top-level value as an agent reads it, however it is quoted or folded."""
        pairs = self._root.value if isinstance(self._root, yaml.MappingNode) else []
        node = next((value for name, value in pairs if name.value == key), None)
        if not isinstance(node, yaml.ScalarNode):
            return ""
        if set(node.value) != {"_"}:  # as it is when blanked to get it past the parser
            return str(node.value).strip()
        return self.text[self._offset + node.start_mark.index : self._offset + node.end_mark.index]

    def replaced(self, scalars: list[Scalar], value: str) -> bytes:
        text = self.text
        for scalar in sorted(set(scalars), key=lambda scalar: -scalar.start):
            text = text[: scalar.start] + value + text[scalar.end :]
        return text.encode("utf-8", "surrogateescape")


def _frontmatter(text: str) -> tuple[int, str]:
    handler, unmarked = YAMLHandler(), text.removeprefix("\ufeff")
    if handler.detect(unmarked):
        with suppress(ValueError):  # no closing fence
            source, _ = handler.split(unmarked)
            return text.index(source, 3), source
    return 0, ""


def _without_unquoted_values(source: str) -> str:
    def blanked(match: re.Match[str]) -> str:
        start, end = (position - match.start() for position in match.span("value"))
        return match[0][:start] + "_" * (end - start) + match[0][end:]

    return _UNQUOTED_VALUE.sub(blanked, source)


def _compose(source: str) -> yaml.Node | None:
    if len(source) > FRONTMATTER_CHARACTERS:
        return None
    for candidate in (source, _without_unquoted_values(source)):
        with suppress(yaml.YAMLError, FileError):
            require_tame(candidate, "")
            node: yaml.Node | None = yaml.compose(candidate, Loader=yaml.SafeLoader)
            return node
    return None


class Frontmatter:
    """Frontmatter as a store of values. Unlike `Document`, it refuses what it cannot read.

    Keys are asked for in lower case, and found in any.
    """

    def __init__(self, text: str, path: str) -> None:
        self.text, self._path = text, path
        self._entries: dict[Keys, yaml.Node] = {}
        self._offset, self.body = 0, text
        if fenced := _FENCED_YAML.match(text):
            self._offset, self.body = fenced.start(1), text[fenced.end() :]
            self._read(fenced[1])
        elif re.match(r"\ufeff?---[ \t]*\r?\n", text):
            raise FileError(path, 1, "the frontmatter has no closing ---")
        elif re.match(r"\ufeff?\s*---\s+[\w-]+:", text):
            raise FileError(path, 1, "the frontmatter must start with --- alone on the first line")

    def __contains__(self, keys: Keys) -> bool:
        return keys in self._entries

    def is_mapping(self, *keys: str) -> bool:
        return isinstance(self._entries.get(keys), yaml.MappingNode)

    def value(self, *keys: str) -> str:
        """As text, so that 0016 is not 14. A list is joined by commas; nothing is ""."""
        node = self._entries.get(keys)
        items = node.value if isinstance(node, yaml.SequenceNode) else [node]
        return ", ".join(filter(None, map(self._scalar_text, items)))

    def line(self, *keys: str) -> int:
        return int(self._entries[keys].start_mark.line) + 2

    def with_value(self, keys: Keys, value: str) -> "Frontmatter":
        """Sets or adds one value in an existing mapping, and proves that nothing else changed."""
        node = self._entries.get(keys)
        start, end, new = self._replacing(node, value) if node else self._adding(keys, value)
        with suppress(FileError):
            edited = Frontmatter(self.text[:start] + new + self.text[end:], self._path)
            if edited._values() == self._values() | {keys: value}:
                return edited
        problem = f"{keys[-1]} is written in a way that cannot be edited safely"
        line = self.text.count("\n", 0, start) + 1
        raise FileError(self._path, line, problem, f"write it as a plain `{keys[-1]}: value`")

    def _read(self, source: str) -> None:
        require_tame(source, self._path, first_line=2)
        try:
            try:
                root = yaml.compose(source, Loader=yaml.CSafeLoader)
            except yaml.YAMLError:
                require_tame(source := _without_unquoted_values(source), self._path, first_line=2)
                root = yaml.compose(source, Loader=yaml.CSafeLoader)
        except yaml.YAMLError as error:
            mark = getattr(error, "context_mark", None) or getattr(error, "problem_mark", None)
            problem = getattr(error, "problem", None) or getattr(error, "reason", "")
            line = mark.line + 2 if mark else None
            raise FileError(self._path, line, f"the frontmatter is not YAML ({problem})") from None
        if isinstance(root, yaml.MappingNode):
            self._index((), root)
        elif root is not None:
            raise FileError(self._path, 2, "the frontmatter is not a list of `key: value` lines")

    def _index(self, keys: Keys, node: yaml.Node) -> None:
        self._entries[keys] = node
        if isinstance(node, yaml.MappingNode) and len(keys) < 2:
            for name, value in node.value:
                if (inner := (*keys, str(name.value).strip().lower())) in self._entries:
                    line = name.start_mark.line + 2
                    raise FileError(self._path, line, f"{name.value} is given twice")
                self._index(inner, value)

    def _values(self) -> dict[Keys, str]:
        return {keys: self.value(*keys) for keys in self._entries}

    def _span(self, node: yaml.Node) -> tuple[int, int]:
        return self._offset + node.start_mark.index, self._offset + node.end_mark.index

    def _scalar_text(self, node: yaml.Node | None) -> str:
        if not isinstance(node, yaml.ScalarNode) or node.tag.endswith(":null"):
            return ""
        if set(node.value) == {"_"}:  # blanked, to get it past the parser
            return self.text[slice(*self._span(node))]
        return str(node.value)

    def _replacing(self, node: yaml.Node, value: str) -> tuple[int, int, str]:
        start, end = self._span(node)
        if start == end:
            return start, end, " " * (self.text[start - 1] == ":") + _as_yaml(value)
        if isinstance(node, yaml.ScalarNode) and _as_yaml(value) == value:
            # Inside the node's span lie its quotes, tag and anchor, which stay.
            found = self.text.rfind(node.value, start, end)
            if found >= 0 and node.value:
                return found, found + len(node.value), value
        return start, end, _as_yaml(value)

    def _adding(self, keys: Keys, value: str) -> tuple[int, int, str]:
        mapping, entry = self._entries[keys[:-1]], f"{keys[-1]}: {_as_yaml(value)}"
        assert isinstance(mapping, yaml.MappingNode)
        # The end of anything but a scalar on its key's line may lie past comments.
        ends = [
            self._span(node)[1]
            for name, node in mapping.value
            if isinstance(node, yaml.ScalarNode)
            and node.value
            and node.end_mark.line == name.start_mark.line
        ]
        if mapping.flow_style and ends:
            return ends[-1], ends[-1], f", {entry}"
        if mapping.flow_style:
            inside = self.text.index("{", self._span(mapping)[0]) + 1
            return inside, inside, entry + ", " * bool(mapping.value)
        first = mapping.value[0][0]
        above = self.text.rindex("\n", 0, self._span(first)[0])
        at = (self.text.index("\n", ends[-1]) if ends else above) + 1
        ending = "\r\n" if self.text[at - 2] == "\r" else "\n"
        return at, at, " " * first.start_mark.column + entry + ending


def _as_yaml(value: str) -> str:
    return value if _PLAIN_YAML.fullmatch(value) else json.dumps(value, ensure_ascii=False)
