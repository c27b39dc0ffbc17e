import json
import re
from itertools import count

import pytest
from click.testing import CliRunner

from gitork.cli.main import ork
from support.practice import PRACTICE, write_practice
from support.real_claude import needs_real_claude, real_claude
from support.servers import STRUCTURED_OUTPUT, HttpError, OpenAIServer, ToolUse
from support.skills import HOLDOUT, jsonl

NUMBERS = count()


def as_asked(request):
    mix = re.findall(r"(\d+) (easy|medium|hard)", request.prompt.rpartition("\n")[2])
    levels = [level for number, level in mix for _ in range(int(number))]
    cases = [{"difficulty": d, "prompt": f"task{next(NUMBERS)}", "must": ["x"]} for d in levels]
    return json.dumps({"cases": cases})


@pytest.fixture
def draft(bare, monkeypatch):
    def run(script, *options, code=0):
        with OpenAIServer(script) as server:
            for name, value in server.environment.items():
                monkeypatch.setenv(name, value)
            done = bare.ork("cases", "draft", "notes", "--drafter", "openai:m", *options, code=code)
        return done, server.requests

    return run


def test_drafts_are_mixed_marked_and_left_unsealed(bare, draft):
    bare.write(HOLDOUT, jsonl([{"prompt": "a canary", "must": "a canary"}]))
    write_practice(bare, [{"prompt": "an open prompt", "must": "x"}])
    done, requests = draft(as_asked, "-n", "21")
    held = [json.loads(line) for line in bare.read(HOLDOUT).splitlines()][1:]
    drafted = held + json.loads(bare.read(PRACTICE))["evals"][1:]
    assert (len(held), len(requests)) == (15, 3)
    assert {case["drafted_by"] for case in drafted} == {"m"}
    levels = sorted(case["id"].partition("-")[0] for case in drafted)
    assert levels == ["easy"] * 7 + ["hard"] * 7 + ["medium"] * 7
    assert all("fact-1." in each.text and "an open prompt" in each.text for each in requests)
    assert not any("canary" in each.text for each in requests)
    assert "task" not in done.stdout + done.stderr
    assert "Read and correct them" in done.stdout
    assert bare.json("log") == []
    assert bare.json("cases", "check", "notes")["model_written"] == 15
    assert bare.ork("seal", "notes").stderr == ""


def test_a_model_that_repeats_itself_falls_short(bare, draft):
    cases = [
        {"difficulty": "easy", "prompt": prompt, "must": ["x"]} for prompt in ("Hi", "hi!", "")
    ]
    done, requests = draft(lambda _: json.dumps({"cases": cases}), "-n", "5", code=4)
    assert "Got 1 of 5 cases: 11 discarded" in done.stderr
    assert (len(requests), len(bare.read(HOLDOUT).splitlines())) == (4, 1)


@pytest.mark.parametrize(("reply", "calls"), [("Sure!", 6), (HttpError(401), 1)])
def test_a_failure_writes_nothing(bare, draft, reply, calls):
    done, requests = draft(lambda _: reply, "--json", code=4)
    assert (len(requests), bare.status(), json.loads(done.stdout)["total"]) == (calls, [], 0)


@pytest.fixture
def answering(bare, monkeypatch):
    """Runs a command in this process, as on a terminal. The end of the answers is like Ctrl-C."""
    monkeypatch.chdir(bare.root)
    for module in ("cases", "improve"):
        monkeypatch.setattr(f"gitork.cli.{module}.on_terminal", lambda: True)
    monkeypatch.setattr("gitork.cli.spending._stop_in_order_on_signals", lambda: None)

    def run(line, answers):
        with OpenAIServer(as_asked) as server:
            return CliRunner().invoke(ork, line, input=answers, env=server.environment)

    return run


def test_improve_has_its_cases_drafted_by_the_drafter_and_not_the_runner(bare, answering):
    bare.git("config", "ork.drafter", "openai:chosen")
    answering("improve notes --runner openai:other", "y\ny\n")
    assert [case["drafted_by"] for case in json.loads(bare.read(PRACTICE))["evals"]] == ["chosen"]


def test_stopping_at_a_question_keeps_the_drafts_that_were_kept(bare, answering):
    done = answering("cases draft notes -n 4 --drafter openai:m", "y\nn\ny\n")
    assert done.exit_code == 130
    assert "cases 4 = holdout 1 + practice 1 + already there 0 + left out 2" in done.stdout
    assert len(bare.read(HOLDOUT).splitlines()) == 1


@pytest.mark.slow
def test_drafting_goes_on_after_a_batch_that_failed(bare, draft):
    replies = iter(["Sure!"] * 3)
    draft(lambda request: next(replies, None) or as_asked(request))
    assert len(bare.read(HOLDOUT).splitlines()) == 14


def test_drafting_keeps_to_the_budget(bare, draft):
    done, requests = draft(as_asked, "--max-calls", "1", code=4)
    assert "Got 10 of 20 cases" in done.stderr and "budget of 1 call ran out" in done.stderr
    assert len(requests) == 1
    assert "needs the price" in draft(as_asked, "--max-cost", "1", code=2)[0].stderr
    bare.git("config", "ork.m.price", "1000/1000")
    assert draft(as_asked, "--max-cost", "0.01", code=4)[1] == []


def test_a_command_runner_is_not_asked_to_draft(bare):
    assert "--drafter" in bare.ork("cases", "draft", "notes", code=2).stderr


@needs_real_claude
def test_claude_code_drafts(bare):
    def script(request):
        if request.tool_results:
            return "Done."
        return ToolUse(STRUCTURED_OUTPUT, json.loads(as_asked(request)))

    with real_claude(script):
        filed = bare.json("cases", "draft", "notes", "-n", "3", "--drafter", "claude")
    assert (len(filed["holdout"]), len(filed["practice"])) == (2, 1)


@pytest.mark.slow
def test_the_drafter_gets_no_case_of_an_open_seal(bare, draft):
    long = "write up the release notes for the canary that we shipped to every region on Monday"
    write_practice(bare, [{"prompt": prompt, "must": "x"} for prompt in ("a canary", long)])
    bare.ork("seal", "--all")
    prompts = ("a canary", f"{long} morning", "a new one")
    write_practice(bare, [{"prompt": prompt, "must": "x"} for prompt in prompts])
    _, [request] = draft(as_asked, "-n", "3")
    assert ("canary" in request.text, "a new one" in request.text) == (False, True)
