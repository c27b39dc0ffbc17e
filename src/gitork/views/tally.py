"""A batch's tally."""

from collections.abc import Iterator

from gitork.protocols.tally import BatchTally
from gitork.tally import Language
from gitork.views.terminal import lines

_WORDS = {
    "en": ("in no list", "in two lists", "not an input", "inspect this success"),
    "ja": (
        "どの一覧にもない",
        "複数の一覧にある",
        "入力にない",
        "この成功例を開いて確かめてください",
    ),
}


def show_tally(counted: BatchTally, language: Language) -> None:
    lines(_lines(counted, language))


def _lines(counted: BatchTally, language: Language) -> Iterator[str]:
    missing, conflicting, stray, inspect = _WORDS[language]
    yield from (f"{missing}: {name}" for name in counted.missing)
    for label, claims in ((conflicting, counted.conflicting), (stray, counted.strays)):
        yield from (f"{label}: {name} ({', '.join(lists)})" for name, lists in claims.items())
    if counted.inspect:
        yield f"{inspect}: {counted.inspect}"
    yield counted.tally.line(language)
