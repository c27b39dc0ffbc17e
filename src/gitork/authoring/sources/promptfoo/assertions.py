"""promptfoo's assertions, as checks and as prose for the judge. Each becomes one, or none can."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from gitork.authoring.candidate import Candidate, Unportable, listed
from gitork.authoring.sources.patterns import absence_of, all_of, any_of, from_javascript
from gitork.authoring.sources.promptfoo.javascript import printed, stringified
from gitork.cases.assertions import type_of

PROSE = ("llm-rubric", "g-eval", "model-graded-closedqa")
REFERENCE = ("factuality", "model-graded-factuality", "similar", "similar:cosine")
ON_TEXT = re.compile(r"(i?)contains(-all|-any)?|equals|regex|starts-with")

_OWN_CHECKS = ("file-exists", "file-contains", "tool-used", "tool-order", "command")
_ON_THE_PROVIDER = ("cost", "latency")
_CODE = ("javascript", "python", "ruby", "webhook")
_UNDERSTOOD = ("type", "value", "assert", "metric", "description", "transform")
_LISTED_ITEM = re.compile(r'[\s,]*+(?:"((?:\\.|""|[^"\\])*+)"\s*(?=,|\Z)|([^",][^,]*+)|\Z)', re.S)


def add_assertion(
    candidate: Candidate, assertion: Any, fill: Callable[[Any], Any] = lambda value: value
) -> None:
    """`fill` gives a value with its files read and its variables filled in."""
    if not isinstance(assertion, Mapping) or not isinstance(assertion.get("type"), str):
        candidate.leave_out("an assertion has no type")
        return
    kind = type_of(assertion)
    name = f"the assertion {kind}"
    if assertion.get("weight") in (0, "0", "0.0"):
        candidate.lose(f"{name} with the weight 0, which cannot fail")
    elif kind in _ON_THE_PROVIDER:
        candidate.lose(f"{name}, which is not about the reply")
    elif kind in _OWN_CHECKS:
        candidate.add_check(name, assertion)
    elif kind.removeprefix("not-") in _CODE:
        candidate.leave_out(f"{name} is code")
    elif changes_the_reply(assertion.get("transform")):
        candidate.leave_out(f"{name} needs its transform, which is code")
    elif assertion.get("rubricPrompt"):
        candidate.leave_out(f"{name} needs its rubricPrompt")
    elif kind == "assert-set" and assertion.get("threshold") not in (None, 1, "1"):
        candidate.leave_out(f"{name} has a threshold, so only some of it need pass")
    elif kind == "assert-set":
        for inner in listed(assertion.get("assert")):
            add_assertion(candidate, inner, fill)
        candidate.lose_keys("an assertion's", assertion, (*_UNDERSTOOD, "threshold"))
    elif not _is_known(kind):
        candidate.leave_out(f"gitork has no check like {name}")
    else:
        with candidate.reading(name):
            if assertion.get("normalizeUnicode") in ("NFKC", "NFKD"):
                raise Unportable("gitork compares text in NFC only")
            _add(candidate, name, kind, fill(assertion.get("value")))
        candidate.lose_keys("an assertion's", assertion, (*_UNDERSTOOD, "normalizeUnicode"))


def changes_the_reply(transform: object) -> bool:
    """Checks see the reply without the space around it anyway."""
    return bool(transform) and str(transform).strip() not in ("output", "output.trim()")


def _is_known(kind: str) -> bool:
    plain = kind.removeprefix("not-")
    return kind in (*REFERENCE, "is-json") or plain in PROSE or bool(ON_TEXT.fullmatch(plain))


def split_list(text: str) -> list[str]:
    """`a, "1,000"` is two items."""
    items, at = [], 0
    while at < len(text):
        if not (found := _LISTED_ITEM.match(text, at)):
            raise Unportable("the quotes in its list do not pair up")
        if found[1] is not None:
            items.append(re.sub(r'\\(["\\])|"(")', r"\1\2", found[1]))
        elif found[2]:
            items.append(found[2].strip())
        at = found.end()
    return items


def _add(candidate: Candidate, name: str, kind: str, value: Any) -> None:
    is_negated, kind = kind.startswith("not-"), kind.removeprefix("not-")
    if kind == "is-json":
        if value:
            raise Unportable("gitork has no check of a JSON schema")
        candidate.add_check(name, {"type": "json"})
    elif value is None or (value in ("", []) and kind != "equals"):
        raise Unportable("it has no value")
    elif kind in PROSE:
        for requirement in _requirements(kind, value, is_negated):
            candidate.add("must", requirement)
    elif kind in REFERENCE:
        if not isinstance(value, str) or candidate.fields.get("expected_output", value) != value:
            raise Unportable("a case can have only one reference answer, in text")
        candidate.fields["expected_output"] = printed(value)
        # Beside other requirements, an expected output only guides the judge.
        candidate.add("must", "Agrees with the expected output")
    elif kind == "equals" and isinstance(value, dict | list) and not is_negated:
        stringified(value)  # refuses a date
        candidate.add_check(name, {"type": "json", "value": value})
    elif "contains" in kind:
        candidate.add_check(name, _contains(kind, value, is_negated))
    else:
        candidate.add_check(name, _whole_reply(kind, _single(value), is_negated))


def _requirements(kind: str, value: Any, is_negated: bool) -> list[str]:
    items = listed(value) if kind == "g-eval" else [value]
    texts = [(each if isinstance(each, str) else stringified(each)).strip() for each in items]
    if not all(texts):
        raise Unportable("it has no value")
    return [f"The reply does NOT meet this: {text}" for text in texts] if is_negated else texts


def _contains(kind: str, value: Any, is_negated: bool) -> dict[str, object]:
    if not kind.endswith(("-all", "-any")):
        texts = [_single(value)]
    elif isinstance(value, str):
        texts = split_list(value)
    else:
        texts = list(map(_single, listed(value)))
    if not texts or not all(texts):
        raise Unportable("it looks for an empty text, which every reply has")
    ignore_case = kind.startswith("i")
    if len(texts) == 1:
        check = "not_contains" if is_negated else "contains"
        return {"type": check, "value": texts[0], "ignore_case": ignore_case}
    # One check, since a check for each text would give points to a reply that has only some.
    pattern = all_of(texts) if kind.endswith("-all") else any_of(texts)
    if is_negated:
        pattern = absence_of(pattern)
    return {"type": "regex", "value": pattern, "ignore_case": ignore_case}


def _whole_reply(kind: str, text: str, is_negated: bool) -> dict[str, object]:
    if kind == "regex":
        return {"type": "regex", "value": from_javascript(text, absent=is_negated)}
    if kind == "equals" and not is_negated:
        return {"type": "equals", "value": text}
    # A check sees the reply without the space around it.
    if kind == "equals":
        pattern = rf"\A{re.escape(text.strip())}\Z"
    else:
        pattern = rf"\A{re.escape(text.lstrip())}"
    return {"type": "regex", "value": absence_of(pattern) if is_negated else pattern}


def _single(value: Any) -> str:
    if value is None or isinstance(value, dict | list):
        raise Unportable("its value should be a text")
    return printed(value)
