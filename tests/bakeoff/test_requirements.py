"""Each requirement gets its own answer."""

import json
import sys
from xml.etree import ElementTree

import pytest

from support.practice import write_practice
from support.servers import AnthropicServer, Grade, OpenAIServer
from support.skills import PATH, edit, seal_new

# Meets a requirement if the output holds its last word.
JUDGE = """
import json, sys
request = json.load(sys.stdin)
answers = [
    {"met": (word := must.split()[-1]) in request["output"], "why": f"<looked> for {word}"}
    for must in request["must"]
]
print(json.dumps({"must": answers, "scores": {"tone": 4}}))
"""
MUST = [f"secretly knows fact-{number}." for number in (0, 2, 3, 9)]


def cases(prefix):
    return [{"id": f"{prefix}{n}", "prompt": f"ask {prefix}{n}", "must": MUST} for n in range(2)]


def judged_skill(repo):
    repo.write("judge.py", JUDGE)
    repo.git("config", "ork.judge", f"command:{sys.executable} -S judge.py")
    write_practice(repo, cases("p"))
    seal_new(repo, cases=cases("h"), options=["--evidence", "margin"])


@pytest.fixture
def judged(prepared):
    return prepared(judged_skill)


@pytest.mark.slow
def test_the_ledger_keeps_which_were_met_and_no_word_of_them(judged):
    edit(judged, 4)
    printed = judged.ork("promote", "notes").stdout
    assert "2.50 -> 7.50" in printed and "25% -> 75% of the requirements" in printed
    verdict = judged.json("show")
    assert verdict["cases"][0]["met"] == {"champion": ["1000"], "challenger": ["1110"]}
    assert list(verdict["per_dimension"]) == ["quality"]
    reports = [
        judged.ork("show", *each).stdout for each in (["--markdown"], ["--junit"], ["--html", "-"])
    ]
    for text in (printed, judged.git("log", "-p", "notes/ork"), *reports):
        assert "secretly" not in text and "looked" not in text
    assert (
        "Missed: &lt;looked&gt; for fact-9."
        in judged.ork("show", "--html", "-", "--holdout-text").stdout
    )
    judged.ork("verify")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("listed", "scores"),
    [
        ([{"name": "tone", "weight": 3}], {"tone": (4, 3), "must": (7.5, 3)}),
        (
            [{"name": "tone", "weight": 3}, {"name": "Must", "weight": 1}],
            {"tone": (4, 3), "must": (7.5, 1)},
        ),
        ([{"name": "must"}], {"must": (7.5, 1)}),
    ],
)
def test_under_a_rubric_the_share_is_the_dimension_must(judged, listed, scores):
    judged.write(f"{PATH}/evals/rubric.json", json.dumps({"dimensions": listed}))
    assert judged.ork("seal", "notes", "-m", "Add a rubric").stderr == ""
    edit(judged, 4)
    found = judged.json("promote", "notes")["per_dimension"]
    assert {name: (each["challenger"], each["weight"]) for name, each in found.items()} == scores
    judged.ork("verify")


@pytest.mark.slow
def test_a_floor_on_must_blocks_and_needs_a_judge_that_answers(judged):
    listed = [{"name": "tone"}, {"name": "must", "min_blocker": 8}]
    judged.write(f"{PATH}/evals/rubric.json", json.dumps({"dimensions": listed}))
    judged.ork("seal", "notes", "-m", "Add a rubric")
    edit(judged, 4)
    assert judged.json("promote", "notes", code=1)["rule"] == "min_blocker"
    only_scores = """command:echo '{"scores": {"tone": 9}}'"""
    judged.ork("promote", "notes", "--judge", only_scores, "--max-calls", 6, code=4)


@pytest.mark.slow
def test_compare_and_its_reports_say_which_fail_and_why_worst_first(judged):
    edit(judged, [2, 3])
    unmet = judged.json("compare", "notes", "--case", "p0")["unmet"]
    assert [(each["number"], each["a_met"], each["b_met"]) for each in unmet] == [
        (1, 1, 0),  # which B broke
        (4, 0, 0),
        (2, 0, 1),
        (3, 0, 1),
    ]
    printed = judged.ork("compare", "notes").stdout
    assert "A 1/1  B 0/1  p0: 1. secretly knows fact-0.\n    B: <looked> for fact-0.\n" in printed
    assert (
        "missed: secretly knows fact-9. (<looked>"
        in judged.ork("compare", "notes", "--transcripts").stdout
    )
    for report in (["--markdown"], ["--html", "-"]):
        text = judged.ork("compare", "notes", *report).stdout
        assert "secretly knows" in text and "looked" in text and "<looked>" not in text
    junit = ElementTree.fromstring(judged.ork("compare", "notes", "--junit").stdout)
    assert "1. secretly knows fact-0.: met 1/1 -> 0/1. <looked>" in "".join(junit.itertext())


@pytest.mark.slow
def test_calibrating_names_what_needs_no_skill_and_what_is_never_met(repo):
    repo.write("judge.py", JUDGE)
    must = ["secretly has a description:", "secretly knows fact-1.", "secretly knows fact-9."]
    seal_new(repo, cases=[{"id": "h", "prompt": "ask", "must": must}])
    command = (
        "cases",
        "check",
        "notes",
        "--calibrate",
        "--judge",
        f"command:{sys.executable} -S judge.py",
    )
    found = repo.json(*command, code=None)["calibration"]
    assert (found["met_with_no_skill"], found["never_met"]) == ({"h": [1]}, {"h": [3]})
    printed = repo.ork(*command, code=None).stdout
    assert "(h #1)" in printed and "(h #3)" in printed and "secretly" not in printed


@pytest.mark.parametrize(
    ("kind", "server"), [("openai", OpenAIServer), ("anthropic", AnthropicServer)]
)
def test_a_model_answers_each_requirement(judged, monkeypatch, kind, server):
    def judge(request):
        return Grade(met=[True, "fact-5" in request.prompt, False, False])

    edit(judged, 6)
    with server(judge) as running:
        for name, value in running.environment.items():
            monkeypatch.setenv(name, value)
        verdict = judged.json("promote", "notes", "--judge", f"{kind}:m")
    assert (verdict["champion_score"], verdict["challenger_score"]) == (2.5, 5)


@pytest.mark.slow
def test_a_judge_that_answers_in_two_forms_gives_no_verdict(judged, monkeypatch):
    edit(judged, 6)
    with OpenAIServer(
        lambda r: Grade(9) if "fact-5" in r.prompt else Grade(met=[False] * 4)
    ) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.environment["OPENAI_BASE_URL"])
        verdict = judged.json("promote", "notes", "--judge", "openai:m", code=4)
    assert set(verdict["failed"].values()) == {"unreadable reply"}


@pytest.mark.slow
def test_a_model_that_leaves_the_requirements_out_under_a_rubric_is_asked_again(
    judged, monkeypatch
):
    judged.write(f"{PATH}/evals/rubric.json", json.dumps({"dimensions": [{"name": "tone"}]}))
    judged.ork("seal", "notes", "-m", "Add a rubric")
    edit(judged, 6)
    replies = iter([Grade(5)])
    with OpenAIServer(lambda _: next(replies, Grade(5, met=[True] * 4))) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.environment["OPENAI_BASE_URL"])
        verdict = judged.json("promote", "notes", "--judge", "openai:m", code=1)
    assert (verdict["usage"]["failed"], verdict["challenger_score"]) == (1, 7.5)
