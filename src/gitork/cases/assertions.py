"""An item of `must`, `assertions` or `expectations`, as the requirement that the judge is given.

Other tools write such an item as an object, and its words alone can say too little or the
opposite: `{"type": "not_contains", "text": "TODO"}`.
"""

import json
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from gitork.cases.keys import misspelling_of, plain_key

WORDS_KEYS = ("text", "description", "name")
NEGATING_KEYS = ("negate", "negated", "negative", "invert")

_TRUE = ("true", "yes", "y", "on", "1", "はい")
_TYPE_KEYS = ("type", "kind")
_SOUGHT_KEYS = ("value", "values", "pattern", "patterns", "keywords", "substring")
_OTHER_KEYS = ("check", "criteria", "assertion", "expected", "regex", "path", "count")
_KEYS = {*WORDS_KEYS, *NEGATING_KEYS, *_TYPE_KEYS, *_SOUGHT_KEYS, *_OTHER_KEYS}

# A type such as `must_not` says that the words are what must not be there.
_FORBIDS = re.compile(
    r"(^|-)(not?-(i?contain|includ|match|regex|mention|present)|(must|should|does)-not(-|$)"
    r"|absen|forbid|prohibit|disallow|banned|exclude|never)"
)
# One such as `negative` may only be a heading, over words that go either way.
_BEARS_ON_THE_WORDS = re.compile(r"(^|-)(not?-|neg|anti|avoid|regex|equals|exact|starts|ends)")


def words_of(item: object) -> str:
    """What the item says in words. A case's fingerprint has only these."""
    if isinstance(item, Mapping):
        if "value" in item and "text" not in item:
            raise ValueError("an item with a type and a value belongs under checks")
        item = item.get("text") or item.get("description") or item.get("name")
    if not isinstance(item, str):
        raise ValueError("each item should be text, or an object with text or a description")
    return item.strip()


def requirement_of(item: object) -> str:
    """Its words, with whatever else in it decides which outputs meet it."""
    return _requirement(words_of(item), as_meant(item))


def was_misread(item: object) -> bool:
    """By 0.2.0, which took keys and negations only as JSON and the manual spell them."""
    return _requirement(words_of(item), item) != requirement_of(item)


def as_meant(item: object) -> Any:
    """`"Negate": "yes"` is `"negate": true`."""
    if not isinstance(item, Mapping):
        return item
    meant = {plain_key(key) if plain_key(key) in _KEYS else key: item[key] for key in item}
    return meant | {key: True for key in NEGATING_KEYS if plain_key(str(meant.get(key))) in _TRUE}


def misspelt_keys(item: object) -> list[str]:
    """Those that look like a key that it lacks. They are no error, since some are sealed."""
    keys = as_meant(item) if isinstance(item, Mapping) else {}
    return [key for key in keys if (near := _keys_near(key)) and near.isdisjoint(keys)]


@lru_cache(maxsize=1024)  # every requirement has the same few keys
def _keys_near(key: str) -> frozenset[str]:
    return frozenset(name for name in _KEYS if misspelling_of(key, [name]))


def _requirement(words: str, item: object) -> str:
    if not words or not isinstance(item, Mapping):
        return words
    kind = type_of(item)
    if bool(_FORBIDS.search(kind)) != is_negated(item):
        sought = next(iter(_given(item, _SOUGHT_KEYS).values()), words)
        details = _details(item, sought)
        if "regex" in kind:
            details["regex"] = True
        # It may be `TODO` or `Does not say TODO`, in any language. This sentence fits both.
        return _joined(f"The output is free of what this names or forbids: {sought}", details)
    details = _details(item, words)
    if details or _BEARS_ON_THE_WORDS.search(kind):
        details = _given(item, (*_TYPE_KEYS, *NEGATING_KEYS)) | details
    return _joined(words, details)


def type_of(item: Mapping[str, Any]) -> str:
    """`notContains` and `NOT_CONTAINS` are both `not-contains`."""
    typed = str(item.get("type") or item.get("kind") or "").strip()
    return re.sub(r"[\s_]+|(?<=[a-z])(?=[A-Z])", "-", typed).lower()


def is_negated(item: Mapping[str, Any]) -> bool:
    return any(item.get(key) is True for key in NEGATING_KEYS)


def _details(item: Mapping[str, Any], said: object) -> dict[str, Any]:
    """What else it says of the output. Its name, id, weight and notes say nothing."""
    details = _given(item, ("text", "description", *_SOUGHT_KEYS, *_OTHER_KEYS))
    return {key: each for key, each in details.items() if str(each).strip() != str(said).strip()}


def _joined(sentence: str, details: Mapping[str, Any]) -> str:
    return f"{sentence} {json.dumps(details, ensure_ascii=False)}" if details else sentence


def _given(item: Mapping[str, Any], keys: tuple[str, ...]) -> dict[str, Any]:
    return {key: item[key] for key in keys if item.get(key) not in (None, "", [])}
