"""Frontmatter: the one way to split it off and parse it, and a lenient reader for skills."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import yaml
from frontmatter.default_handlers import YAMLHandler

from gitork.errors import FileError
from gitork.reading.yaml import require_tame
from gitork.size_limits import FRONTMATTER_CHARACTERS, MEGABYTE
from gitork.translation import tr

# Agents load `description: Use when: asked`, which YAML refuses.
_UNQUOTED_VALUE = re.compile(r"^[\w-]+:[ \t]+(?P<value>[^\s\"'|>{#].*?:[ \t].*?)\r?$", re.MULTILINE)
_CLOSING_FENCE = re.compile(r"\s*-*[ \t]*(\r?\n)?")


class Header(NamedTuple):
    """The YAML between the fences, and where it lies. The defaults are for a text with none."""

    source: str = ""
    start: int = 0
    first_line: int = 1
    body_start: int = 0


def split(text: str, path: str) -> Header:
    handler, unmarked = YAMLHandler(), text.removeprefix("\ufeff")
    if not handler.detect(unmarked):
        return Header()
    try:
        source, _ = handler.split(unmarked)
    except ValueError:
        raise FileError(path, 1, tr("the frontmatter has no closing ---")) from None
    start = text.index(source, len("---"))
    fence = _CLOSING_FENCE.match(text, start + len(source))
    assert fence
    return Header(source, start, text.count("\n", 0, start) + 1, fence.end())


def parse(
    header: Header, path: str, loader: type[yaml.SafeLoader | yaml.CSafeLoader]
) -> yaml.Node | None:
    """The header's nodes, which know their places. The two loaders differ on odd YAML."""

    def compose(source: str) -> yaml.Node | None:
        require_tame(source, path, header.first_line)
        node: yaml.Node | None = yaml.compose(source, Loader=loader)
        return node

    with suppress(yaml.YAMLError, FileError):
        return compose(header.source)
    try:
        return compose(_without_unquoted_values(header.source))
    except yaml.YAMLError as error:
        # An open quote or bracket is blamed where it began, but a mapping begins far above.
        is_in_mapping = getattr(error, "context", None) == "while parsing a block mapping"
        began = None if is_in_mapping else getattr(error, "context_mark", None)
        mark = began or getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or getattr(error, "reason", "")
        line = header.first_line + mark.line if mark else None
        raise FileError(
            path, line, tr("the frontmatter is not YAML ({problem})", problem=problem)
        ) from None


@lru_cache(maxsize=64)  # a command reads the version of one content many times
def _kept_nodes(header: Header) -> yaml.Node | None:
    return parse(header, "", yaml.SafeLoader)


def _without_unquoted_values(source: str) -> str:
    """Replaces each with as many underscores, so that every offset stays."""

    def blanked(match: re.Match[str]) -> str:
        start, end = (position - match.start() for position in match.span("value"))
        return match[0][:start] + "_" * (end - start) + match[0][end:]

    return _UNQUOTED_VALUE.sub(blanked, source)


@dataclass(frozen=True)
class Scalar:
    """A frontmatter value as it was typed (a bare 1.10 stays "1.10"), and where it is."""

    value: str
    start: int
    end: int


class Document:
    """A skill's Markdown file. Frontmatter that cannot be read counts as having no values.

    What it finds goes into stored keys, through `masked()`, so its reading must never change.
    """

    def __init__(self, data: bytes) -> None:
        # Only the start of a huge file is decoded. No frontmatter that is read reaches past it.
        end = data.find(b"\n", MEGABYTE) + 1 or len(data)
        self.text = data[:end].decode("utf-8", "surrogateescape")
        self._rest = memoryview(data)[end:]
        header, self._root = Header(), None
        with suppress(FileError):
            header = split(self.text, "")
            if len(header.source) <= FRONTMATTER_CHARACTERS:
                self._root = _kept_nodes(header)
        self._offset, self.body_start = header.start, header.body_start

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
        return self._prose(self._top_level(key))

    def items(self, key: str) -> list[str]:
        """The entries of a top-level list. A plain value is a list of one."""
        node = self._top_level(key)
        nodes = node.value if isinstance(node, yaml.SequenceNode) else [node]
        return [self._prose(each) for each in nodes if each]

    def _top_level(self, key: str) -> yaml.Node | None:
        pairs = self._root.value if isinstance(self._root, yaml.MappingNode) else []
        return next((value for name, value in pairs if name.value == key), None)

    def _prose(self, node: yaml.Node | None) -> str:
        if not isinstance(node, yaml.ScalarNode):
            return ""
        if set(node.value) != {"_"}:  # as it is when blanked to get it past the parser
            return str(node.value).strip()
        return self.text[self._offset + node.start_mark.index : self._offset + node.end_mark.index]

    def replaced(self, scalars: list[Scalar], value: str) -> bytes:
        text = self.text
        for scalar in sorted(set(scalars), key=lambda scalar: -scalar.start):
            text = text[: scalar.start] + value + text[scalar.end :]
        return text.encode("utf-8", "surrogateescape") + self._rest


def frontmatter_of(text: str) -> str:
    """The start of the text, up to its body. It is empty if there is no frontmatter."""
    return text[: Document(text.encode()).body_start]
