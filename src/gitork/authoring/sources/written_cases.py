"""Cases in the shapes that the gate reads as they are. Only typed assertions need any change."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gitork.authoring.candidate import Candidate, listed
from gitork.authoring.sources.patterns import absence_of
from gitork.authoring.sources.promptfoo.assertions import ON_TEXT, add_assertion, kind_of
from gitork.authoring.sources.yaml_files import with_numbers
from gitork.cases.case import field_of

_PROSE_KEYS = ("text", "description", "name")
_NEGATING_KEYS = ("negate", "negated", "negative", "invert")
_NEGATIVE_TYPE = re.compile(r"(^|-)(not?|never|neg\w*|absen\w+|forbid\w*|exclude\w*|anti)(-|$)")
_DENIES = re.compile(
    r"((the|this) \w+ |output |response |reply |it )?"
    r"((does|is|must|should|will)( not|n't)|no|never|avoids|omits|lacks|refuses|contains no)\b"
    r"|.*(ない(こと)?|ません)。?$",
    re.IGNORECASE,
)
_OPENS_A_SENTENCE = re.compile(
    r"(contains|includes|mentions|uses|has|is|does|doesn't|no|never|must|should|avoids"
    r"|(the )?(output|response|reply|answer))\s",
    re.IGNORECASE,
)
_MOST_WORDS_OF_A_PHRASE = 3


def read_written_case(item: Mapping[str, Any], file: Path, line: int | None) -> Candidate:
    candidate = Candidate(file, line, dict(item))
    for key in [key for key in item if field_of(key) == "checks" and item[key]]:
        candidate.fields[key] = list(map(_with_numbers, listed(item[key])))
    for key in [key for key in item if field_of(key) == "must"]:
        if typed := [each for each in listed(item[key]) if not _is_prose(each)]:
            del candidate.fields[key]
            if prose := [each for each in listed(item[key]) if each not in typed]:
                candidate.fields[key] = prose
            for assertion in typed:
                _add_typed(candidate, assertion)
    for assertion in listed(candidate.fields.pop("assert", None)):
        add_assertion(candidate, assertion)
    return candidate


def _with_numbers(check: Any) -> Any:
    """To a json check, 1 and "1" differ."""
    is_json = isinstance(check, Mapping) and str(check.get("type")).strip().lower() == "json"
    return with_numbers(check) if is_json else check


def _is_prose(item: object) -> bool:
    """Whether the judge can be given its words as a requirement, with their meaning kept."""
    if not isinstance(item, Mapping) or not ("type" in item or _is_negated(item)):
        return True
    words = _words_of(item)
    if words is None or ("value" in item and ("text" not in item or _is_on_text(item))):
        return False
    if _is_on_text(item) and "text" in item and _is_phrase(words):
        return False
    return not _is_negative(item) or bool(_DENIES.match(words))


def _add_typed(candidate: Candidate, item: Mapping[str, Any]) -> None:
    kind, words = kind_of(item), _words_of(item)
    if "value" not in item and words is not None:
        if not (_is_on_text(item) and "text" in item and _is_phrase(words)):
            candidate.leave_out(
                "a negative assertion may be a text to look for, or what must not happen; "
                "give the text as its `value`, or write a sentence that starts with `Does not`"
            )
            return
        item = {**item, "value": words}
    if _is_negated(item):
        kind = kind.removeprefix("not-") if kind.startswith("not-") else f"not-{kind}"
    assertion = {key: each for key, each in item.items() if key not in ("text", *_NEGATING_KEYS)}
    if kind in ("regex", "not-regex") and isinstance(pattern := assertion.get("value"), str):
        # These files come from Python's tools, so the pattern is already in its syntax.
        value = pattern if kind == "regex" else absence_of(pattern)
        candidate.add_check(f"the assertion {kind}", {"type": "regex", "value": value})
        candidate.lose_keys("an assertion's", assertion, ("type", "value", "description"))
    else:
        add_assertion(candidate, assertion | {"type": kind})


def _words_of(item: Mapping[str, Any]) -> str | None:
    return next((str(item[key]) for key in _PROSE_KEYS if item.get(key)), None)


def _is_on_text(item: Mapping[str, Any]) -> bool:
    return bool(ON_TEXT.fullmatch(kind_of(item).removeprefix("not-")))


def _is_phrase(words: str) -> bool:
    """Something to look for in the reply, and no sentence about it."""
    return len(words.split()) <= _MOST_WORDS_OF_A_PHRASE and not _OPENS_A_SENTENCE.match(words)


def _is_negated(item: Mapping[str, Any]) -> bool:
    return any(item.get(key) is True for key in _NEGATING_KEYS)


def _is_negative(item: Mapping[str, Any]) -> bool:
    return _is_negated(item) or bool(_NEGATIVE_TYPE.search(kind_of(item)))
