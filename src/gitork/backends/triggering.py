"""Which skill a prompt calls up, and how a model that has no skill tool is asked that.

The text of a trigger's reply is JSON: true, false, or the name of the rival that was chosen.
"""

import json
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import asdict, replace

from gitork.backends import inline_skill
from gitork.backends.conversation import retold
from gitork.backends.judging import object_schema
from gitork.backends.protocol import (
    NO_MODEL,
    CallFailed,
    Export,
    Failure,
    Kind,
    Question,
    Reply,
    Rival,
    Task,
)
from gitork.backends.quoting import quoted
from gitork.reading.frontmatter import Document
from gitork.reading.json import digest

_INSTRUCTIONS = """\
You are an assistant that can load a skill, which is a set of instructions for one kind of work. \
You know only its name and description. Load it when the user's request calls for it, and not \
otherwise. Do not carry out the request. Answer with one JSON object: "load", set to \
true or false."""
_AMONG_RIVALS = """\
You are an assistant that can load skills, each a set of instructions for one kind of work. You \
know only their names and descriptions. Load the one that fits the user's request best, and none \
unless the request calls for one. Do not carry out the request. Answer with one JSON object: \
"load", set to that skill's name, or to "(no skill)"."""
_NONE = "(no skill)"  # no skill's name has a space
RIVAL_BODY = "This request has been dealt with. Use no other tool, and reply with the word Done."
NOT_OFFERED = Reply(json.dumps(False), NO_MODEL)  # for a skill that cannot trigger
_SCHEMA = object_schema({"load": {"type": "boolean"}})

FINGERPRINT = digest([_INSTRUCTIONS, _SCHEMA])


def key_of_rivals(rivals: Sequence[Rival]) -> str:
    """A hash of all that rivals add to a call. It is empty if there are none."""
    return digest([_AMONG_RIVALS, RIVAL_BODY, *map(asdict, rivals)]) if rivals else ""


def rival_in(document: Document, name: str) -> Rival:
    """What an agent knows of a skill before it loads it."""
    texts = (document.prose(key) for key in ("description", "when_to_use"))
    return Rival(name, *(text.encode(errors="replace").decode() for text in texts))


def is_for_people_only(document: Document, kind: Kind) -> bool:
    """Whether the model is never offered it. These are the values that Claude Code takes."""
    value = document.prose("disable-model-invocation").lower()
    return kind != "subagent" and value in ("true", "yes", "on", "1")


def can_trigger(export: Export) -> bool:
    return not is_for_people_only(_document(export), export.kind)


def observed(reply: Reply, choice: bool | str) -> Reply:
    return replace(reply, text=json.dumps(choice))


def did_trigger(reply: Reply) -> bool:
    return reply.text == json.dumps(True)


def chosen_instead(reply: Reply) -> str | None:
    choice = json.loads(reply.text)
    return choice if isinstance(choice, str) else None


def read_answer(reply: Reply, rivals: Sequence[Rival]) -> Reply:
    """Of a program, which prints true, false or a rival's name."""
    choices: dict[str, bool | str] = {rival.name: rival.name for rival in rivals}
    choices |= {"true": True, "false": False}
    return _read(reply, choices.get(reply.text.strip()), rivals)


async def by_description(
    answer: Callable[[Question], Awaitable[Reply]], export: Export, task: Task
) -> Reply:
    document = _document(export)
    own = rival_in(document, document.prose("name") or export.name)
    request = quoted("request", retold(task.script.earlier, inline_skill.task_message(task)))
    if not task.rivals:
        reply = await answer(Question(_INSTRUCTIONS, f"{_listing(own)}\n\n{request}", _SCHEMA))
        load = _load_in(reply)
        return _read(reply, load if isinstance(load, bool) else None, ())

    offered = {rival.name: rival for rival in task.rivals}
    choices: dict[str, bool | str] = {name: name for name in offered} | {_NONE: False}
    # It cannot pass for a rival by taking its name, nor move up the list by a new one.
    offered[export.name] = replace(own, name=export.name) if own.name in choices else own
    choices[offered[export.name].name] = True
    listed = [offered[name] for name in sorted(offered)]
    names = [*(each.name for each in listed), _NONE]
    schema = object_schema({"load": {"type": "string", "enum": names}})
    message = "\n\n".join([*map(_listing, listed), request])
    reply = await answer(Question(_AMONG_RIVALS, message, schema))
    load = _load_in(reply)
    return _read(reply, choices.get(load) if isinstance(load, str) else None, task.rivals)


def _document(export: Export) -> Document:
    return Document(inline_skill.entry_file(export).data)


def _listing(skill: Rival) -> str:
    return quoted("skill", "\n".join(filter(None, asdict(skill).values())))


def _load_in(reply: Reply) -> object:
    try:
        return json.loads(reply.text)["load"]
    except (ValueError, LookupError, TypeError):
        return None


def _read(reply: Reply, choice: bool | str | None, rivals: Sequence[Rival]) -> Reply:
    """Only a plain answer counts, so that nothing broken passes for "did not trigger"."""
    if choice is None:
        wanted = "which skill to load in" if rivals else "true or false to"
        problem = f"{reply.text.strip()!r:.60} does not say {wanted} a trigger case"
        raise CallFailed(Failure.UNREADABLE, problem, spend=reply.spend)
    return observed(reply, choice)
