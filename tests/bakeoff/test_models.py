"""The gate with a model as runner and judge, against a scripted server."""

import json
import random
import re
import threading
import time

import pytest

from support.servers import Answer, Grade, HttpError, OpenAIServer, Raw
from support.skills import PATH, SKILL, edit, seal_new, skill_text

JUDGED = [{"id": f"h{n}", "prompt": f"ask {n}", "must": ["is right"]} for n in range(10)]


def judged_skill(repo):
    seal_new(repo, cases=JUDGED)
    repo.git("config", "ork.runner", "openai:m")


@pytest.fixture
def judged(prepared):
    return prepared(judged_skill)


def honest(request):
    """A run says how many facts its skill holds, and the judge scores that number."""
    if request.is_grading:
        return Grade(int(re.search(r"knows (\d+)", request.prompt)[1]))
    return f"knows {request.system.count('fact-')}"


@pytest.fixture
def server(monkeypatch):
    with OpenAIServer(honest) as running:
        for name, value in running.environment.items():
            monkeypatch.setenv(name, value)
        yield running


@pytest.mark.slow
def test_the_judge_grades_each_output_alone_and_never_sees_the_skill(judged, server):
    edit(judged, 9)
    verdict = judged.json("promote", "notes")
    assert (verdict["champion_score"], verdict["challenger_score"]) == (2, 9)
    assert verdict["runner"]["models"] == verdict["judge"]["models"] == ["m"]
    grading = [request.text for request in server.requests if request.is_grading]
    assert len(grading) == 20  # equal outputs do not share a grade
    assert not re.search("fact-|champion|challenger", "".join(grading))
    assert not any({"seed", "temperature"} & request.body.keys() for request in server.requests)


@pytest.mark.slow
@pytest.mark.parametrize("grade", [Grade(11), "seven", '{"scores": {}}'])
def test_an_unreadable_grade_is_never_a_score(judged, server, grade):
    server.script = lambda r: grade if r.is_grading and "ask 3" in r.prompt else honest(r)
    edit(judged, 9)
    verdict = judged.json("promote", "notes", code=4)
    assert (verdict["failed"], verdict["delta"]) == ({"h3": "unreadable reply"}, None)
    server.script = honest
    assert judged.json("promote", "notes")["usage"]["calls"] == 2


def test_sides_that_ran_on_different_models_give_no_verdict(judged, server):
    def by_side(request):
        answer = honest(request)
        return Answer(answer, model="other") if answer == "knows 9" else answer

    server.script = by_side
    edit(judged, 9)
    for _ in range(2):
        verdict = judged.json("promote", "notes", code=4)
        assert sorted(verdict["runner"]["models"]) == ["m", "other"]


@pytest.mark.slow
def test_the_champion_is_run_again_when_the_model_has_moved(judged, server):
    edit(judged, 1)
    judged.ork("promote", "notes", code=1)
    # The new model scores 9 with any skill, which would look like a win over cached runs.
    server.script = lambda r: honest(r) if r.is_grading else Answer("knows 9", model="m-2")
    edit(judged, 3)
    verdict = judged.json("promote", "notes", code=1)
    assert (verdict["champion_score"], verdict["runner"]["models"]) == (9, ["m-2"])
    edit(judged, 1)  # its verdict under the old model is no longer replayed
    assert judged.json("promote", "notes", code=1)["challenger_score"] == 9


def test_a_usage_limit_stops_at_once_and_says_how_to_resume(judged, server):
    server.script = lambda r: HttpError(429, "insufficient_quota", "You exceeded your quota")
    edit(judged, 9)
    printed = judged.ork("promote", "notes", "-j", "1", code=4).stdout
    assert ("usage limit" in printed, "Run the same command" in printed) == (True, True)
    assert len(server.requests) == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    "response",
    [Answer("knows 9", model="another"), HttpError(400), HttpError(401), HttpError(408)],
    ids=["wrong model", "request not accepted", "no access", "timeouts"],
)
def test_running_again_is_not_advised_where_it_cannot_help(judged, server, response):
    judged.ork("seal", "notes", "--runner-model", "m", "-m", "Fix the model")
    server.script = lambda _: response
    edit(judged, 9)
    printed = judged.ork("promote", "notes", code=4).stdout
    assert ("Mend what stopped it" in printed, "Run the same" in printed) == (True, False)


def test_nor_where_a_budget_cannot_hold(judged, server):
    choice = {"message": {"content": "knows 9"}, "finish_reason": "stop"}
    server.script = lambda _: Raw(json.dumps({"choices": [choice]}))
    judged.git("config", "ork.m.price", "1/1")
    edit(judged, 9)
    printed = judged.ork("promote", "notes", "--max-cost", 1, code=4).stdout
    assert ("report its tokens" in printed, "Mend what stopped it" in printed) == (True, True)


def test_compare_does_not_advise_it_either(practised, server):
    server.script = lambda _: HttpError(400)
    edit(practised, 4)
    printed = practised.ork("compare", "notes", "--runner", "openai:m", code=4).stdout
    assert ("Mend what stopped it" in printed, "Run the same" in printed) == (True, False)


@pytest.mark.slow
def test_a_judge_that_refuses_one_sides_output_scores_nothing(judged, server):
    refusal = Answer(refusal="I will not grade that.")
    is_refused = re.compile(r"ask 3\b.*knows 2", re.DOTALL).search
    server.script = lambda r: refusal if r.is_grading and is_refused(r.prompt) else honest(r)
    edit(judged, 9)
    verdict = judged.json("promote", "notes", code=4)
    assert (verdict["failed"], verdict["delta"]) == ({"h3": "refusal"}, None)


def test_a_judge_that_takes_only_json_object_gives_a_verdict(judged, server):
    def like_deepseek(request):
        if request.body.get("response_format", {}).get("type") == "json_schema":
            return HttpError(400, message="This response_format type is unavailable now")
        return honest(request)

    server.script = like_deepseek
    edit(judged, 9)
    verdict = judged.json("promote", "notes")
    assert (verdict["delta"], verdict["usage"]["failed"]) == (7, 0)


def test_jobs_sets_the_calls_in_flight(judged, server):
    barrier, first = threading.Barrier(18, timeout=60), iter(range(18))

    def together(request):
        if next(first, None) is not None:
            barrier.wait()
        return honest(request)

    server.script = together
    edit(judged, 9)
    assert judged.json("promote", "notes", "-j", 18)["usage"]["failed"] == 0


def test_a_command_judge_gets_the_rubric_and_a_blocker_blocks(repo, tmp_path):
    dimensions = [{"name": "depth", "weight": 3}, {"name": "安全", "weight": 1, "min_blocker": 4}]
    repo.write(f"{PATH}/evals/rubric.json", json.dumps({"dimensions": dimensions}))
    seal_new(repo, cases=JUDGED)
    judge = repo.write(
        tmp_path / "judge.sh",
        """echo '{"scores": {"安全": 3, "depth": '$(grep -o fact- | wc -l)'}}'""",
    )
    edit(repo, 10)
    verdict = repo.json("promote", "notes", "--judge", f"command:sh {judge}", code=1)
    assert (verdict["rule"], verdict["challenger_score"]) == ("min_blocker", 8.25)
    assert verdict["per_dimension"]["depth"]["delta"] == 8


@pytest.mark.slow
def test_runs_that_are_only_noise_never_share_a_score_through_the_cache(judged, server):
    rng = random.Random(4)
    server.script = lambda r: Grade(rng.randint(4, 9)) if r.is_grading else "the same words"
    for number in range(6):
        judged.write(SKILL, skill_text(0, remark=f"reworded {number}"))
        verdict = judged.json("promote", "notes", "-j", 1, code=1)
        runs = [
            case[side]["quality"]
            for case in verdict["cases"]
            for side in ("champion", "challenger")
        ]
        assert len(set(map(tuple, runs))) > 2
        assert runs[::2] != runs[1::2]


@pytest.mark.slow
def test_it_narrows_to_what_a_rate_limit_allows(judged, server):
    slots = threading.Semaphore(2)

    def two_at_a_time(request):
        if not slots.acquire(blocking=False):
            return HttpError(429, "rate_limit_exceeded", headers={"Retry-After": "0.01"})
        time.sleep(0.05)
        slots.release()
        return honest(request)

    server.script = two_at_a_time
    edit(judged, 9)
    verdict = judged.json("promote", "notes", "-j", 20)
    assert (verdict["delta"], verdict["usage"]["failed"] > 0) == (7, True)
