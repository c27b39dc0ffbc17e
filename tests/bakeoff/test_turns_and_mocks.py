"""Cases of several turns, and with mock tools, from the seal to the report."""

import html
import json
import sys

import pytest

from gitork.backends.mock_servers import require_sdk
from gitork.errors import OrkError
from support.confinement import needs_bubblewrap
from support.conversations import CLIENT, DESK, EARLIER, GET_TICKET, asking, needs_mcp
from support.real_claude import needs_real_claude, real_claude
from support.real_codex import needs_real_codex, real_codex
from support.servers import Grade, OpenAIServer, ToolUse
from support.skills import CASES, HOLDOUT, PATH, SKILL, add_skill, edit, fact_cases, jsonl, seal_new

MOCKS = f"{PATH}/evals/holdout.mocks.json"
PRACTICE = f"{PATH}/evals/evals.json"
PASSAGE = "the heron counts seventeen copper lanterns beside the old mill on every second morning"


def cases_with(**keys):
    return [{"id": f"h{n}", "prompt": f"Do {n}."} | keys for n in range(CASES)]


@pytest.fixture
def api(monkeypatch):
    with OpenAIServer(lambda request: "Done.") as server:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
        yield server


@pytest.mark.slow
def test_a_skill_that_asks_beats_one_that_guesses(repo, api):
    def model(request):
        if request.is_grading:
            return Grade(met=["Which <place>?" in request.prompt and "Kyoto" in request.prompt])
        is_due = "Ask first." in request.system and "Kyoto" not in request.prompt
        return "Which <place>?" if is_due else "Done."

    api.script = model
    keys = {"earlier_messages": EARLIER, "scripted_answers": {"place": "Kyoto"}}
    seal_new(repo, cases=cases_with(must="asks where", **keys))
    repo.git("config", "ork.runner", "openai:m")
    edit(repo, 2, remark="Ask first.")
    repo.write(PRACTICE, json.dumps([{"prompt": "Try.", "must": "asks"} | keys]))
    shown = repo.ork("compare", "notes", "--transcripts", "--html", "../page.html", "--yes").stdout
    for text in (shown, html.unescape(repo.read("../page.html"))):
        order = ["Only T-7.", "Try.", "Which <place>?", "Kyoto"]
        assert sorted(order, key=text.index) == order
    verdict = repo.json("promote", "notes", "--yes")
    assert (verdict["champion_score"], verdict["challenger_score"]) == (0, 10)
    assert "Which <place>?" not in repo.every_object()


@pytest.mark.slow
def test_a_seals_mocks_are_part_of_the_holdout(repo, api):
    repo.write(MOCKS, json.dumps({"mcp__desk__list": PASSAGE}))
    seal_new(repo)
    edit(repo, CASES, remark=PASSAGE)
    repo.git("config", "ork.runner", "openai:m")
    assert "can only chat" in repo.ork("promote", "notes", code=2).stderr
    assert not api.requests

    repo.write(MOCKS, json.dumps({"mcp__desk__list": "None."}))
    assert "holdout.mocks.json: changed" in repo.ork("promote", "notes", code=3).stderr
    repo.write(HOLDOUT, jsonl(fact_cases(CASES + 1)))
    assert "needs a reason" in repo.ork("seal", "notes", code=2).stderr
    repo.write(MOCKS, '{"list": "None."}')
    assert "mcp__SERVER__TOOL" in repo.ork("seal", "notes", "-m", "New", code=2).stderr


def test_the_judge_is_told_that_a_claimed_tool_call_was_not_made(repo, api):
    api.script = lambda request: Grade(met=["made 0 tool calls" not in request.prompt])
    add_skill(repo)
    repo.write(PRACTICE, json.dumps([{"prompt": "Close it.", "must": "calls the close tool"}]))
    repo.write("claims.sh", ': > "$ORK_TOOL_LOG"; echo "I called close."')
    repo.commit()
    repo.git("config", "ork.runner", "command:sh claims.sh")
    repo.git("config", "ork.judge", "openai:m")
    compared = repo.json("compare", "notes", "none", "--yes")
    assert (compared["a_score"], compared["b_score"]) == (0, 0)


@pytest.mark.slow
def test_mocks_cannot_be_slipped_in_after_sealing(repo):
    seal_new(repo)
    repo.write(MOCKS, json.dumps(DESK))
    edit(repo, CASES)
    assert "holdout.mocks.json: added" in repo.ork("promote", "notes", code=3).stderr
    assert "needs a reason" in repo.ork("seal", "notes", code=2).stderr


@pytest.mark.slow
def test_the_leak_search_and_the_check_know_the_new_keys(repo):
    scripted = [
        {"later_messages": PASSAGE},
        {"scripted_answers": [PASSAGE]},
        {"earlier_messages": [EARLIER[0], {"role": "assistant", "content": PASSAGE}]},
        {"mock_tools": {"mcp__a__b": PASSAGE}},
        {"files": {"commit": PASSAGE}},
    ]
    repo.write(SKILL, "\n".join(PASSAGE.upper().split()))
    # Split by new lines, the passage is not in the holdout's file as it is in the case.
    for keys in json.loads(json.dumps(scripted).replace(PASSAGE, PASSAGE.replace(" ", "\\n"))):
        same = {"prompt": "Go.", "must": "works"}
        repo.write(HOLDOUT, jsonl([same | {"id": "plain"}, same | {"id": "scripted"} | keys]))
        repo.commit()
        found = repo.json("cases", "check", "notes")
        assert found["problems"] == []
        assert found["warnings"] == [f"{SKILL} holds a long passage of holdout case scripted"]


@needs_mcp
@pytest.mark.slow
def test_a_declared_mcp_tool_is_given_by_a_mock(repo):
    add_skill(repo)
    repo.write(SKILL, f"---\nname: notes\nallowed-tools: {GET_TICKET}\n---\nLook.")
    repo.write(PRACTICE, json.dumps(fact_cases(1)))
    repo.commit()
    assert "holdout.mocks.json" in repo.ork("seal", "notes", "--tools", GET_TICKET, code=2).stderr
    assert MOCKS in repo.ork("seal", "notes", code=2).stderr
    repo.ork("seal", "notes", "--tools", "declared")
    edit(repo, CASES)
    assert MOCKS in repo.ork("promote", "notes", "--dry-run", code=2).stderr
    repo.write(MOCKS, json.dumps(DESK))
    repo.ork("seal", "notes", "-m", "Mock the desk")
    repo.ork("promote", "notes", "--dry-run")
    assert PRACTICE in repo.ork("compare", "notes", "--dry-run", code=2).stderr
    repo.write(PRACTICE, json.dumps([fact_cases(1)[0] | {"mock_tools": DESK}]))
    repo.ork("compare", "notes", "--dry-run")


@needs_real_codex
def test_codex_refuses_a_check_on_the_tool_for_questions(repo):
    check = {"type": "tool_used", "tool": "AskUserQuestion"}
    seal_new(repo, cases=cases_with(checks=check, scripted_answers="Yes."))
    edit(repo, CASES)
    with real_codex(lambda request: "Done.") as server:
        refusal = repo.run("git", "ork", "promote", "notes", "--runner", "codex", code=2).stderr
    assert "use the runner claude" in refusal and not server.requests


@needs_mcp
@needs_real_claude
@needs_bubblewrap
def test_a_runs_shell_finds_nothing_of_its_mocks_or_its_later_messages(repo):
    look = (
        "grep -rsal 'HIDDE[N]' .. /tmp /proc/[0-9]*/cmdline /proc/[0-9]*/environ; "
        f"cat {repo.root / MOCKS} 2>/dev/null; find /tmp -type s; echo looked"
    )
    model = [ToolUse("Bash", {"command": look}), ToolUse("mcp__a__b", {}), "Done."]
    checks = [{"type": "tool_used", "tool": "mcp__a__b"}]
    repo.write(MOCKS, json.dumps({"mcp__a__b": "HIDDEN result"}))
    case = {"prompt": "Go.", "checks": checks, "later_messages": "HIDDEN message"}
    seal_new(repo, cases=[case], options=["--tools", "Bash", "--evidence", "margin"])
    edit(repo, CASES)
    with real_claude(lambda request: model[len(request.tool_results)]) as server:
        repo.run("git", "ork", "promote", "notes", "--runner", "claude", "--yes", code=1)
    assert server.requests[-1].tool_results == ["looked", "HIDDEN result"]


@needs_mcp
@needs_bubblewrap
@pytest.mark.slow
def test_a_command_in_the_sandbox_reaches_its_mocks(repo):
    agent = repo.write("agent.py", CLIENT)
    checks = [{"type": "tool_used", "tool": GET_TICKET}, {"type": "contains", "value": "印刷"}]
    case = {"prompt": "Go.", "checks": checks, "mock_tools": DESK}
    seal_new(repo, cases=[case], options=["--evidence", "margin"])
    repo.git("config", "ork.sandbox", "required")
    for folder in (sys.prefix, sys.base_prefix):
        repo.git("config", "--add", "ork.sandboxPath", folder)
    edit(repo, CASES)
    verdict = repo.json("promote", "notes", "--runner", f"command:{sys.executable} {agent}", code=1)
    assert verdict["challenger_score"] == 10


def test_a_missing_sdk_is_named_with_its_fix(monkeypatch):
    monkeypatch.setattr("gitork.backends.mock_servers.find_spec", lambda name: None)
    with pytest.raises(OrkError, match="MCP SDK is not installed") as refusal:
        require_sdk()
    assert "-m pip install 'mcp" in refusal.value.fix


@needs_mcp
@needs_real_claude
def test_claude_asks_looks_the_answer_up_and_is_promoted(repo):
    def model(request):
        if request.is_grading:
            return Grade(met=["T-7: 印刷できない" in request.prompt])
        if "Ask, then look." not in request.prompt:
            return "It is probably the network."
        steps = [asking("Which ticket?"), ToolUse(GET_TICKET, {"id": "T-7"}), "It cannot print."]
        assert not request.tool_results or '="T-7"' in request.tool_results[0]
        return steps[len(request.tool_results)]

    checks = [
        {"type": "tool_order", "before": "AskUserQuestion", "after": GET_TICKET},
        {"type": "tool_used", "tool": GET_TICKET, "input_match": '"id":"T-7"'},
    ]
    cases = cases_with(must="says what is wrong", checks=checks, scripted_answers=["T-7"])
    repo.write(MOCKS, json.dumps(DESK))
    seal_new(repo, cases=cases[:7])
    repo.git("config", "ork.runner", "claude")
    edit(repo, 2, remark="Ask, then look.")
    with real_claude(model):
        done = repo.run("git", "ork", "promote", "notes", "--json", "--yes")
    verdict = json.loads(done.stdout)
    assert (verdict["champion_score"], verdict["challenger_score"]) == (0, 10)
