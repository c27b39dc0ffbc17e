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
# A command runner that calls that tool.
CLIENT = """\
import json, os, subprocess
(server,) = json.load(open(os.environ["ORK_MCP_CONFIG"]))["mcpServers"].values()
child = subprocess.Popen([server["command"], *server["args"]], stdin=-1, stdout=-1, text=True)
def send(method, **params):
    request = {"jsonrpc": "2.0", "id": method, "method": method, "params": params}
    print(json.dumps(request), file=child.stdin, flush=True)
    return json.loads(child.stdout.readline())["result"]
client = {"name": "test", "version": "1"}
send("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
print(send("tools/call", name="get_ticket", arguments={"id": "T-7"})["content"][0]["text"])
"""


def asking(*questions):
    options = [{"label": label, "description": label} for label in ("This", "That")]
    shape = {"header": "Choice", "multiSelect": False, "options": options}
    return ToolUse("AskUserQuestion", {"questions": [shape | {"question": q} for q in questions]})


def in_order(*responses):
    """A model that gives the next of these each time that it is asked."""
    waiting = iter(responses)
    return lambda request: next(waiting)
