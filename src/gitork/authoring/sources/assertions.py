"""promptfoo's assertions, as checks and as prose for the judge."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any

from gitork.authoring.candidate import Candidate, absence_of, listed
from gitork.cases.checks import tool_key

_PROSE = ("llm-rubric", "g-eval", "model-graded-closedqa")
_REFERENCE = ("factuality", "model-graded-factuality", "similar")
_OWN_CHECKS = ("file-exists", "file-contains", "tool-used", "tool-order", "command")
_ON_TEXT = re.compile(r"(i?)contains(-all|-any)?|equals|regex|starts-with")
_NEEDS_MORE_THAN_THE_REPLY = (
    r"javascript|python|ruby|fn|eval|webhook|cost|latency|perplexity(-score)?|levenshtein|bleu|gleu"
    r"|rouge-n|meteor|classifier|moderation|guardrails|answer-relevance|context-\w+|word-count"
    r"|finish-reason|skill-used|pi|(is|contains)-(json|xml|sql|html|refusal|valid-[\w-]+)"
)
_TYPES = "|".join(["grade", *_PROSE, *_REFERENCE, _ON_TEXT.pattern, _NEEDS_MORE_THAN_THE_REPLY])
_SHORTHAND = re.compile(
    rf"(?P<type>(not-)?({_TYPES}))(\((?P<threshold>[\d.]+)\))?(:(?P<value>.*))?", re.DOTALL
)
_NAMING_ONLY = ("type", "value", "assert", "metric", "description")


def from_shorthand(cell: str) -> dict[str, Any]:
    """An assertion as a CSV cell holds it. Text that names no type must equal the reply."""
    if not (match := _SHORTHAND.fullmatch(cell)):
        return {"type": "equals", "value": cell}
    kind, text = "llm-rubric" if match["type"] == "grade" else match["type"], match["value"]
    value: str | list[str] | None = text and text.strip()
    if text and kind.endswith(("-all", "-any")):
        value = [item.strip() for item in text.split(",")]
    threshold = {"threshold": match["threshold"]} if match["threshold"] else {}
    return {"type": kind, "value": value, **threshold}


def add_assertion(
    candidate: Candidate, assertion: Any, render: Callable[[str], str | None] = lambda text: text
) -> None:
    """`render` fills in a value's variables, and gives None where it cannot."""
    if not isinstance(assertion, Mapping) or not isinstance(assertion.get("type"), str):
        candidate.lose("an assertion without a type")
        return
    kind = tool_key(assertion["type"]).replace("_", "-")
    name = f"the assertion {kind}"
    if str(assertion.get("weight")) in ("0", "0.0"):
        candidate.lose(f"{name} with the weight 0")
    elif kind in _OWN_CHECKS:
        candidate.add_check(name, assertion)
    elif "transform" in assertion:
        candidate.lose(f"{name} with a transform")
    elif kind == "assert-set" and "threshold" not in assertion:
        for inner in listed(assertion.get("assert")):
            add_assertion(candidate, inner, render)
    elif (values := _rendered(assertion.get("value"), render)) is None:
        candidate.lose(f"{name} with a value that is computed or in another file")
    else:
        before = len(candidate.losses)
        if not _add(candidate, name, kind, assertion.get("value"), values):
            candidate.lose(name)
        elif len(candidate.losses) == before:
            candidate.lose_keys("an assertion's", assertion, _NAMING_ONLY)


def _rendered(value: Any, render: Callable[[str], str | None]) -> list[str] | None:
    texts = [
        item if isinstance(item, str) else json.dumps(item, ensure_ascii=False)
        for item in listed(value)
    ]
    rendered = [None if text.startswith("file://") else render(text) for text in texts]
    return None if None in rendered else [text or "" for text in rendered]


def _add(candidate: Candidate, name: str, kind: str, value: Any, values: list[str]) -> bool:
    if kind in _PROSE and values:
        for requirement in values:
            candidate.add("must", requirement)
    elif kind in _REFERENCE and len(values) == 1 and "expected_output" not in candidate.fields:
        candidate.fields["expected_output"] = values[0]
    elif kind == "is-json":
        candidate.add_check(name, {"type": "json"})
        if values:
            candidate.lose("the schema of is-json")
    elif checks := _text_checks(kind, value, values):
        for check in checks:
            candidate.add_check(name, check)
    else:
        return False
    return True


def _text_checks(kind: str, value: Any, values: list[str]) -> list[dict[str, object]]:
    negated, kind = kind.startswith("not-"), kind.removeprefix("not-")
    # An object is compared as parsed JSON, in which YAML's 1 and "1" can no longer be told apart.
    if not (match := _ON_TEXT.fullmatch(kind)) or isinstance(value, Mapping) or not values:
        return []
    ignore_case, several = bool(match[1]), match[2]
    if isinstance(value, list) and not several:
        return []
    if several and isinstance(value, str):
        values = [item.strip() for item in values[0].split(",")]
    if "contains" in kind and several != ("-all" if negated else "-any"):
        each = "not_contains" if negated else "contains"
        return [{"type": each, "value": text, "ignore_case": ignore_case} for text in values]
    if kind == "equals" and not negated:
        return [{"type": "equals", "value": values[0]}]
    literals = list(map(re.escape, values))
    if several == "-all":
        pattern = r"\A" + "".join(rf"(?=[\s\S]*?{literal})" for literal in literals)
    elif several:
        pattern = "|".join(literals)
    else:
        anchored = {"starts-with": rf"\A{literals[0]}", "equals": rf"\A{literals[0]}\Z"}
        pattern = anchored.get(kind, values[0])
    pattern = absence_of(pattern) if negated else pattern
    return [{"type": "regex", "value": pattern, "ignore_case": ignore_case}]
