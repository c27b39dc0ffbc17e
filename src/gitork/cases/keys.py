"""Keys as people type them."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import Any

import regex

_LETTERS_FOR_TWO_SLIPS = 12


def known_as(word: str, names: Iterable[str]) -> str:
    """The name that differs from the word only in case, width, spaces, `_` or `-`, if one does."""
    return next((name for name in names if plain_key(name) == plain_key(word)), word)


def misspelling_of(word: str, names: Iterable[str]) -> str | None:
    """The name that the word would be but for a slip of the keys, or two in a long name."""
    typed = plain_key(word)
    for name in names:
        meant = plain_key(name)
        slips = 2 if len(meant) >= _LETTERS_FOR_TWO_SLIPS else 1
        is_near = regex.fullmatch(f"(?:{regex.escape(meant)}){{e<={slips}}}", typed)
        if is_near or sorted(typed) == sorted(meant):
            return name
    return None


@lru_cache(maxsize=1024)  # every case has the same few keys
def plain_key(key: str) -> str:
    return re.sub(r"[\s_-]", "", unicodedata.normalize("NFKC", key).lower())


def respelt(raw: Any, names: Collection[str]) -> Any:
    """A copy of an object, with its keys spelt as these names are."""
    if not isinstance(raw, dict):
        return raw
    fields = {}
    for key, value in raw.items():
        name = key if key in names else known_as(key, names)
        if name in fields:
            raise ValueError(f'"{name}" is given twice')
        fields[name] = value
    return fields
