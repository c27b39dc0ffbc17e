"""The shape of a correction: all that may be shown of it, sent to a drafter or put in a skill.

Any value in a corrected line may be a password, and no list of what passwords look like is
complete. So the rules here say what is kept, and everything else becomes HIDDEN.
"""

import re
from collections.abc import Set
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from gitork.evolution.code_lines import is_code_file, is_settings_file
from gitork.evolution.code_shapes import (
    HIDDEN,
    SMALL_NUMBER,
    code_shape,
    indent_of,
    is_wordlike,
    names_in,
)
from gitork.evolution.named_patterns import NamedPattern
from gitork.usage.corrections import Correction

# Text that may go on for several lines, with the rest of its last line.
# One that is not closed takes the rest of the correction.
_BLOCK = re.compile(
    r"""(?:(?P<quotes>\"\"\"|'{3}|`).*?(?:(?P=quotes)|\Z)"""
    r"|/\*.*?(?:\*/|\Z)"
    r"""|<<[-~<]?["']?(?P<heredoc>\w+).*?(?:^\s*(?P=heredoc)\b|\Z))[^\n]*""",
    re.DOTALL | re.MULTILINE,
)
_YAML_BLOCK = re.compile(r"^( *)(?:.*:|-) [|>].*(?:\n\1\s.*)+", re.MULTILINE)
_SETTING = re.compile(
    r"""\s*(?:- |export |ENV |ARG )?"""
    r"""(?P<key>"[\w.-]+" ?: ?|[\w.-]+(?:: +|:$| += +)|[A-Z][A-Z\d_]*=(?!=|$))""",
    re.ASCII,
)
_HARMLESS_VALUE = re.compile(rf"(?:true|false|null|{SMALL_NUMBER}|[\[\]{{}}]*),?", re.ASCII)


class Sample(NamedTuple):
    """The shape of one correction, as an example of a pattern."""

    path: str
    removed: list[str]
    added: list[str]
    shown_by: list[str]  # the lines among those that still show a named pattern

    @property
    def shows_anything(self) -> bool:
        lines = [*self.removed, *self.added]
        return self.removed != self.added and any(line.strip() != HIDDEN for line in lines)


@dataclass(frozen=True)
class Sighting:
    """A correction in which a pattern was seen. Only its shape may be passed on."""

    path: str
    change: Correction = field(repr=False)
    named: NamedPattern | None = None

    @cached_property
    def shape(self) -> Correction:
        return shape_of(self.path, self.change)

    def sample(self) -> Sample:
        shape = Correction(*map(_without_repeats, self.shape))
        shown_by = self.named.lines_in(self.path, shape) if self.named else []
        return Sample(self.path, *shape, shown_by)


def shape_of(path: str, change: Correction, names: Set[str] = frozenset()) -> Correction:
    """The shape of each line. In code, `names` are kept beside those that the lines show."""
    sides = [_without_blocks(lines) for lines in change]
    if is_code_file(path):
        known = set(names).union(*(names_in(line) for lines in sides for line in lines))
        return Correction(*([code_shape(line, known) for line in lines] for lines in sides))
    if is_settings_file(path):
        return Correction(*([_setting_shape(line) for line in lines] for lines in sides))
    return Correction(*([HIDDEN for _ in lines] for lines in sides))


def _without_blocks(lines: list[str]) -> list[str]:
    def hidden(block: re.Match[str]) -> str:
        return "\n".join(HIDDEN for _ in block[0].split("\n"))

    def hidden_below_key(block: re.Match[str]) -> str:
        key, *text = block[0].split("\n")
        return "\n".join([key, *(indent_of(line) + HIDDEN for line in text)])

    if not lines:
        return []
    return _BLOCK.sub(hidden, _YAML_BLOCK.sub(hidden_below_key, "\n".join(lines))).split("\n")


def _setting_shape(line: str) -> str:
    setting = _SETTING.match(line)
    kept = setting[0] if setting and is_wordlike(setting["key"]) else indent_of(line)
    value = line[len(kept) :]
    is_harmless = _HARMLESS_VALUE.fullmatch(value) and (kept.strip() or not value[:1].isalnum())
    return line if is_harmless else kept + HIDDEN


def _without_repeats(shapes: list[str]) -> list[str]:
    """A block of hidden lines, such as a key in PEM, takes one line."""
    return [
        shape
        for previous, shape in pairwise(["", *shapes])
        if not previous.strip() == shape.strip() == HIDDEN
    ]
