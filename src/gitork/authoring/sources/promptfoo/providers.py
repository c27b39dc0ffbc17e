"""What a provider adds to a test. The skill stands where it stood, so none of that comes along."""

import json
import re
from contextlib import suppress
from typing import Any

from gitork.authoring.candidate import Candidate, listed
from gitork.authoring.sources.promptfoo.files import DATA, Files, is_reference
from gitork.authoring.sources.promptfoo.variables import names_in
from gitork.errors import OrkError

_OWN_PROGRAM = re.compile(r'"(file://|exec:|python:|golang:|ruby:|https?"|https?://|wss?://)')
_SHAPING_SETTINGS = re.compile(
    r'"(tools|functions|response_format|instructions|system_?[pP]rompt|systemInstruction'
    r'|transform)":'
)


def read_providers(written: Any, files: Files) -> list[Any]:
    """With those that are kept in YAML or JSON files written out."""
    providers = list(listed(written))
    for at, provider in enumerate(providers):
        if is_reference(provider) and provider.endswith(DATA):
            with suppress(OrkError):  # it then counts as a program that may use any variable
                providers[at] = files.content(provider)
    return providers


def review_providers(
    candidate: Candidate, providers: list[Any], unasked: set[str], checked: set[str]
) -> None:
    """`unasked` are the test's variables that its prompt lacks. Assertions use the `checked`."""
    written = json.dumps(providers, default=str)
    if sent := sorted((names_in(written) & unasked) - {"prompt"}):
        candidate.leave_out(f"its provider sends the variable {sent[0]} apart from the prompt")
    if _OWN_PROGRAM.search(written):
        for name in sorted(unasked - checked):
            candidate.lose(f"the variable {name}, which only the provider could use")
    for setting in sorted(set(_SHAPING_SETTINGS.findall(written))):
        candidate.lose(f"the provider's {setting}")
