"""From a suggestion to the new text of SKILL.md: by a model, or by adding its instruction."""

import re
from pathlib import PurePosixPath
from typing import get_args

from gitork.backends.protocol import Backend, CallFailed, Question
from gitork.backends.quoting import quoted
from gitork.bakeoff.budget import Budget
from gitork.bakeoff.calls import Caller, Halted
from gitork.bakeoff.panel import NO_DRAFTER, Role
from gitork.errors import OrkError
from gitork.evolution.replacements import (
    adds_a_command,
    appended,
    in_style_of,
    question_about,
    read_replacements,
)
from gitork.evolution.shapes import Sample
from gitork.evolution.stand_ins import StandIns, adds_a_label
from gitork.evolution.suggestions import Suggestion
from gitork.reading.frontmatter import frontmatter_of
from gitork.text import printable
from gitork.translation import Language, chosen_language, speaking, tr

_MOST_EXAMPLE_LINES = 4
_WITHOUT_A_MODEL = f"try again, or add a plain instruction with `--drafter {NO_DRAFTER}`"
_INSTRUCTIONS = """\
You improve a skill: a file of instructions that an AI agent follows. People keep making the same \
correction to what the agent produces with it. Make the smallest edit to the skill after which \
they would not have to.

Say what to do in general terms, in the skill's own language and style, at the place where a \
reader needs it. Change any instruction or example that leads to the fault. Leave the frontmatter \
and everything else alone. Copy no names from the corrections. In them, … stands for a value or \
a text that is withheld. A label such as ⟦term 1⟧ stands for a word: write the label exactly as it \
is, and the word will be put in its place."""


def with_instruction(text: str, suggestion: Suggestion) -> str:
    """Adds it to the section that collects these, which is made at the end if there is none."""
    if suggestion.instruction in text:
        fix = "reword it there, let a model draft with --drafter, or reject the suggestion"
        raise OrkError(f"the skill already has the instruction for {suggestion.id}", fix)
    with speaking(chosen_language()):
        lines = [f"- {suggestion.instruction}", *_example(suggestion)]
    heading = "|".join(map(_heading, get_args(Language)))
    sections = list(re.finditer(rf"^(?:{heading})\r?$(?s:.*?)(?=\s*^#{{1,2}} |\s*\Z)", text, re.M))
    if not sections:
        return appended(text, "\n".join([_heading(chosen_language()), "", *lines]))
    end = sections[-1].end()
    end -= text[:end].endswith("\r")
    return text[:end] + in_style_of(text, "".join(f"\n{line}" for line in lines)) + text[end:]


def question_for(text: str, suggestion: Suggestion) -> Question:
    return question_about(text, _INSTRUCTIONS, sections_on(suggestion))


def sections_on(suggestion: Suggestion) -> list[str]:
    diffs = dict.fromkeys(_as_diff(each) for each in suggestion.samples if each.shows_anything)
    return [
        quoted("finding", f"{suggestion.title}, {suggestion.evidence}.\n{suggestion.instruction}"),
        *(quoted("correction", diff) for diff in diffs),
    ]


def drafted_by(
    drafter: Role, budget: Budget, text: str, question: Question, stand_ins: StandIns
) -> str:
    """The skill's text with the edits that the drafter answers with, and its terms put back."""
    backend, caller = drafter.backend, Caller(budget, [drafter])
    try:
        edits = caller.ask(drafter, question, read_replacements)
    except CallFailed as error:
        raise _unusable(backend, str(error)) from None
    except Halted:
        fix = f"raise the limit, or add a plain instruction with `--drafter {NO_DRAFTER}`"
        raise OrkError(f"there is no draft. {caller.halt_reason}", fix) from None
    start = len(frontmatter_of(text))
    body = text[start:]
    for edit in edits:
        if (edited := edit.made_in(body, like=text)) is None:
            raise _unusable(backend, f"{edit.old[:60]!r} is not in the skill's body exactly once")
        body = edited
    body = stand_ins.taken_out_of(body)
    if body == text[start:]:
        raise _unusable(backend, "it changes nothing")
    if adds_a_command(text[start:], body):
        raise _unusable(backend, "it adds a command that would run whenever the skill loads")
    if adds_a_label(text[start:], body):
        raise _unusable(backend, "it has a term's label that was not copied exactly")
    if not start and frontmatter_of(body):
        raise _unusable(backend, "it adds frontmatter")
    return text[:start] + body


def _unusable(backend: Backend, why: str) -> OrkError:
    return OrkError(f"{backend.label} gave no usable draft: {why}", _WITHOUT_A_MODEL)


def _heading(language: Language) -> str:
    with speaking(language):
        return "## " + tr("Learned from use")


def _example(suggestion: Suggestion) -> list[str]:
    for sample in suggestion.samples:
        if shown := [line for line in sample.shown_by if line in sample.added]:
            start = sample.added.index(shown[0])
            short = len(sample.added) <= _MOST_EXAMPLE_LINES
            lines = sample.added if short else sample.added[start : start + _MOST_EXAMPLE_LINES]
            indent = min(len(line) - len(line.lstrip()) for line in lines)
            return [
                "  " + tr("For example:"),
                "",
                *(f"      {printable(line[indent:])}" for line in lines),
            ]
    return []


def _as_diff(sample: Sample) -> str:
    changes = [f"-{line}" for line in sample.removed] + [f"+{line}" for line in sample.added]
    path = PurePosixPath(sample.path)  # its folders and its name may be private too
    return "\n".join([f"In a {path.suffix or 'settings'} file:", *changes])
