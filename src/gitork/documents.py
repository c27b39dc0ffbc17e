"""Markdown frontmatter: read it, and change one value without touching another byte."""

import re
from contextlib import suppress
from dataclasses import dataclass

import yaml
from frontmatter.default_handlers import YAMLHandler

# Agents load `description: Use when: asked`, which YAML refuses.
_UNQUOTED_VALUE = re.compile(r"^[\w-]+:[ \t]+(?P<value>[^\s\"'|>{#].*?:[ \t].*?)\r?$", re.MULTILINE)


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


def _compose(source: str) -> yaml.Node | None:
    def blanked(match: re.Match[str]) -> str:
        start, end = (position - match.start() for position in match.span("value"))
        return match[0][:start] + "_" * (end - start) + match[0][end:]

    for candidate in (source, _UNQUOTED_VALUE.sub(blanked, source)):
        with suppress(yaml.YAMLError, RecursionError):
            node: yaml.Node | None = yaml.compose(candidate, Loader=yaml.SafeLoader)
            return node
    return None
