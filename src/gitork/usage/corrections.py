"""What became of the lines that an agent wrote. Layout is never a change."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

_NEAR = 2  # a change this many lines from the agent's own is still about them
_MOST_LINES = 60  # of each side of a correction
_LONGEST_LINE = 1000  # prose often has a whole paragraph on a line
_MOST_TO_ALIGN = 40_000  # lines times lines
# Other scripts count by the character, since some have no spaces.
_WORD = r"[0-9A-Za-z_]+|\w"
_QUOTES = str.maketrans("'", '"')
_WRAPPING = str.maketrans("", "", "()\\")


class Correction(NamedTuple):
    """One run of changed lines."""

    removed: list[str]
    added: list[str]


class Changes(NamedTuple):
    """The corrections to one output, and how many of the agent's words they took away."""

    corrections: list[Correction]
    lost_words: int


class _Span(NamedTuple):
    old: range
    new: range


def authored(path: str, text: str) -> str:
    """The part of a file that someone wrote: all of it, or the source of a notebook's cells.

    Running a notebook corrects nothing.
    """
    if not path.endswith(".ipynb"):
        return text
    try:
        cells = "\n".join("".join(cell["source"]) for cell in json.loads(text)["cells"])
    except (ValueError, LookupError, TypeError):
        return text
    return cells.encode(errors="replace").decode()


def words_in(lines: list[str]) -> list[str]:
    return re.findall(_WORD, "\n".join(lines))


def own_words(before: str, written: str) -> int:
    """How much of a file is the agent's."""
    lines = _lines(written)
    return len(words_in([lines[i] for span in _spans(_lines(before), lines) for i in span.new]))


def changes_to_output(before: str, written: str, now: str) -> Changes:
    """The corrections that were made to an agent's output.

    The agent turned `before` into `written`. Changes far from its part are not about it.
    """
    output, current = _lines(written), _lines(now)
    own_spans = [span.new for span in _spans(_lines(before), output)]
    own = {index for span in own_spans for index in span}
    near = {index for span in own_spans for index in range(span.start - _NEAR, span.stop + _NEAR)}
    corrections, lost = [], 0
    for span in _spans(output, current):
        removed, added = [output[i] for i in span.old], [current[i] for i in span.new]
        if not near.isdisjoint(span.old or [span.old.start]):
            corrections.append(Correction(_shortened(removed), _shortened(added)))
            gone = Counter(words_in([output[i] for i in span.old if i in own]))
            lost += (gone - Counter(words_in(added))).total()
    return Changes(corrections, lost)


def _lines(text: str) -> list[str]:
    return [line.rstrip() for line in text.splitlines() if line.strip()]


def _spans(old_lines: list[str], new_lines: list[str]) -> list[_Span]:
    if not (old_lines and new_lines):
        whole = _Span(range(len(old_lines)), range(len(new_lines)))
        return [whole] if old_lines or new_lines else []
    old, new = (["".join(line.split()) for line in lines] for lines in (old_lines, new_lines))
    if _unformatted(old) == _unformatted(new):
        return []
    return [
        span
        for span in _between_anchors(old, new)
        if not _differ_in_layout([old[i] for i in span.old], [new[i] for i in span.new])
    ]


def _differ_in_layout(old: list[str], new: list[str]) -> bool:
    """Whether only the layout differs.

    Wrapping a line can bring brackets or a backslash with it.
    """
    ignored = _WRAPPING if len(old) != len(new) else {}
    return _unformatted(old).translate(ignored) == _unformatted(new).translate(ignored)


def _between_anchors(old: list[str], new: list[str]) -> Iterator[_Span]:
    """Cuts long files at lines that occur once in each, since difflib takes quadratic time."""
    a = b = 0
    if len(old) * len(new) > _MOST_TO_ALIGN:
        times, places = Counter(old + new), {line: index for index, line in enumerate(new)}
        for index, line in enumerate(old):
            if times[line] == 2 and b <= (place := places.get(line, -1)):
                if (index, place) != (a, b):
                    yield from _aligned(old[a:index], new[b:place], a, b)
                a, b = index + 1, place + 1
    yield from _aligned(old[a:], new[b:], a, b)


def _aligned(old: list[str], new: list[str], old_start: int, new_start: int) -> list[_Span]:
    shorter, start, end = min(len(old), len(new)), 0, 0
    while start < shorter and old[start] == new[start]:
        start += 1
    while end < shorter - start and old[-1 - end] == new[-1 - end]:
        end += 1
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    changes = [(0, len(old), 0, len(new))]
    if len(old) * len(new) <= _MOST_TO_ALIGN and not set(old).isdisjoint(new):
        from difflib import SequenceMatcher  # few hooks get this far

        steps = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
        changes = [step[1:] for step in steps if step[0] != "equal"]
    i, j = old_start + start, new_start + start
    return [_Span(range(i + a, i + b), range(j + c, j + d)) for a, b, c, d in changes]


def _unformatted(lines: list[str]) -> str:
    """The lines as one text, without what a formatter may change.

    Formatters also wrap lines, choose quotes, and add closing commas and semicolons.
    """
    text = "".join(line.rstrip(";") for line in lines).translate(_QUOTES).rstrip(",")
    if "|" in text:  # the rule under a table's heading is as wide as its columns
        text = re.sub(r"(?<=[|:])-+(?=[|:])", "-", text)
    return text.replace(",)", ")").replace(",]", "]").replace(",}", "}")


def _shortened(lines: list[str]) -> list[str]:
    return [line[:_LONGEST_LINE] for line in lines[:_MOST_LINES]]
