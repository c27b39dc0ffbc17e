"""`git ork hook`: one Claude Code event in, and sometimes an answer out."""

import json
import os
from contextlib import suppress
from typing import Any

from gitork.usage import guard
from gitork.usage.checkout import Checkout, find_checkout
from gitork.usage.faults import logged


def answer(payload: bytes) -> str:
    """Handles one event, and returns what to print.

    It never raises, since a hook's exit code can block the user's prompt.
    """
    with suppress(OSError), logged(find_checkout(os.getcwd()), "reading the payload"):
        event = json.loads(payload)
        name, cwd = event["hook_event_name"], event.get("cwd") or os.getcwd()
        checkout = find_checkout(cwd)
        with logged(checkout, name):
            reply = _reply(name, event, cwd, checkout)
            return json.dumps(reply) + "\n" if reply else ""
    return ""


def _ruling(tool: str, arguments: dict[str, Any], cwd: str) -> dict[str, object] | None:
    if tool != "Bash":
        return guard.ruling(tool, arguments, cwd)
    from gitork.usage import shell_guard

    return shell_guard.ruling(arguments, cwd)


def _reply(
    name: str, event: dict[str, Any], cwd: str, checkout: Checkout | None
) -> dict[str, object] | None:
    # The guard runs before every read, so it loads nothing that collecting needs.
    if name == "PreToolUse" and event["tool_name"] != "Skill":
        ruling = _ruling(event["tool_name"], event["tool_input"], cwd)
        return ruling and {"hookSpecificOutput": {"hookEventName": name, **ruling}}
    if not checkout:
        return None
    from gitork.usage.events import collect

    with logged(checkout, name):
        collect(checkout, event, cwd)
    if name == "SessionEnd":
        from gitork.usage.lessons_due import lessons_due

        lessons_due(checkout)  # so that the next start need not read what this session wrote
    if name != "SessionStart":
        return None
    from gitork.usage.briefing import briefing

    text = briefing(checkout)
    context = {"hookEventName": name, "additionalContext": text}
    return {"systemMessage": text, "hookSpecificOutput": context} if text else None
