"""Frontmatter read strictly, and changing one of its values without touching the rest."""

import json
import re
from contextlib import suppress

import yaml

from gitork.errors import FileError
from gitork.reading.frontmatter import parse, split
from gitork.translation import tr

_PLAIN_YAML = re.compile(r"(?!(?i:null|yes|no|on|off)$)[\w.][\w./+-]*")

Keys = tuple[str, ...]


class Frontmatter:
    """A file whose frontmatter stores values. Unlike `Document`, it refuses what it cannot read.

    Keys are asked for in lower case, and found in any.
    """

    def __init__(self, text: str, path: str) -> None:
        self.text, self._path = text, path
        self._header = split(text, path)
        if not self._header.source and re.match(r"\ufeff?\s*---\s+[\w-]+:", text):
            raise FileError(
                path, 1, tr("the frontmatter must start with --- alone on the first line")
            )
        self.body = text[self._header.body_start :]
        self._entries: dict[Keys, yaml.Node] = {}
        root = parse(self._header, path, yaml.CSafeLoader)
        if isinstance(root, yaml.MappingNode):
            self._index((), root)
        elif root is not None:
            raise FileError(path, 2, tr("the frontmatter is not a list of `key: value` lines"))

    def __contains__(self, keys: Keys) -> bool:
        return keys in self._entries

    def is_mapping(self, *keys: str) -> bool:
        return isinstance(self._entries.get(keys), yaml.MappingNode)

    def value(self, *keys: str) -> str:
        """The value as text, so that 0016 is not 14. A list is joined by commas; nothing is ""."""
        node = self._entries.get(keys)
        items = node.value if isinstance(node, yaml.SequenceNode) else [node]
        return ", ".join(filter(None, map(self._scalar_text, items)))

    def line(self, *keys: str) -> int:
        return self._line_of(self._entries[keys])

    def with_value(self, keys: Keys, value: str) -> "Frontmatter":
        """Sets or adds one value in an existing mapping, and proves that nothing else changed."""
        node = self._entries.get(keys)
        start, end, new = self._replacing(node, value) if node else self._adding(keys, value)
        with suppress(FileError):
            edited = Frontmatter(self.text[:start] + new + self.text[end:], self._path)
            if edited._values() == self._values() | {keys: value}:
                return edited
        problem = tr("{key} is written in a way that cannot be edited safely", key=keys[-1])
        line = self.text.count("\n", 0, start) + 1
        raise FileError(
            self._path, line, problem, tr("write it as a plain `{key}: value`", key=keys[-1])
        )

    def _line_of(self, node: yaml.Node) -> int:
        return self._header.first_line + int(node.start_mark.line)

    def _index(self, keys: Keys, node: yaml.Node) -> None:
        self._entries[keys] = node
        if isinstance(node, yaml.MappingNode) and len(keys) < 2:
            for name, value in node.value:
                if (inner := (*keys, str(name.value).strip().lower())) in self._entries:
                    raise FileError(
                        self._path, self._line_of(name), tr("{key} is given twice", key=name.value)
                    )
                self._index(inner, value)

    def _values(self) -> dict[Keys, str]:
        return {keys: self.value(*keys) for keys in self._entries}

    def _span(self, node: yaml.Node) -> tuple[int, int]:
        offset = self._header.start
        return offset + node.start_mark.index, offset + node.end_mark.index

    def _scalar_text(self, node: yaml.Node | None) -> str:
        if not isinstance(node, yaml.ScalarNode) or node.tag.endswith(":null"):
            return ""
        if set(node.value) == {"_"}:  # blanked, to get it past the parser
            return self.text[slice(*self._span(node))]
        return str(node.value)

    def _replacing(self, node: yaml.Node, value: str) -> tuple[int, int, str]:
        start, end = self._span(node)
        if start == end:
            space = " " if self.text[start - 1] == ":" else ""
            return start, end, space + _as_yaml(value)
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
            return inside, inside, f"{entry}, " if mapping.value else entry
        first = mapping.value[0][0]
        above = self.text.rindex("\n", 0, self._span(first)[0])
        at = (self.text.index("\n", ends[-1]) if ends else above) + 1
        ending = "\r\n" if self.text[at - 2] == "\r" else "\n"
        return at, at, " " * first.start_mark.column + entry + ending


def _as_yaml(value: str) -> str:
    return value if _PLAIN_YAML.fullmatch(value) else json.dumps(value, ensure_ascii=False)
