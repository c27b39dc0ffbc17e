"""Whether a prompt calls a skill up, and how a model that has no skill tool is asked that."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import replace

from gitork.backends import inline_skill
from gitork.backends.conversation import retold
from gitork.backends.protocol import CallFailed, Export, Failure, Question, Reply, Task
from gitork.backends.quoting import quoted
from gitork.reading.frontmatter import Document
from gitork.reading.json import digest

_INSTRUCTIONS = """\
You are an assistant that can load a skill, which is a set of instructions for one kind of work. \
You know only its name and description. Load it when the user's request calls for it, and not \
otherwise. Do not carry out the request. Answer with one JSON object: "load", set to \
true or false."""
_SCHEMA = {
    "type": "object",
    "properties": {"load": {"type": "boolean"}},
    "required": ["load"],
    "additionalProperties": False,
}

FINGERPRINT = digest([_INSTRUCTIONS, _SCHEMA])


def observed(reply: Reply, triggered: bool) -> Reply:
    return replace(reply, text=json.dumps(triggered))


def did_trigger(reply: Reply) -> bool:
    return reply.text == json.dumps(True)


def read_answer(reply: Reply, key: str | None = None) -> Reply:
    """Only a plain true or false counts, so that nothing broken passes for "did not trigger"."""
    try:
        answer = json.loads(reply.text)
        answer = answer[key] if key else answer
    except (ValueError, LookupError, TypeError):
        answer = None
    if not isinstance(answer, bool):
        problem = f"{reply.text.strip()!r:.60} does not say true or false to a trigger case"
        raise CallFailed(Failure.UNREADABLE, problem, spend=reply.spend)
    return observed(reply, answer)


async def by_description(
    answer: Callable[[Question], Awaitable[Reply]], export: Export, task: Task
) -> Reply:
    document = Document(inline_skill.entry_file(export).data)
    listing = [document.prose("name") or export.name]
    listing += filter(None, map(document.prose, ("description", "when_to_use")))
    sections = [
        quoted("skill", "\n".join(listing)),
        quoted("request", retold(task.script.earlier, inline_skill.task_message(task))),
    ]
    reply = await answer(Question(_INSTRUCTIONS, "\n\n".join(sections), _SCHEMA))
    return read_answer(reply, "load")
