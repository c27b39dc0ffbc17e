"""A suggestion, what would be sent to draft it, and its draft."""

from gitork.backends.protocol import Question
from gitork.evolution.evolve import Draft
from gitork.evolution.suggestions import Suggestion
from gitork.views.terminal import say
from gitork.views.usage import show_samples

_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def show_suggestion(suggestion: Suggestion) -> None:
    say(f"{suggestion.id}: {suggestion.title}", "bold")
    say(f"Seen {suggestion.evidence}.")
    if suggestion.beaten:
        say("An earlier draft of it lost its bake-off.", "yellow")
    show_samples(suggestion.samples)
    say()


def show_draft(draft: Draft) -> None:
    say(f"Drafted by {draft.by}:" if draft.by else "As a plain instruction:", "dim")
    for line in draft.diff.split("\n"):
        say(line, _DIFF_COLOURS.get(line[:1], ""))
    say()


def describe_question(question: Question, backend: str) -> str:
    text = "\n".join(f"| {line}".rstrip() for line in str(question).split("\n"))
    return f"To draft the edit, {backend} is sent this and nothing else:\n{text}"
