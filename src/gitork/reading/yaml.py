"""Refusing YAML that would overflow the parser's stack, or explode through its aliases."""

from contextlib import suppress

import yaml

from gitork.errors import FileError
from gitork.size_limits import NESTING, YAML_NODES, too_deep
from gitork.translation import tr


def require_tame(text: str, path: str, first_line: int = 1) -> None:
    """Refuses YAML that is nested too deeply, or has too many values through its aliases."""
    # Without aliases, and with too few marks to open that many levels, there is nothing to find.
    if "*" not in text and sum(map(text.count, "[{-?:")) <= NESTING:
        return
    nodes = 0
    opened: list[tuple[str | None, int]] = []
    sizes: dict[str | None, int] = {}
    with suppress(yaml.YAMLError, UnicodeEncodeError):  # whoever parses it says what is wrong
        for event in yaml.parse(text, yaml.CSafeLoader):
            line = first_line + (event.start_mark.line if event.start_mark else 0)
            if isinstance(event, yaml.CollectionStartEvent):
                opened.append((event.anchor, nodes))
                sizes[event.anchor] = YAML_NODES  # until it ends, an alias to it is a loop
            elif isinstance(event, yaml.CollectionEndEvent):
                anchor, before = opened.pop()
                sizes[anchor] = nodes - before
            nodes += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
            if len(opened) > NESTING:
                raise too_deep(path, line)
            if nodes > YAML_NODES:
                problem = tr(
                    "has more than the limit of {number:,} values, counting its aliases",
                    number=YAML_NODES,
                )
                raise FileError(path, line, problem)
