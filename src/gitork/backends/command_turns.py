"""What a `command` runner is told of a conversation and of mock tools, turn by turn."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from gitork.backends.conversation import step_as_json
from gitork.backends.mock_servers import MockServers
from gitork.backends.protocol import Message, Reply, Step, Task


def turn_variables(
    folder: Path, task: Task, servers: MockServers, earlier: Sequence[Step], message: str
) -> dict[str, str]:
    """Each names a file that is written to the folder, or is empty if the case needs none."""
    messages = list(map(step_as_json, [*earlier, Message("user", message)]))
    conversation = json.dumps(messages) if task.script else None
    config = servers.config if task.mocks else None
    return {
        "ORK_CONVERSATION": _written(folder / "conversation.json", conversation),
        "ORK_MCP_CONFIG": _written(folder / "mcp.json", config),
    }


def with_mock_calls(turn: Reply, servers: MockServers) -> Reply:
    """Adds the calls that the servers got in this turn, where the program logged them if it did."""
    if not servers.commands:
        return turn
    served, servers.calls = servers.calls, []
    calls = []
    for logged in turn.tool_calls or ():
        same = next((call for call in served if call.name == logged.name), None)
        if same:
            served.remove(same)
        calls.append(same or logged)
    return replace(turn, tool_calls=(*calls, *served), only_mock_calls=turn.tool_calls is None)


def _written(file: Path, text: str | None) -> str:
    if text is None:
        return ""
    file.unlink(missing_ok=True)  # the last turn may have left a symlink in its place
    file.write_text(text)
    return str(file)
