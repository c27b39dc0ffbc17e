"""The mocks and histories of `claude plugin eval`."""

import json

import pytest

from gitork.authoring.sources.reading import read_candidates
from gitork.backends.protocol import Message, Reply, Task, ToolCall
from gitork.cases.case import read_case
from support.skills import jsonl

CASE = "prompt: Ask\ngraders: [{type: llm, criteria: files it, focus: mock_calls}]\n"


@pytest.fixture
def imported(tmp_path):
    def imported(files, source="evals"):
        for path, text in ({"evals/a/case.yaml": CASE} | files).items():
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_bytes(text.encode())
        (candidate,) = read_candidates(tmp_path / source, "notes")
        return candidate

    return imported


def case_of(candidate):
    assert candidate.fault is None
    return read_case(json.loads(json.dumps(candidate.fields)), "", 0, set())


@pytest.mark.parametrize("source", ["evals", "evals/a"])
def test_a_case_gets_the_suites_mocks_and_its_own(imported, source):
    schema = {"type": "object", "required": ["id"]}
    tools = {"tools": [{"name": "get", "description": "Gets.", "inputSchema": schema}]}
    files = {
        ".claude-plugin/plugin.json": '{"name": "my-plugin"}',
        ".mcp.json": '{"mcpServers": {"desk": {}}}',
        "evals/mocks/desk/_tools.json": json.dumps(tools),
        "evals/mocks/desk/get.md": "the suite's",
        "evals/mocks/wiki/find.md": "\ufeff---\r\nerror: true\r\n---\r\n\r\nDown.\r\n",
        "evals/a/mocks/desk/get.md": "{{input.id}}: {{file:data/{input.id}.txt}}{{file:end.txt}}",
        "evals/a/mocks/desk/data/7.txt": "seven",
        "evals/a/mocks/desk/data/string.txt": "cord",
        "evals/a/mocks/desk/end.txt": ".",
    }
    case = case_of(imported(files, source))
    get, find = case.mock_tools
    assert (get.name, find.name) == ("mcp__plugin_my-plugin_desk__get", "mcp__wiki__find")
    assert (get.description, get.input_schema, case.judge_sees_tools) == ("Gets.", schema, True)
    assert get.result_for({"id": 7}) == ("7: seven.", False)
    assert get.result_for({"id": "string"}) == ("string: cord.", False)
    assert get.result_for({"id": "other"})[1]
    assert find.result_for({}) == ("Down.", True)


def test_a_mock_is_named_as_a_grader_names_it(imported):
    tool = "mcp__plugin_p_desk__list"
    case = f"prompt: Ask\ngraders: [{{type: tool_used, tool: {tool}}}]"
    candidate = imported({"evals/a/case.yaml": case, "evals/mocks/desk/list.md": "Two."})
    assert case_of(candidate).mock_tools[0].name == tool


def test_what_a_mock_expects_becomes_a_check(imported):
    mock = "---\nexpect:\n  title: string\n  issue.size: [1, 2]\n  team: /^eng/i\n---\nFiled."
    candidate = imported({"evals/mocks/desk/file.md": mock})
    case, good = case_of(candidate), {"title": "t", "issue": {"size": 2}, "team": "Engines"}
    for arguments in (good, good | {"title": 1}, good | {"issue": {}}, good | {"team": "ops"}):
        run = Reply("", "", tool_calls=(ToolCall.of("mcp__desk__file", arguments),))
        assert case.checks[0].passes(Task(""), run) == (arguments is good)
        assert case.mock_tools[0].result_for(arguments)[1] == (arguments is not good)
    assert "score of 0" in candidate.losses[0]


@pytest.mark.parametrize(
    ("name", "text", "why"),
    [
        ("list.md", "---\ntype: agent\n---\nPlay it.", "a model plays"),
        ("_server.md", "---\ntype: agent\ntools: [a]\n---\nPlay it.", "a model plays"),
        ("list.md", "{{file:../../../private.txt}}", "lies outside"),
        ("list.md", "{{file:../../../{input.name}.txt}}", "lies outside"),
        ("list.md", "{{file:gone.txt}}", "was not found"),
    ],
)
def test_a_mock_that_cannot_be_kept_leaves_its_case_out(imported, name, text, why):
    candidate = imported({f"evals/mocks/desk/{name}": text, "private.txt": "PRIVATE"})
    assert why in candidate.fault and f"mocks/desk/{name}" in candidate.fault


def line(uuid, parent, role, content, **more):
    message = {"role": role, "content": content}
    return {"type": role, "uuid": uuid, "parentUuid": parent, "message": message, **more}


def with_history(lines):
    case = CASE + "context: {history_file: h.jsonl}"
    return {"evals/a/case.yaml": case, "evals/a/h.jsonl": jsonl(lines)}


def test_a_history_is_what_a_resumed_session_would_have(imported):
    command = "<command-name>/notes</command-name>\n<command-args>List them.</command-args>"
    use = {"type": "tool_use", "id": "t", "name": "Glob", "input": {"pattern": "*"}}
    result = {"type": "tool_result", "tool_use_id": "t", "content": [{"type": "text", "text": "a"}]}
    lines = [
        {"type": "queue-operation"},
        line("1", None, "user", command),
        line("2", "1", "user", "THE OLD SKILL", isMeta=True),
        line("dead", "2", "assistant", "Rewound."),
        {"type": "attachment", "uuid": "3", "parentUuid": "2"},
        line("4", "3", "assistant", [{"type": "thinking", "thinking": "Hm."}, use]),
        line("5", "4", "user", [result]),
        line("6", "5", "assistant", [{"type": "text", "text": "One."}]),
        line("7", None, "user", "A subagent's task.", isSidechain=True),
    ]
    candidate = imported(with_history(lines))
    assert case_of(candidate).script.earlier == (
        Message("user", "/notes List them."),
        ToolCall.of("Glob", {"pattern": "*"}, "a"),
        Message("assistant", "One."),
    )
    assert "a loaded skill's" in candidate.losses[0]


@pytest.mark.parametrize(
    ("lines", "why"),
    [
        ([line("1", None, "user", [{"type": "image"}])], "type image"),
        ([{"type": "summary"}], "has no messages"),
        ([line("1", None, "user", 5)], "h.jsonl:1"),
    ],
)
def test_a_history_that_cannot_be_kept_leaves_its_case_out(imported, lines, why):
    assert why in imported(with_history(lines)).fault
