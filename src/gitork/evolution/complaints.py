"""What people keep saying with `feedback --fail -m`, grouped by what it says."""

import re
from collections import Counter
from typing import NamedTuple

from gitork.evolution.code_shapes import SMALL_NUMBER
from gitork.evolution.japanese import LETTER
from gitork.evolution.stock_words import names_in
from gitork.evolution.terms import speaks_of_secrets
from gitork.reading.json import digest
from gitork.text import one_line, words
from gitork.translation import chosen_language, speaking, tr

_LEAST_SHARE = 0.6
_LONGEST_WORD = 15
_LONGEST_ACRONYM = 5
_BETWEEN_WORDS = re.compile(rf"[,.;?!]*(?: |$)|{LETTER}+|[、。，．！？]")
_AROUND_WORDS = ",.;:?!()[]\"'`-"
_WORD = re.compile(r"([^\W\d_]+)(?:['\u2019-]([^\W\d_]+))?")
_CALL = re.compile(r"(`?)(?:[A-Za-z_]{1,20}\.){0,2}[A-Za-z_]{1,30}\(\)\1")


class Complaint(NamedTuple):
    """Notes that say nearly the same, by the use that each is about."""

    notes: dict[int, str]

    @property
    def ids(self) -> list[str]:
        """One for each wording. They are for looking up: only `quotable` ones may be shown."""
        return list(dict.fromkeys(map(id_of, self.notes.values())))

    @property
    def quotable(self) -> list[str]:
        """Its wordings that are plain sentences, the commonest first."""
        times = Counter(map(one_line, self.notes.values()))
        if any(map(speaks_of_secrets, times)):
            return []
        return sorted(filter(_is_plain, times), key=lambda note: (-times[note], len(note), note))


def complaints_in(notes: dict[int, str]) -> list[Complaint]:
    """The largest first. Each gathers the notes that are like its commonest one."""
    uses_by_words: dict[tuple[str, ...], list[int]] = {}
    for use, note in notes.items():
        if said := tuple(words(note)):
            uses_by_words.setdefault(said, []).append(use)
    groups: list[tuple[tuple[str, ...], dict[int, str]]] = []
    for said in sorted(uses_by_words, key=lambda said: (-len(uses_by_words[said]), len(said))):
        group = next((each for first, each in groups if _say_the_same(first, said)), None)
        if group is None:
            groups.append((said, group := {}))
        group.update((use, notes[use]) for use in uses_by_words[said])
    return sorted((Complaint(group) for _, group in groups), key=lambda each: -len(each.notes))


def id_of(note: str) -> str:
    return f"feedback-{digest(words(note))[-8:]}"


def instruction_about(note: str) -> str:
    # Claude Code runs !`command` when it loads a skill.
    quoted = note.replace("!`", "! `")
    with speaking(chosen_language()):
        return tr('Avoid this fault, which people have reported: "{note}"', note=quoted)


def without_values(note: str) -> str:
    """With … for whatever is not a word, a small number or a bare call."""

    def masked(piece: re.Match[str]) -> str:
        bare = piece[0].strip(_AROUND_WORDS)
        is_safe = not bare or _holds_no_value(bare) or _holds_no_value(piece[0].rstrip(",.;:"))
        return piece[0] if is_safe else "…"

    return re.sub(rf"(?:(?!{LETTER})[^\s、。，．！？])+", masked, note)


def _is_plain(note: str) -> bool:
    """Whether it has only words, small numbers and bare calls.

    People paste errors and commands into notes, and any value in those may be a password.
    """
    pieces = filter(None, _BETWEEN_WORDS.split(note))
    return not names_in(note) and all(map(_holds_no_value, pieces))


def _holds_no_value(piece: str) -> bool:
    if word := _WORD.fullmatch(piece):
        return all(map(_is_spelled_as_word, filter(None, word.groups())))
    return bool(_CALL.fullmatch(piece) or re.fullmatch(SMALL_NUMBER, piece))


def _is_spelled_as_word(letters: str) -> bool:
    if letters.removesuffix("s").isupper():
        return len(letters) <= _LONGEST_ACRONYM
    return len(letters) <= _LONGEST_WORD and letters[1:] == letters[1:].lower()


def _say_the_same(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    """Whether one only adds a little to the other. A word that differs may be the whole point."""
    shorter, longer = sorted((one, other), key=len)
    rest = iter(longer)
    is_within = all(word in rest for word in shorter)  # in the same order
    return is_within and len(shorter) >= _LEAST_SHARE * len(longer)
