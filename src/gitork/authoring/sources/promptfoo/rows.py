"""A CSV row as a promptfoo test: `__expected` columns assert, and others are variables."""

import re
import unicodedata
from typing import Any

from gitork.authoring.candidate import Unportable
from gitork.authoring.sources.promptfoo.assertions import ON_TEXT, PROSE, REFERENCE, split_list

# These are refused later. Were they missing here, they would be taken for the expected reply.
_OTHER_TYPES = (
    r"javascript|python|ruby|webhook|cost|latency|perplexity(-score)?|levenshtein|bleu|gleu|pi"
    r"|rouge-[lns]|meteor|classifier|moderation|guardrails|(answer|conversation)-relevance"
    r"|context-(faithfulness|recall|relevance)|word-count|finish-reason|skill-used|tool-call-f1"
    r"|(agent|search)-rubric|(is|contains)-(json|xml|sql|html)|is-refusal|is-valid-[\w-]+"
    r"|similar:(dot|euclidean)|trajectory:[\w-]+|trace-(error-spans|span-count|span-duration)"
)
_TYPES = "|".join([_OTHER_TYPES, *PROSE, *reversed(REFERENCE), ON_TEXT.pattern])
_SHORTHAND = re.compile(
    rf"(?P<type>(not-)?({_TYPES})|(grade|fn|eval)(?=:))"
    r"(\((?P<threshold>[\d.]+)\))?(:(?P<value>.*))?",
    re.DOTALL,
)
_ALIASES = {"grade": "llm-rubric", "fn": "javascript", "eval": "javascript"}
_KEYS_OF_A_TEST = ("__description", "__providerOutput", "__threshold")


def is_assertion_heading(heading: str) -> bool:
    return unicodedata.normalize("NFKC", heading).lower().startswith("__expected")


def as_test(cells: list[tuple[str, str]]) -> dict[str, Any]:
    """An empty cell is an empty variable, which takes the place of its default."""
    test: dict[str, Any] = {"vars": {}, "assert": [], "options": {}, "metadata": {}}
    headings = [heading for heading, _ in cells]
    for heading, cell in cells:
        if heading and headings.count(heading) > 1:
            raise Unportable(f"two columns are headed {heading}, and promptfoo reads only one")
        if not (is_assertion_heading(heading) or heading.startswith("__")):
            if heading:
                test["vars"][heading] = cell
        elif not cell.strip() or heading == "__metric":
            continue
        elif is_assertion_heading(heading):
            test["assert"].append(from_shorthand(cell.strip()))
        elif heading in ("__prefix", "__suffix"):
            test["options"][heading.removeprefix("__")] = cell
        elif heading.startswith("__metadata:"):
            test["metadata"][heading.removeprefix("__metadata:")] = cell
        elif heading in _KEYS_OF_A_TEST or heading.startswith("__config:"):
            test[heading.removeprefix("__")] = cell
        else:
            test["vars"][heading] = cell
    return test


def from_shorthand(cell: str) -> dict[str, Any]:
    """An assertion as a cell holds it. Text that names no type must equal the reply."""
    if not (match := _SHORTHAND.fullmatch(cell)):
        return {"type": "equals", "value": cell}
    kind, text = _ALIASES.get(match["type"], match["type"]), match["value"]
    assertion = {"type": kind, "value": text and text.strip()}
    if text and kind.endswith(("-all", "-any")):
        assertion["value"] = split_list(text)
    if match["threshold"]:
        assertion["threshold"] = match["threshold"]
    return assertion
