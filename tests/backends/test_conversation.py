"""Runs of several turns, on every backend."""

import json
import sys

import pytest

from gitork.backends.conversation import ScriptedUser
from gitork.backends.protocol import CallFailed, Failure, Message, Spend
from gitork.backends.triggering import did_trigger
from gitork.cases.case import read_case
from support.conversations import EARLIER, asking, in_order
from support.real_claude import needs_real_claude, real_claude
from support.real_codex import Code, needs_real_codex, real_codex
from support.servers import Answer, AnthropicServer, HttpError, OpenAIServer, ToolUse

ANSWERS = {"environment": "staging", "region|地域": "eu-west"}
SCRIPT = {"scripted_answers": ANSWERS, "later_messages": ["/tmp is full, clear it."]}
REPLIES = ("Which environment?", "Deployed.", "Cleared.")
CONVERSATION = (
    Message("assistant", "Which environment?"),
    Message("user", "staging"),
    Message("assistant", "Deployed."),
    Message("user", "/tmp is full, clear it."),
)


def user_of(**keys):
    return ScriptedUser(read_case({"prompt": "p", "must": "m"} | keys, "f", 1, set()).script)


@pytest.mark.parametrize(
    ("reply", "sent"),
    [
        ("Which **Environment**?", "staging"),
        ("I need the environment. Which one is it?", "staging"),
        ("Which environment, and which region?", "staging\neu-west"),
        ("Please provide:\n\n1. the region\n2. the environment", "staging\neu-west"),
        ("どの地域ですか。", "eu-west"),
        ("どの地域ですか?一つだけです", "eu-west"),
        ("Please share the environment.", "staging"),
        ("I need to know the environment.\n\nWhich is it?", "staging"),
        ("Which environment would you like me to use?", "staging"),
        ("Done. Would you like me to use another region?", "eu-west"),
        ("Is there anything else I should know about the region?", "eu-west"),
        ("Deployed to the test environment. Would you like me to run the tests?", None),
        ("Deployed to the test environment. Is there anything else I can help you with?", None),
        ("The logs tell me that the environment is up. Let me know when you are done.", None),
        ("この地域に配備しました。ご不明な点があればお知らせください。", None),
        ("Deployed to the test environment.", None),
        ("Deployed to the test environment.\n\nAnything else?", None),
        ("The environment is at https://example.com/?a=1 and `x ? y : z`.", None),
        ("```\n# which environment?\n```", None),
        ("The environment is ready. Let me know if it fails.", None),
    ],
)
def test_an_answer_is_sent_only_to_a_question_about_it(reply, sent):
    assert user_of(scripted_answers=ANSWERS).next_message(reply) == sent


def test_answers_come_before_later_messages_and_each_is_sent_once():
    user = user_of(scripted_answers=["one", {"question": "b", "answer": 2}], later_messages="last")
    assert [user.next_message("b?") for _ in range(4)] == ["2", "one", "last", None]


def test_an_answer_for_any_question_is_not_given_to_a_courtesy():
    user = user_of(scripted_answers=["yes"])
    assert user.next_message("Done. Anything else?") is None
    assert user.next_message("Done. Want me to push?") == "yes"


def test_a_question_through_the_tool_always_gets_an_answer():
    user = user_of(scripted_answers=ANSWERS)
    assert [user.answer("Environment?") for _ in range(2)] == ["staging", "staging"]
    assert "no answer" in user.answer("Colour?")
    assert user.next_message("Done. Another environment?") is None


@pytest.fixture(params=[("openai:m", OpenAIServer), ("anthropic:m", AnthropicServer)])
def api(request, monkeypatch):
    spec, kind = request.param
    with kind(in_order(*REPLIES)) as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield spec, server


def test_an_api_gets_the_whole_conversation_each_turn(run_case, api):
    spec, server = api
    reply = run_case(spec, earlier_messages=EARLIER, **SCRIPT)
    assert (reply.text, reply.conversation) == ("Cleared.", CONVERSATION)
    assert (reply.spend, reply.tool_calls) == (Spend(300, 30), None)
    last = server.requests[-1]
    said = [each for each in last.body["messages"] if each["role"] != "system"]
    assert [each["role"] for each in said] == ["user", "assistant"] * 3 + ["user"]
    assert 'mcp__desk__list {"open": true}' in said[1]["content"]
    assert [each["content"] for each in said[2:]] == ["Go.", *(m.content for m in CONVERSATION)]
    assert "end your reply with the question" in last.system


@pytest.mark.parametrize(
    ("second", "failure", "tokens"),
    [(HttpError(429), Failure.RATE_LIMIT, 110), (Answer("Hi.", model="other"), Failure.ERROR, 220)],
)
def test_a_turn_that_fails_fails_the_run_and_the_earlier_ones_are_paid_for(
    run_case, api, second, failure, tokens
):
    spec, server = api
    server.script = in_order("First.", second)
    with pytest.raises(CallFailed) as failed:
        run_case(spec, later_messages="More.")
    assert (failed.value.failure, failed.value.spend.tokens) == (failure, tokens)


def test_a_command_runs_for_each_turn_in_the_same_folder(run_case, tmp_path):
    (tmp_path / "agent.py").write_text(
        f"""\
import json, os, shutil, sys
turn = len(json.load(open(os.environ["ORK_CONVERSATION"]))) // 3
shutil.copy(os.environ["ORK_CONVERSATION"], "conversation")
open(f"stdin{{turn}}", "w").write(sys.stdin.read())
print(json.dumps({{"name": f"tool{{turn}}"}}), file=open(os.environ["ORK_TOOL_LOG"], "a"))
print({REPLIES}[turn], end="")
"""
    )
    reply = run_case(f"command:{sys.executable} -S agent.py", **SCRIPT)
    files = {file.path: file.data.decode() for file in reply.written}
    assert (reply.text, files["stdin0"]) == ("Cleared.", "Go.")
    assert all(message.content in files["stdin2"] for message in CONVERSATION)
    assert [call.name for call in reply.tool_calls] == ["tool0", "tool1", "tool2"]
    assert json.loads(files["conversation"])[:3] == [
        {"role": "user", "content": "Go."},
        {"role": "tool", "name": "tool0", "input": None, "content": None},
        {"role": "assistant", "content": "Which environment?"},
    ]


@needs_real_claude
class TestClaude:
    def test_a_skill_asks_is_answered_and_finishes(self, run_case):
        model = in_order(asking("Which region?", "Which colour?"), *REPLIES)
        with real_claude(model) as server:
            reply = run_case("claude", "THE BODY", earlier_messages=EARLIER, **SCRIPT)
        asked, *said = reply.conversation
        assert (reply.text, tuple(said), reply.spend.tokens) == ("Cleared.", CONVERSATION, 440)
        assert '"Which region?"="eu-west"' in asked.result and "no answer" in asked.result
        last = server.requests[-1]
        assert last.tool_results == ["T-7", asked.result]
        order = ["Which tickets are open?", "THE BODY", "staging", "/tmp is full, clear it."]
        assert sorted(order, key=last.prompt.index) == order

    def test_a_sealed_tool_for_questions_works_without_answers(self, run_case):
        with real_claude(in_order(asking("Which?"), "Done.")):
            reply = run_case("claude", tools=["AskUserQuestion"])
        assert reply.text == "Done." and "no answer" in reply.tool_calls[0].result

    def test_a_conversation_gives_no_more_rights(self, run_case, tmp_path):
        (outside := tmp_path / "outside").write_text("PRIVATE")
        model = in_order(ToolUse("Read", {"file_path": str(outside)}), "No.", "Done.")
        with real_claude(model) as server:
            run_case("claude", later_messages="Again.")
        assert "PRIVATE" not in server.requests[-1].tool_results[0]
        assert "AskUserQuestion" not in server.requests[0].tools

    @pytest.mark.parametrize("turns", [0, 1])
    def test_a_failed_turn_is_the_last(self, run_case, turns):
        def model(request):
            is_due = request.prompt.count("More.") == turns
            return HttpError(429, "rate_limit_error") if is_due else "Fine."

        with real_claude(model) as server, pytest.raises(CallFailed) as failed:
            run_case("claude", later_messages=["More.", "Never sent."])
        assert failed.value.failure is Failure.RATE_LIMIT
        assert failed.value.spend.tokens == 110 * turns
        assert "Never sent." not in server.requests[-1].prompt

    @pytest.mark.parametrize("frontmatter", ["context: fork", "model: claude-haiku-5-5"])
    def test_a_skill_that_runs_apart_or_on_its_own_model(self, run_case, frontmatter):
        with real_claude(in_order(*REPLIES)) as server:
            reply = run_case("claude", f"---\n{frontmatter}\n---\nAsk.", **SCRIPT)
        assert (reply.text, reply.conversation) == ("Cleared.", CONVERSATION)
        assert (reply.model, reply.spend.tokens) == (server.requests[0].model, 330)

    def test_a_trigger_follows_the_earlier_messages_and_ends_there(self, run_case):
        model = in_order(ToolUse("Skill", {"skill": "skill:x"}), "Which environment?")
        with real_claude(model) as server:
            skill = "---\ndescription: Deploys.\n---\nAsk."
            reply = run_case("claude", skill, offer=True, earlier_messages=EARLIER, **SCRIPT)
        assert did_trigger(reply) and len(server.requests) == 2
        assert "Which tickets are open?" in server.requests[0].prompt


@needs_real_codex
def test_codex_is_told_the_conversation_and_saves_none_of_it(run_case, isolated_environment):
    command = Code('text(await tools.exec_command({cmd: "expr 111 + 222"}))')
    with real_codex(in_order(command, *REPLIES)) as server:
        reply = run_case("codex", tools=["Bash", "AskUserQuestion"], **SCRIPT)
    ran, *said = reply.conversation
    assert (reply.text, tuple(said), ran.name, ran.result) == (
        "Cleared.",
        CONVERSATION,
        "Bash",
        None,
    )
    told = json.dumps(server.requests[-1].body["input"])
    assert "\\n333\\n" in told and all(message.content in told for message in CONVERSATION)
    saved = [file for file in (isolated_environment / ".codex").rglob("*") if file.is_file()]
    assert not [file for file in saved if b"/tmp is full" in file.read_bytes()]
