"""Cases in the shapes that the gate reads as they are. Only typed assertions need any change."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gitork.authoring.candidate import Candidate, listed
from gitork.authoring.sources.patterns import absence_of
from gitork.authoring.sources.promptfoo.assertions import ON_TEXT, add_assertion
from gitork.authoring.sources.promptfoo.variables import placeholders_in
from gitork.authoring.sources.yaml_files import CUT_SHORT, Placed, has_text_cut_short, with_numbers
from gitork.cases.assertions import NEGATING_KEYS, WORDS_KEYS, as_meant, is_negated, type_of
from gitork.cases.case import field_of
from gitork.cases.keys import plain_key

# A model reads these, and to it 5 is not "5".
_HOLD_JSON = ("expected_output", "mock_tools", "earlier_messages")
_LABELS = ("id", *WORDS_KEYS)
_KEYS_OF_A_PLAIN_CHECK = {"type", "value", "weight", *_LABELS, *NEGATING_KEYS}
# A longer text may be a sentence for a judge. So may one in a script that has no spaces.
_ONE_WORD = re.compile(r"[!-~]+")


def read_written_case(item: Mapping[str, Any], file: Path, line: int | None) -> Candidate:
    candidate = Candidate(file, line, dict(item))
    if has_text_cut_short(item):
        candidate.lose(CUT_SHORT)
    for key, written in item.items():
        if field_of(key) in _HOLD_JSON and isinstance(written, dict | list):
            candidate.fields[key] = with_numbers(written, as_typed=True)
        if field_of(key) == "prompt" and isinstance(variables := item.get("vars"), Mapping):
            for name in sorted(placeholders_in(str(written)) & variables.keys()):
                candidate.leave_out(f"its prompt is a template for {name}; move it to `prompts`")
    for key in [key for key in item if field_of(key) == "must"]:
        if any(map(_is_a_sentence_with_a_colon, listed(item[key]))):
            candidate.leave_out("YAML takes a requirement with a colon for a key; put it in quotes")
        if typed := [each for each in listed(item[key]) if _is_a_check(as_meant(each))]:
            del candidate.fields[key]
            if prose := [each for each in listed(item[key]) if each not in typed]:
                candidate.fields[key] = prose
            for assertion in typed:
                _add_typed(candidate, as_meant(assertion))
    for assertion in listed(candidate.fields.pop("assert", None)):
        add_assertion(candidate, assertion)
    for key, checks in candidate.fields.items():
        if field_of(key) == "checks" and checks:
            candidate.fields[key] = list(map(_with_numbers, listed(checks)))
    return candidate


def _with_numbers(check: Any) -> Any:
    """To a json check, 1 and "1" differ."""
    if not isinstance(check, Mapping):
        return check
    is_json = type_of({plain_key(key): value for key, value in check.items()}) == "json"
    return with_numbers(check) if is_json else check


def _is_a_sentence_with_a_colon(item: object) -> bool:
    return isinstance(item, Placed) and len(item) == 1 and {"type", *WORDS_KEYS}.isdisjoint(item)


def _is_a_check(item: object) -> bool:
    """Whether it is sure to be one. Any other item stays as it is, for the judge."""
    if not isinstance(item, Mapping) or "type" not in item:
        return False
    if "text" not in item:
        return "value" in item or item.keys().isdisjoint(WORDS_KEYS)
    is_on_text = ON_TEXT.fullmatch(type_of(item).removeprefix("not-"))
    if not is_on_text or item.keys() - _KEYS_OF_A_PLAIN_CHECK:
        return False
    if "value" in item:
        return isinstance(item["value"], str)
    return "description" not in item and bool(_ONE_WORD.fullmatch(str(item["text"])))


def _add_typed(candidate: Candidate, item: Mapping[str, Any]) -> None:
    kind = type_of(item)
    if is_negated(item):
        kind = kind.removeprefix("not-") if kind.startswith("not-") else f"not-{kind}"
    assertion = {key: item[key] for key in item if key not in (*_LABELS, *NEGATING_KEYS)}
    is_regex = kind in ("regex", "not-regex")
    if "text" in item:
        assertion.setdefault("value", item["text"])
    elif is_regex and "value" not in item:
        assertion["value"] = assertion.pop("pattern", None)
    if is_regex and isinstance(pattern := assertion["value"], str) and pattern:
        # These files come from Python's tools, so the pattern is already in its syntax.
        value = pattern if kind == "regex" else absence_of(pattern)
        candidate.add_check(f"the assertion {kind}", {"type": "regex", "value": value})
        candidate.lose_keys("an assertion's", assertion, ("type", "value"))
    else:
        add_assertion(candidate, assertion | {"type": kind})
