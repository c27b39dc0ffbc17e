"""Cases of several turns, and with mock tools, from the seal to the report."""

import html
import json

import pytest

from gitork.backends.mock_servers import require_sdk
from gitork.errors import OrkError
from support.conversations import DESK, EARLIER, GET_TICKET, asking, needs_mcp
from support.real_claude import needs_real_claude, real_claude
from support.servers import Grade, OpenAIServer, ToolUse
from support.skills import CASES, HOLDOUT, PATH, SKILL, edit, fact_cases, jsonl, seal_new

MOCKS = f"{PATH}/evals/holdout.mocks.json"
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
    repo.write(f"{PATH}/evals/evals.json", json.dumps([{"prompt": "Try.", "must": "asks"} | keys]))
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
