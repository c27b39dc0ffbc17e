"""A conversation with one Claude Code process, over its standard input."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from uuid import UUID

from gitork.backends.claude_tools import Approves
from gitork.backends.conversation import ScriptedUser
from gitork.backends.protocol import ASKING_TOOL, CallFailed, Message, Script, Step

_HOOKS = {"PreToolUse": [{"matcher": ASKING_TOOL, "hookCallbackIds": ["ask"]}]}
# Claude Code offers its tool for questions only where something could answer them.
_FLAGS = ("--input-format=stream-json", "--permission-prompt-tool=stdio")
_DENIAL = {"behavior": "deny", "message": "Nobody can approve this."}
_LONG_AGO = "2025-01-01T00:00:00Z"


class Dialogue:
    """Our side of the stream: the user's messages, and their answers to AskUserQuestion."""

    def __init__(self, script: Script, approves: Approves | None = None) -> None:
        self._approves = approves
        self._earlier, self._user = script.earlier, ScriptedUser(script)
        self._failure: CallFailed | None = None

    def flags(self, folder: Path) -> list[str]:
        """Earlier messages are a session to resume. It is written to a folder that runs lack."""
        if not self._earlier:
            return list(_FLAGS)
        session = folder / "earlier.jsonl"
        session.write_text("".join(map(_line, _session(self._earlier))))
        return [*_FLAGS, f"--resume={session}"]

    def opening(self, message: str) -> str:
        request = {"subtype": "initialize", "hooks": _HOOKS}
        start = {"type": "control_request", "request_id": "1", "request": request}
        return _line(start) + _line(_from_user(message))

    def respond(self, event: dict[str, Any]) -> str | None:
        try:
            if event.get("type") == "control_request":
                return self._to_request(event)
            if event.get("type") == "result":
                return self._to_reply(event)
        except CallFailed as failure:  # which nothing would catch, here on the event loop
            self._failure = failure
            return None
        return ""

    def sent(self) -> list[str]:
        """The messages that followed the prompt."""
        if self._failure:
            raise self._failure
        return self._user.sent

    def _to_reply(self, result: dict[str, Any]) -> str | None:
        if result.get("is_error") or not (result.get("modelUsage") or result.get("result")):
            return None
        if (message := self._user.next_message(str(result.get("result") or ""))) is None:
            return None
        # Or one that starts with a slash would be taken for a command.
        return _line(_from_user(message) | {"client_composed": True})

    def _to_request(self, event: dict[str, Any]) -> str:
        request = event.get("request") or {}
        answer: dict[str, Any] = _DENIAL
        if request.get("subtype") == "hook_callback":
            answer = self._to_questions((request.get("input") or {}).get("tool_input") or {})
        elif self._approves and self._approves(request.get("tool_name"), request.get("input")):
            answer = {"behavior": "allow", "updatedInput": request["input"]}
        response = {"subtype": "success", "request_id": event.get("request_id"), "response": answer}
        return _line({"type": "control_response", "response": response})

    def _to_questions(self, asked: dict[str, Any]) -> dict[str, Any]:
        """Claude Code has already checked their shape."""
        answers = {
            each["question"]: self._user.answer(f"{each.get('header', '')}\n{each['question']}")
            for each in asked.get("questions", ())
        }
        output = {"hookEventName": "PreToolUse", "permissionDecision": "allow"}
        return {"hookSpecificOutput": output | {"updatedInput": asked | {"answers": answers}}}


def _from_user(content: object) -> dict[str, Any]:
    return {"type": "user", "message": {"role": "user", "content": content}}


def _line(event: object) -> str:
    return json.dumps(event) + "\n"


def _session(steps: Sequence[Step]) -> Iterator[dict[str, Any]]:
    """The lines of a saved session, each of which names the one before it."""
    parent = None
    for number, (role, block) in enumerate(_blocks(steps), 1):
        own = str(UUID(int=number, version=4))
        yield {
            "type": role,
            "uuid": own,
            "parentUuid": parent,
            "sessionId": str(UUID(int=0, version=4)),
            "timestamp": _LONG_AGO,
            "message": {"id": f"msg_{number}", "role": role, "content": [block]},
        }
        parent = own


def _blocks(steps: Sequence[Step]) -> Iterator[tuple[str, dict[str, Any]]]:
    for number, step in enumerate(steps):
        if isinstance(step, Message):
            yield step.role, {"type": "text", "text": step.content}
        else:
            call = f"toolu_{number}"
            use = {"type": "tool_use", "id": call, "name": step.name, "input": step.arguments}
            yield "assistant", use
            yield "user", {"type": "tool_result", "tool_use_id": call, "content": step.result}
