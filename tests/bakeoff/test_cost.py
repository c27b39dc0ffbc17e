"""Tokens, budgets and required models, against a scripted server."""

import json

import pytest

from gitork.gate.wins import fault_in
from gitork.ledger.read import Ledger
from gitork.repo.git import Repo
from support.servers import Answer, Grade, OpenAIServer, Raw
from support.skills import edit, seal_new

CALL_COST = 0.11  # 110 tokens at the price below


def judged_skill(repo):
    seal_new(repo, cases=[{"prompt": f"ask {n}", "must": ["is right"]} for n in range(10)])
    repo.git("config", "ork.runner", "openai:m")
    repo.git("config", "ork.m.price", "1000/1000")
    edit(repo, 9)


@pytest.fixture
def judged(prepared):
    return prepared(judged_skill)


def honest(request):
    if request.is_grading:
        return Grade(9 if "\ngood\n" in request.prompt else 2)
    return "good" if "fact-5" in request.system else "poor"


@pytest.fixture
def server(monkeypatch):
    with OpenAIServer(honest) as running:
        monkeypatch.setenv("OPENAI_BASE_URL", running.environment["OPENAI_BASE_URL"])
        yield running


def with_tokens(text, tokens):
    choice = {"message": {"content": text}, "finish_reason": "stop"}
    return Raw(json.dumps({"choices": [choice], "usage": {"prompt_tokens": tokens}}))


@pytest.mark.slow
def test_an_estimate_comes_before_any_call_and_a_budget_is_never_passed(judged, server):
    assert "Estimated cost" in judged.ork("promote", "notes", "--dry-run").stdout
    judged.ork("promote", "notes", "--max-cost", "0.01", code=4)
    assert not server.requests

    done = judged.ork("promote", "notes", "--max-cost", "$3", "--json", code=4)
    stopped = json.loads(done.stdout)
    assert ("Estimated cost" in done.stderr, "budget of $3" in stopped["reason"]) == (True, True)
    assert stopped["usage"]["cost_usd"] == pytest.approx(len(server.requests) * CALL_COST)
    assert 1.5 < stopped["usage"]["cost_usd"] <= 3

    plan = judged.json("promote", "notes", "--dry-run")
    assert plan["cost_per_call"] == pytest.approx(CALL_COST)  # now from what calls did cost
    won = judged.json("promote", "notes", "--max-cost", 10)
    assert (won["decision"], won["usage"]["calls"] + won["usage"]["cached"]) == ("promoted", 40)
    assert len(server.requests) <= 44  # only the halves of pairs that the stop left are made again


def test_a_budget_that_cannot_be_kept_is_refused(judged, server):
    judged.git("config", "--unset", "ork.m.price")
    judged.write(".orkconfig", '[ork "m"]\nprice = 0/0\n')
    assert "ork.m.price" in judged.ork("promote", "notes", "--max-cost", 1, code=2).stderr
    judged.git("config", "ork.m.price", "cheap")
    assert "no price" in judged.ork("promote", "notes", code=2).stderr
    for amount in ("nan", "-1", "1,5"):
        judged.ork("promote", "notes", "--max-cost", amount, code=2)
    judged.git("config", "ork.m.price", "1/1")
    server.script = lambda _: with_tokens("good", 0)
    assert "did not report" in judged.json("promote", "notes", "--max-cost", 1, code=4)["reason"]
    assert len(server.requests) == 1


@pytest.mark.slow
def test_a_verdict_gives_the_tokens_of_each_side(judged, server):
    server.script = lambda r: (
        Grade(7) if r.is_grading else with_tokens("ok", 600 if "fact-5" in r.system else 1000)
    )
    verdict = judged.json("promote", "notes", code=1)
    sides = [verdict[f"{side}_footprint"]["input_tokens"] for side in ("champion", "challenger")]
    assert sides == [1000, 600]
    assert "1,000 -> 600" in judged.ork("show", verdict["id"]).stdout


@pytest.mark.slow
def test_only_the_sealed_models_count(judged, server, monkeypatch):
    judged.ork("seal", "notes", "--runner-model", "m", "--judge-model", "strict", "-m", "Fix them")
    for option in (["--judge", "codex:lenient"], ["--judge", "command:cat"]):
        assert "the seal requires" in judged.ork("promote", "notes", *option, code=2).stderr
    assert not server.requests
    for option in (["--judge", "openai:lenient"], ["--runner=openai:n"]):
        stopped = judged.json("promote", "notes", *option, code=4)
        assert ("the seal requires" in stopped["reason"], stopped["graded_n"]) == (True, 0)

    def answering_as(model):
        return lambda r: (
            Answer(json.dumps(honest(r).for_request(r)), model=model) if r.is_grading else honest(r)
        )

    server.script = answering_as("strict-mini")
    assert "strict-mini" in judged.json("promote", "notes", code=4)["reason"]
    server.script = answering_as("strict-2026-01-01")
    won = judged.json("promote", "notes")
    assert (won["judge"]["backend"], won["attempt"]) == ("openai:strict", 1)

    monkeypatch.chdir(judged.root)
    ledger = Ledger(Repo())
    verdict = ledger[won["id"]]
    shopped = verdict.model_copy(update={"judge": verdict.runner})
    assert (fault_in(ledger, verdict), "seal requires" in fault_in(ledger, shopped)) == (None, True)


@pytest.mark.slow
def test_a_deployment_meets_the_model_that_answers_for_it(judged, server):
    judged.ork("seal", "notes", "--runner-model", "gpt-6.2-sol", "-m", "Fix it")
    another = judged.ork("promote", "notes", "--runner", "openai:gpt-6-luna", code=2)
    assert ("the seal requires" in another.stderr, server.requests) == (True, [])
    server.script = lambda r: (
        honest(r) if r.is_grading else Answer(honest(r), model="gpt-6.2-sol-2026-10-01")
    )
    won = judged.json("promote", "notes", "--runner", "openai:my-deployment")
    assert won["runner"]["models"] == ["gpt-6.2-sol-2026-10-01"]
    judged.ork("verify")
