"""Telling a model's answer from what comes with it: its reasoning, its remarks, a code fence."""

import re
from collections.abc import Iterable
from dataclasses import replace

from gitork.backends.protocol import READING_TOOLS, CallFailed, Failure, Reply
from gitork.backends.workspace import is_gits_own
from gitork.reading.json import digest

_OPENING, _CLOSING = "<think>", "</think>"
_LEADING_THOUGHTS = re.compile(rf"(?:\s*{_OPENING}.*?(?:{_CLOSING}|\Z))+\s*", re.DOTALL)
# Prose that speaks of the tag has a space or a quotation mark before it.
_BARE_CLOSING = re.compile(rf"(?<![ `'\"(]){_CLOSING}\s*")
_FENCED = re.compile(r"\s*```(?:json)?\s*\n(.*)\n```\s*", re.DOTALL | re.IGNORECASE)
# One sentence that only says what the agent is about to do.
_ANNOUNCEMENT = re.compile(
    r"(?:(?:ok|okay|now|first|next),? )*(?:let me|let's|I'll|I will|I need to|I'm going to) "
    r"(?:(?![.!?:] ).){1,200}",
    re.IGNORECASE,
)

FINGERPRINT = digest(
    [each.pattern for each in (_LEADING_THOUGHTS, _BARE_CLOSING, _FENCED, _ANNOUNCEMENT)]
)


def without_thoughts(text: str) -> str:
    """Without a leading `<think>` block. If the block never ends, nothing is left."""
    thoughts = _LEADING_THOUGHTS.match(text)
    return text[thoughts.end() :] if thoughts else text


def ends_in_thought(text: str) -> bool:
    return text.lstrip().startswith(_OPENING) and _CLOSING not in text


def without_unopened_thoughts(text: str, prompt: str) -> str:
    """Some chat templates end in `<think>`, so that a reply holds only the closing tag.

    Where the prompt speaks of the tag, or the reply quotes it, it may belong to the answer.
    """
    closing = _BARE_CLOSING.search(text)
    if not closing or "think>" in prompt:
        return text
    before = text[: closing.start()]
    is_quoted = _OPENING in before or before.count("```") % 2
    return text if is_quoted else text[closing.end() :]


def unfenced(reply: Reply) -> Reply:
    """A reply that should be JSON, without a code fence around the whole of it."""
    return replace(reply, text=without_fence(reply.text))


def without_fence(text: str) -> str:
    fenced = _FENCED.fullmatch(text)
    return fenced[1] if fenced else text


def with_messages(reply: Reply, messages: Iterable[str]) -> Reply:
    """An agent's answer is all that it told the user, since it may answer and then call a tool.

    `messages` has what it said before each tool call, and last what it ended with, even if nothing.
    """
    *earlier, last = (without_thoughts(message).strip() for message in messages)
    kept = [message for message in earlier if not _ANNOUNCEMENT.fullmatch(message)]
    said = tuple(filter(None, [*kept, last]))
    return replace(reply, text="\n\n".join(said), messages=said if len(said) > 1 else ())


def require_words_or_work(run: Reply) -> Reply:
    """An agent may do its work and say nothing. One that did neither has given no answer."""
    acted = any(call.name not in READING_TOOLS for call in run.tool_calls or ())
    wrote = any(not is_gits_own(file.path) for file in run.written)
    if not (run.text or wrote or run.deleted or acted):
        raise CallFailed(Failure.UNREADABLE, "the reply has no text", spend=run.spend)
    return run
