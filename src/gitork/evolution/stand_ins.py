"""Keeping the words of corrected lines from a drafter, which edits the skill with stand-ins."""

import re

from gitork.evolution.recurring import code_span
from gitork.evolution.suggestions import Suggestion
from gitork.evolution.terms import whole_words

_TRACE_OF_LABEL = re.compile(r"[⟦⟧]|\bterm ?\d")


class StandIns:
    """A label for each of a suggestion's terms that the skill, which is sent too, does not have."""

    def __init__(self, suggestion: Suggestion, skill_text: str) -> None:
        terms = dict.fromkeys(suggestion.pattern.terms if suggestion.pattern else ())
        unknown = (term for term in terms if not re.search(whole_words(term), skill_text))
        self.labels = {term: f"⟦term {number}⟧" for number, term in enumerate(unknown, 1)}

    def put_into(self, text: str) -> str:
        for term, label in self.labels.items():
            text = text.replace(code_span(term), code_span(label))
        return text

    def taken_out_of(self, text: str) -> str:
        for term, label in self.labels.items():
            text = text.replace(label, term)
        return text


def adds_a_label(old: str, new: str) -> bool:
    """Whether the new text has one, or a garbled copy of one, which would stay in the skill."""
    return len(_TRACE_OF_LABEL.findall(new)) > len(_TRACE_OF_LABEL.findall(old))
