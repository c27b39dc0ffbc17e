"""Parts of cases with several turns or mock tools."""

from importlib.util import find_spec

import pytest

from support.servers import ToolUse

needs_mcp = pytest.mark.skipif(not find_spec("mcp"), reason="the MCP SDK is not installed")

EARLIER = [
    {"role": "user", "content": "Which tickets are open?"},
    {"role": "tool", "name": "mcp__desk__list", "input": {"open": True}, "content": "T-7"},
    {"role": "assistant", "content": "Only T-7."},
]
DESK = {
    "mcp__help-desk__get_ticket": {
        "description": "Reads a ticket.",
        "input_schema": {"properties": {"id": {"type": "string"}}},
        "results": [
            {"when": {"id": "T-7"}, "result": "{{input.id}}: 印刷できない"},
            {"result": "No such ticket.", "error": True},
        ],
    }
}
(GET_TICKET,) = DESK


def asking(*questions):
    options = [{"label": label, "description": label} for label in ("This", "That")]
    shape = {"header": "Choice", "multiSelect": False, "options": options}
    return ToolUse("AskUserQuestion", {"questions": [shape | {"question": q} for q in questions]})


def in_order(*responses):
    """A model that gives the next of these each time that it is asked."""
    waiting = iter(responses)
    return lambda request: next(waiting)
