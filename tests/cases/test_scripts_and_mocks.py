"""The keys of a case that script its user and mock its tools."""

import pytest

from gitork.backends import judging
from gitork.backends.protocol import Criterion, Message, Reply, Submission, Task, ToolCall
from gitork.bakeoff.cache import key_of_grade
from gitork.cases.case import read_case
from gitork.errors import FileError
from support.conversations import DESK, EARLIER

RAN, ASKED = ToolCall.of("Bash", {"command": "make"}), ToolCall.of("AskUserQuestion", {}, "Yes.")


def case_of(unused=None, **keys):
    unused = set() if unused is None else unused
    return read_case({"prompt": "Go.", "must": "works"} | keys, "cases", 1, unused)


def test_what_was_released_keeps_its_digests():
    unused = set()
    lookalikes = dict.fromkeys(
        ["answer", "answers", "turns", "history", "mocks", "last_message"], 1
    )
    case = case_of(unused, **lookalikes)
    assert (case.id, unused) == ("c-33ff6d66", lookalikes.keys())
    run = Reply("Done.", "model", tool_calls=(RAN,))
    assert key_of_grade("judge", "run", case, run).endswith("5804a675b60b")


def test_each_key_is_part_of_a_cases_fingerprint():
    variants = [
        {},
        {"earlier_messages": EARLIER},
        {"later_messages": "More."},
        {"scripted_answers": {"a": "1", "b": "2"}},
        {"scripted_answers": {"b": "2", "a": "1"}},
        {"mock_tools": {"mcp__a__b": "1"}},
        {"mock_tools": {"mcp__a__b": {"result": "1", "error": True}}},
        {"judge_sees_tools": True},
    ]
    assert len({case_of(**keys).fingerprint for keys in variants}) == len(variants)


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ({"mock_tool": {}}, 'did you mean "mock_tools"'),
        ({"later_messages": ["a", " "]}, "is empty"),
        ({"scripted_answers": {"(": "a"}}, "not a regular expression"),
        ({"scripted_answers": [{"question": "a"}]}, "answer: is missing"),
        ({"earlier_messages": EARLIER[:1]}, "end with the assistant"),
        ({"earlier_messages": [{"role": "tool", "content": "a"}]}, 'needs its "name"'),
        ({"must": [], "should_trigger": True, "later_messages": "a"}, "nothing after it"),
        ({"mock_tools": ["mcp__a__b"]}, "should be an object"),
        ({"mock_tools": {"list": "a"}}, "mcp__SERVER__TOOL"),
        ({"mock_tools": {"mcp__a__b": {"tickets": []}}}, 'mcp__a__b: this needs a "result"'),
        ({"mock_tools": {"mcp__a__b": [{"result": 1}, {"result": 2}]}}, "only the last"),
        ({"mock_tools": {"mcp__a__b": {"result": 1, "when": {"a": {"b": 1}}}}}, "as a.PART"),
        ({"checks": {"type": "tool_input", "tool": "a", "value": {"a": "/(/"}}}, "not a regular"),
        ({"checks": {"type": "tool_input", "tool": "a", "value": {}}}, "tests nothing"),
    ],
)
def test_a_mistake_is_named(keys, problem):
    with pytest.raises(FileError, match=problem):
        case_of(**keys)


@pytest.mark.parametrize(("sent", "fits"), [(7, True), ("7", True), (7.5, False), (None, False)])
def test_an_argument_fits_however_its_number_is_written(sent, fits):
    given = {"description": None, "when": {"id": 7.0}, "result": None}
    (mock,) = case_of(mock_tools={"mcp__a__b": given}).mock_tools
    assert (mock.result_for({"id": sent}) == ("null", False)) == fits


def test_a_result_may_be_any_json():
    (mock,) = case_of(mock_tools={"mcp__a__b": {"Result": {"id": "{{input.ids.1}}"}}}).mock_tools
    assert mock.result_for({"ids": [1, "二"]}) == ('{"id":"二"}', False)


@pytest.mark.parametrize(
    ("keys", "shown"),
    [
        ({"must": "Recommends a tool for profiling"}, False),
        ({"must": "Read the config first"}, False),
        ({"must": "Runs the tests with the Bash tool"}, True),
        ({"must": "Makes at most two tool calls"}, True),
        ({"must": "Calls the search tool first"}, True),
        ({"mock_tools": DESK}, True),
        ({"mock_tools": DESK, "judge_sees_tools": False}, False),
        ({"judge_sees_tools": True}, True),
    ],
)
def test_the_judge_sees_tool_calls_where_the_case_is_about_them(keys, shown):
    case, run = case_of(**keys), Reply("Done.", "model", tool_calls=(RAN, ASKED))
    assert case.shown_to_judge(run) == ((RAN, ASKED) if shown else (ASKED,))
    other = Reply("Done.", "model", tool_calls=(ASKED,))
    assert (key_of_grade("j", "r", case, run) != key_of_grade("j", "r", case, other)) == shown


def test_a_model_judge_reads_the_conversation_in_order():
    task = Task("THE PROMPT", script=case_of(earlier_messages=EARLIER).script)
    steps = (ASKED, Message("assistant", "FIRST REPLY"), Message("user", "SECOND MESSAGE"))
    submission = Submission(task, "LAST", ("m",), None, (Criterion("q"),), conversation=steps)
    question = judging.question(submission)
    order = ["Only T-7.", "THE PROMPT", "Yes.", "FIRST REPLY", "SECOND MESSAGE", "LAST"]
    assert sorted(order, key=question.message.index) == order
    assert "last reply" in question.instructions
