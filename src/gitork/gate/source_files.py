"""Finding the file that a holdout was imported from, among those that a run can read."""

import json
import re
import unicodedata

from gitork.backends.protocol import Export
from gitork.backends.quoting import text_of
from gitork.cases.case_set import CaseSet

_SHORTEST_PROMPT = 12  # in bytes; a shorter one turns up by chance
_MOST_PROMPTS = 40  # the holdout's order is shuffled, so these are a fair sample
_NOT_LETTERS = re.compile(r"[\W_]+")


def source_of(holdout: CaseSet, export: Export) -> str | None:
    """The path of a file with most of the prompts. Markdown may cite them as examples."""
    spellings = [
        {_letters(json.dumps(prompt, ensure_ascii=escaped)) for escaped in (True, False)}
        | {_letters(prompt)}
        for prompt in list(dict.fromkeys(case.prompt for case in holdout.cases))[:_MOST_PROMPTS]
        if len(_letters(prompt).encode()) >= _SHORTEST_PROMPT
    ]
    for file in export.files:
        if not file.path.lower().endswith(".md") and (text := _letters(text_of(file) or "")):
            held = sum(any(each in text for each in prompt) for prompt in spellings)
            if held > max(len(spellings) / 2, 1):
                return file.path
    return None


def _letters(text: str) -> str:
    """Without the quotes, indents and line ends that each format adds."""
    return _NOT_LETTERS.sub("", unicodedata.normalize("NFC", text))
